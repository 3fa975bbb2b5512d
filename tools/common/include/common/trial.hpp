#pragma once

// The checks of `kernwerk selftest`, and the worker process that runs one of them. Each of the programs
// kernwerk, kernwerk-ct and kernwerk-classify is a worker if its first argument is `worker_word`.

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <kernwerk/queue.hpp>

namespace kernwerk::selftest {

using Reals = std::vector<double>;

/// A complex number becomes two.
template <class T>
Reals reals_of(const std::vector<T>& values) {
  return {values.begin(), values.end()};
}
template <class T>
Reals reals_of(const std::vector<std::complex<T>>& values) {
  const T* parts = reinterpret_cast<const T*>(values.data());
  return {parts, parts + 2 * values.size()};
}

template <class T>
std::vector<T> converted(const Reals& values) {
  std::vector<T> result(values.size());
  std::ranges::transform(values, result.begin(), [](double value) { return static_cast<T>(value); });
  return result;
}

/// `value(0)`, `value(1)` and so on.
template <class F>
auto tabulated(std::size_t count, F value) {
  std::vector<decltype(value(count))> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = value(i);
  return values;
}

/// Uniform in [-1, 1), with so many bits after the point. A float holds them exactly.
Reals noise(std::size_t count, unsigned seed, int bits = 23);

/// Whole numbers from 0 up to `bound`.
Reals whole_noise(std::size_t count, unsigned seed, unsigned bound);

/// One check on one device. Each measurement goes to the parent at once, so a later crash does not lose it.
class Trial {
 public:
  explicit Trial(const Device& device) : context{device}, queue{context} {}

  const Context context;
  const Queue queue;

  const DeviceProperties& has() const { return context.device().properties(); }

  /// Skips the check unless the device has the feature. Any `unsupported` error does so too.
  void needs(bool present, const std::string& feature) const;
  void needs_float64() const { needs(has().fp64, "float64"); }

  template <class T>
  Buffer<T> upload(const Reals& values) const {
    return {context, converted<T>(values)};
  }

  /// An error that is NaN fails.
  void measured(const std::string& what, double error, double tolerance) const;

  /// The error is the largest difference, as a share of the largest expected magnitude.
  void near(const std::string& what, const Reals& found, const Reals& expected, double tolerance) const;
  template <class T>
  void near(const std::string& what, const Buffer<T>& found, const Reals& expected, double tolerance) const {
    near(what, reals_of(queue.read(found)), expected, tolerance);
  }

  /// The error is the share of the elements that differ.
  void same(const std::string& what, const Reals& found, const Reals& expected, double tolerance = 0) const;
  template <class T>
  void same(const std::string& what, const Buffer<T>& found, const Reals& expected) const {
    same(what, reals_of(queue.read(found)), expected);
  }
};

struct Check {
  std::string name;  ///< AREA.CHECK
  std::function<void(const Trial&)> run;
};
using Checks = std::vector<Check>;

inline constexpr std::string_view worker_word = "selftest-worker";

/// A worker answers on this descriptor, because drivers write to stdout and stderr. Each field of the answer
/// ends with a zero byte. A record is "value" TEXT, "measured" WHAT ERROR TOLERANCE, or, at the end, one of
/// "done", "unsupported" REASON and "error" MESSAGE.
inline constexpr int answer_descriptor = 3;

inline bool is_worker(int argc, char** argv) { return argc > 1 && argv[1] == worker_word; }

/// Runs `work`, and answers with the values that it returns or with what it throws. Gives the exit status.
int answer(const std::function<std::vector<std::string>()>& work);

/// With the arguments `DEVICE NAME`, runs that check. With none, lists the names.
int serve(const Checks& checks, int argc, char** argv);

}  // namespace kernwerk::selftest
