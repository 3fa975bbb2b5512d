#pragma once

#include <ctime>
#include <memory>
#include <mutex>
#include <thread>

struct isl_ctx;

namespace kernwerk::loops {

/// An isl context with a budget of processor time for all its questions. It stays on the thread that made it,
/// and the sets made with it must end before it does.
class Solver {
 public:
  Solver();
  isl_ctx* get() const { return context_.get(); }

  /// Ends the last question. The new one may use half of the remaining time.
  void begin_question();
  /// Whether the present question has used up its share.
  bool has_given_up() const;

 private:
  double seconds_used() const;
  void watch(const std::stop_token& stop);

  std::unique_ptr<isl_ctx, void (*)(isl_ctx*)> context_;
  clockid_t clock_{};
  std::mutex mutex_;
  double end_of_budget_ = 0;
  double end_of_question_ = 0;
  std::jthread watchdog_;
};

}  // namespace kernwerk::loops
