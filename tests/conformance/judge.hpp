#pragma once

#include <string>
#include <string_view>

#include "test_file.hpp"

namespace kernwerk::conformance {

enum class Verdict {
  pass,
  skip,
  wrong_value,  ///< The worst: nothing told the user.
  build_error,
  run_error,
};

std::string_view name_of(Verdict verdict);

struct Judgement {
  Verdict verdict = Verdict::pass;
  std::string detail;
};

enum class Route {
  direct,
  round_trip,  ///< Translated to CUDA C++ as for a CUDA device, and built from that text.
};

/// Builds a test file and runs its cases, up to the first that fails.
Judgement judge(const Context& context, const std::filesystem::path& path, Route route = Route::direct);

/// A CUDA version new enough for whichever NVRTC is installed.
inline constexpr int any_driver = 20000;

/// Only translates it to CUDA and compiles that with NVRTC, which needs no GPU.
Judgement judge_compilation(const std::filesystem::path& path);

}  // namespace kernwerk::conformance
