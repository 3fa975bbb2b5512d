#pragma once

// nvcc gives CUDA C++ more than NVRTC and Clang do: the C headers without an #include, and functions that
// need no __device__. Both are held back at first, because a program may declare the same names itself.

#include <optional>
#include <string_view>

#include <kernwerk/error.hpp>

namespace kernwerk::lang {

enum class Leniency { none, with_c_headers, without_c_headers };

/// The result of the first `build(Leniency)` that has no build error. If all have, throws the one with the
/// fewest complaints, which is the closest to what the author meant.
template <class Build>
auto build_leniently(const Build& build) {
  const auto complaints = [](const Error& error) {
    const std::string_view log = error.what();
    int count = 0;
    for (auto at = log.find("error:"); at != log.npos; at = log.find("error:", at + 1)) ++count;
    return count;
  };
  std::optional<Error> closest;
  for (const Leniency leniency : {Leniency::none, Leniency::with_c_headers, Leniency::without_c_headers}) {
    try {
      return build(leniency);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::build) throw;
      if (!closest || complaints(error) < complaints(*closest)) closest = error;
    }
  }
  throw Error{closest.value()};
}

}  // namespace kernwerk::lang
