#include "loops/analyze/solver.hpp"

#include <isl/options.h>
#include <pthread.h>

#include <condition_variable>

namespace kernwerk::loops {
namespace {

/// It bounds a question's memory, but not its time: one operation takes longer as isl's numbers grow.
constexpr unsigned long most_operations = 2'000'000;
constexpr double budget_seconds = 3;
constexpr std::chrono::milliseconds watch_interval{10};

}  // namespace

Solver::Solver() : context_{isl_ctx_alloc(), isl_ctx_free} {
  if (!context_) throw std::bad_alloc{};
  isl_options_set_on_error(get(), ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(get(), most_operations);
  pthread_getcpuclockid(pthread_self(), &clock_);
}

/// The thread's own processor time, so that a busy machine gives the same answers as an idle one.
double Solver::seconds_used() const {
  timespec time{};
  clock_gettime(clock_, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void Solver::watch(const std::stop_token& stop) {
  std::condition_variable_any wake;
  std::unique_lock lock{mutex_};
  while (!wake.wait_for(lock, stop, watch_interval, [&] { return stop.stop_requested(); })) {
    if (seconds_used() > end_of_question_) isl_ctx_abort(get());
  }
}

void Solver::begin_question() {
  const std::lock_guard lock{mutex_};
  const double now = seconds_used();
  if (!watchdog_.joinable()) {
    end_of_budget_ = now + budget_seconds;
    watchdog_ = std::jthread{[this](const std::stop_token& stop) { watch(stop); }};
  }
  end_of_question_ = (now + end_of_budget_) / 2;
  isl_ctx_reset_operations(get());
  isl_ctx_reset_error(get());
  (now < end_of_budget_ ? isl_ctx_resume : isl_ctx_abort)(get());
}

bool Solver::has_given_up() const { return isl_ctx_last_error(get()) != isl_error_none; }

}  // namespace kernwerk::loops
