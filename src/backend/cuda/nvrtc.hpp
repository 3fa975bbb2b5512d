#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/shared_library.hpp"

namespace kernwerk::backend::cuda {

/// NVIDIA's run-time compiler. It needs no GPU.
class Nvrtc {
 public:
  struct Job {
    std::string text;
    std::string file_name;
    std::vector<std::string> options;
    std::vector<std::pair<std::string, std::string>> headers;  ///< Name and text.
    std::vector<std::string> expressions;                      ///< Kernels and variables to find symbols for.
  };

  struct Output {
    std::string code;  ///< A cubin; PTX if the target was a virtual architecture.
    std::vector<std::string> symbols;
  };

  /// The newest one whose output a driver of that version (13000 for 13.0) runs. The first call decides.
  static const Nvrtc& load(int driver_version);

  const std::string& version() const { return version_; }

  /// The toolkit's headers, where they are installed beside it.
  const std::vector<std::filesystem::path>& include_paths() const { return include_paths_; }

  /// "sm_90a" for 90; a virtual architecture for a GPU that is newer than the compiler.
  std::string target(int capability) const;

  Output compile(const Job& job) const;

 private:
  explicit Nvrtc(int driver_version);

  template <class... Args>
  int call(const char* name, Args... args) const {
    return library_.required<int(Args...)>(name)(args...);
  }

  std::string fetch(void* program, const char* size_function, const char* function) const;

  SharedLibrary library_;
  std::string version_;
  std::vector<int> capabilities_;
  std::vector<std::filesystem::path> include_paths_;
};

}  // namespace kernwerk::backend::cuda
