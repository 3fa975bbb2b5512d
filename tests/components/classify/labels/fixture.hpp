#pragma once

#include <gdal_utils.h>
#include <gmock/gmock.h>

#include "classify/scenes.hpp"
#include "io/gdal.hpp"

namespace kernwerk::test {

/// As gdalwarp. Returns `to`.
inline std::string warp(const std::string& from, const std::string& to, const Words& options) {
  const classify::Dataset source = classify::open_dataset(from);
  GDALDatasetH handle = source.get();
  GDALWarpAppOptions* parsed = GDALWarpAppOptionsNew(classify::option_list(options).data(), nullptr);
  EXPECT_TRUE(classify::Dataset{GDALWarp(to.c_str(), nullptr, 1, &handle, parsed, nullptr)});
  GDALWarpAppOptionsFree(parsed);
  return to;
}

/// A folder with a scene of four stripes.
class WithStripes {
 protected:
  std::string file(const std::string& name) const { return folder.path() / name; }

  classify::LabelFiles labels_of(const Words& features) const {
    return {folder.write("labels.geojson", geojson(features))};
  }

  static Outcome run_classify(Words words) {
    words.insert(words.begin(), {built_program("kernwerk"), "classify"});
    return run_program(words);
  }

  static Outcome succeed(const Words& words) {
    Outcome outcome = run_classify(words);
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    return outcome;
  }

  static testing::AssertionResult refuses(const Words& parts, const std::function<void()>& call) {
    return fails_with(ErrorKind::invalid_argument, parts, call);
  }

  ScratchFolder folder;
  Stripes stripes;
  std::string image = stripes.save(file("scene.tif"));
};

}  // namespace kernwerk::test
