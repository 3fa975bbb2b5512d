#pragma once

// The format of piglit's OpenCL program tests: kernels, arguments and expected results in one file.

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kernwerk/kernwerk.hpp>

namespace kernwerk::conformance {

struct NumberType {
  std::string_view name;
  std::size_t size = 0;
  bool is_signed = false;
  bool is_real = false;
};

struct Data {
  enum class Kind { value, buffer, null, image, sampler };

  Kind kind = Kind::value;
  NumberType type;
  std::size_t lanes = 1;  ///< Three lanes take the room of four.
  std::string bytes;
  double tolerance = 0;
  bool in_ulps = false;
  std::map<std::string, std::string> settings;  ///< Of an image or a sampler.
};

struct Case {
  std::string name;
  std::string kernel;
  std::size_t dimensions = 1;
  std::array<std::size_t, 3> global{1, 1, 1};
  std::array<std::size_t, 3> offset{};
  std::optional<std::array<std::size_t, 3>> group;
  std::map<std::size_t, Data> inputs;  ///< By the parameter's index.
  std::map<std::size_t, Data> outputs;
};

struct TestFile {
  std::filesystem::path source;
  ProgramOptions options;
  std::vector<std::string> extensions;
  bool needs_images = false;
  std::string out_of_scope;  ///< Why it is for no OpenCL C 1.2 device in general; usually empty.
  std::vector<Case> cases;
};

/// Throws on a setting that it does not know, rather than test something else than the file means.
TestFile read_test_file(const std::filesystem::path& path);

/// Where Debian and Ubuntu install piglit; empty if it is not there.
std::filesystem::path installed_piglit();

/// The test files below `folder`, by their paths from there and sorted. Of piglit, the ones that run kernels.
std::vector<std::string> find_test_files(const std::filesystem::path& folder);

}  // namespace kernwerk::conformance
