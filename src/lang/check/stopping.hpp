#pragma once

// A refused read gives zero, so a search may never end. After a refusal, loops therefore run only for a
// while.

#include <unordered_map>

#include "lang/check/writer.hpp"

namespace kernwerk::lang {

/// Changes the loops of functions whose accesses have their checks already.
class LoopStopper : protected CheckWriter {
 protected:
  using CheckWriter::CheckWriter;

  /// `checkers` has each function's pointer to its __kw_checker.
  void stop_loops(const std::vector<Function*>& functions,
                  const std::unordered_map<const Function*, Object*>& checkers);

 private:
  void stop_loops(Stmt& stmt);
  void stop_jump(Stmt& jump);
  Expr* goes_on(bool has_barrier);
  void count_barriers();

  // The statements so far that hold a check, and a barrier.
  int checks_ = 0, barriers_ = 0;
  std::unordered_map<std::string_view, int> labels_;  ///< The function's so far, with `barriers_` at each.
  bool stops_groups_ = false;
};

}  // namespace kernwerk::lang
