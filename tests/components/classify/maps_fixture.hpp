#pragma once

// Most scenes of these tests have seven bands of Int16, so that they share their kernels.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "classify/scenes.hpp"

namespace kernwerk::test {

/// A folder with a scene of four stripes, and the steps from there to a map.
class MapTest : public DeviceTest {
 protected:
  std::string file(const std::string& name) const { return folder.path() / name; }

  classify::LabelFiles labels_of(const Words& features) const {
    return {folder.write("labels.geojson", geojson(features))};
  }

  classify::Samples samples_on(const classify::SceneFiles& scene,
                               const Words& features = boxes_in_stripes()) const {
    return classify::read_samples(scene, labels_of(features)).samples;
  }

  /// By way of its JSON, as a user's model goes.
  classify::Model train_on(const classify::SceneFiles& scene,
                           const Words& features = boxes_in_stripes()) const {
    return classify::model_from_json(to_json(train(samples_on(scene, features))));
  }

  std::vector<int> map_of(const classify::Model& model, const classify::SceneFiles& scene,
                          const classify::MapOptions& options = {}) {
    summary = write_map({device()}, model, scene, file("map.tif"), options);
    return band_of(file("map.tif"));
  }

  /// A file for each band of `from`. The pattern has {} for the band's name.
  Words split(const std::string& from, const std::string& pattern, const Words& names) const {
    Words files;
    for (const std::string& name : names) {
      const std::filesystem::path path = file(fmt::format(fmt::runtime(pattern), name));
      std::filesystem::create_directories(path.parent_path());
      files.push_back(translate(from, path, {"-b", std::to_string(files.size() + 1)}));
    }
    return files;
  }

  static testing::AssertionResult refuses(const Words& parts, const std::function<void()>& call) {
    return fails_with(ErrorKind::invalid_argument, parts, call);
  }

  const Words sentinel2_bands{"B02", "B03", "B04", "B08", "B8A", "B11", "B12"};
  ScratchFolder folder;
  Stripes stripes;
  std::string image = stripes.save(file("scene.tif"));
  classify::MapSummary summary;
};

}  // namespace kernwerk::test
