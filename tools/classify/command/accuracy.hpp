#pragma once

// The commands that measure accuracy.

#include "command/commands.hpp"

namespace kernwerk::classify {

struct AssessFlags {
  std::string map;
  std::string holdout = "polygons";
  std::size_t folds = 0;
  bool area = false;
};

struct SampleFlags {
  std::string map;
  SampleOptions options;
};

void run_assess(Flags flags, const AssessFlags& own);
void run_sample(const Flags& flags, const SampleFlags& own);

}  // namespace kernwerk::classify
