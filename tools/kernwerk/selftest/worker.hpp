#pragma once

// Whatever touches a driver runs in a worker process, which may crash or hang.

#include <string>
#include <vector>

#include "common/trial.hpp"

namespace kernwerk::selftest {

struct Measurement {
  std::string what;
  double error = 0;
  double tolerance = 0;

  bool passed() const { return error <= tolerance; }
};

struct Answer {
  enum class End { done, unsupported, error, died, no_program };

  End end = End::died;
  std::string reason;  ///< For any end but `done`.
  std::vector<std::string> values;
  std::vector<Measurement> measurements;
  double seconds = 0;
};

/// Starts `program` as a worker, and kills it after `timeout` seconds.
Answer ask(const std::string& program, std::vector<std::string> arguments, double timeout);

/// Serves the core's checks. With the one argument `IDS`, it answers with the JSON of `kernwerk devices`,
/// and then with the devices that the ids name; with all of them if it is empty.
int serve_core(int argc, char** argv);

}  // namespace kernwerk::selftest
