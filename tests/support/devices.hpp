#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <kernwerk/kernwerk.hpp>

namespace kw = kernwerk;

namespace kernwerk::test {

/// KERNWERK_DEVICE if it is set. Otherwise every device, and "cuda:0" even if it is missing, so that the
/// tests that did not run are reported as skipped.
std::vector<std::string> device_ids();

/// One context per device for the whole program, so that library kernels are built once.
Context shared_context(const std::string& id);

/// Derive a suite from it, write its tests with TEST_P, and instantiate it with KERNWERK_ON_EVERY_DEVICE.
class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  const Context& context() const { return queue_->context(); }
  const Device& device() const { return context().device(); }
  const Queue& queue() const { return *queue_; }

  /// Whether the device lacks doubles, which the report then says were left out.
  bool leaves_out_doubles() const;

  /// The only kernel of OpenCL C text.
  Kernel build(std::string_view source, const ProgramOptions& options = {}) const;

 private:
  std::optional<Queue> queue_;
};

std::string device_label(const testing::TestParamInfo<std::string>& info);

/// Gives `condition`. If that is true, the report says that the running test left out `part`, as in
/// "doubles, which the device lacks". A test that would have nothing left to check skips instead.
bool leaves_out(bool condition, const std::string& part);

/// Succeeds if `call` throws an Error of that kind whose message holds each of `parts`.
testing::AssertionResult fails_with(ErrorKind kind, const std::vector<std::string>& parts,
                                    const std::function<void()>& call);

/// A new empty folder, removed with the object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(const std::string& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

struct Outcome {
  int status = 0;  ///< 128 plus the signal, if one ended the program.
  std::string out;
  std::string err;
};

inline bool is_pocl(const Device& device) {
  return device.properties().platform == "Portable Computing Language";
}

/// Runs a program without a shell. `environment` holds NAME=VALUE entries to add.
Outcome run_program(const std::vector<std::string>& command,
                    const std::vector<std::string>& environment = {});

/// A program of this build, which lies beside the running test.
std::string built_program(const std::string& name);

/// Uniform in [-1, 1).
std::vector<float> random_floats(std::size_t count, std::uint32_t seed);

}  // namespace kernwerk::test

#define KERNWERK_ON_EVERY_DEVICE(Suite)                                              \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(kernwerk::test::device_ids()), \
                           kernwerk::test::device_label)
