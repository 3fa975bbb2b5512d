#pragma once

#include <gmock/gmock.h>

#include <map>

#include "support/clang.hpp"
#include "support/files.hpp"

namespace kernwerk::test {

/// Runs the files of kernels/: natively on CUDA devices, and through Clang on the others. On a machine
/// without Clang, KERNWERK_TEST_KERNELS may name a copy of that folder with a translation NAME.cl beside each
/// NAME.cu.
class CudaKernels : public DeviceTest {
 protected:
  static std::filesystem::path path_of(const std::string& file) {
    const std::string copy = environment("KERNWERK_TEST_KERNELS");
    return std::filesystem::path{copy.empty() ? KERNELS_DIR : copy} / file;
  }

  void SetUp() override {
    DeviceTest::SetUp();
    if (!IsSkipped() && !runs_cuda(device()) && environment("KERNWERK_TEST_KERNELS").empty())
      GTEST_SKIP() << "Clang is not installed";
  }

  bool is_native() const { return device().properties().cuda_kernels; }

  Program program(const std::string& name) const {
    static std::map<std::string, Program> built;
    const std::string key = GetParam() + name;
    const bool is_translated = !is_native() && exists(path_of(name + ".cl"));
    const ProgramOptions options{.flags = {"--device-int128"}};
    if (!built.contains(key))
      built.emplace(key, Program::from_file(context(), path_of(name + (is_translated ? ".cl" : ".cu")),
                                            is_translated ? ProgramOptions{} : options));
    return built.at(key);
  }

  template <class T>
  Buffer<T> upload(const std::vector<T>& values) const {
    return {context(), values};
  }
};

}  // namespace kernwerk::test
