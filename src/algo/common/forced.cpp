#include "algo/common/forced.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/fail.hpp"

namespace kernwerk::detail {
namespace {

thread_local const Forced* innermost_forced = nullptr;

}  // namespace

Forced::Forced(std::string subject, std::string variant, Parameters parameters)
    : subject_{std::move(subject)},
      variant_{std::move(variant)},
      parameters_{std::move(parameters)},
      outer_{innermost_forced} {
  innermost_forced = this;
}

Forced::~Forced() { innermost_forced = outer_; }

template <class Predicate>
const Forced* Forced::latest(std::string_view subject, const Predicate& has_answer) {
  for (const Forced* forced = innermost_forced; forced; forced = forced->outer_) {
    if (forced->subject_ != subject || !has_answer(*forced)) continue;
    forced->was_read_ = true;
    return forced;
  }
  return nullptr;
}

std::size_t Forced::variant_index(std::string_view subject, const std::string_view* names,
                                  std::size_t count) {
  const Forced* forced = latest(subject, [](const Forced& each) { return !each.variant_.empty(); });
  if (!forced) return count;
  const std::string_view* found = std::find(names, names + count, forced->variant_);
  if (found == names + count) {
    fail(ErrorKind::invalid_argument, "{} has no variant '{}'; it has {}", subject, forced->variant_,
         fmt::format("{}", fmt::join(names, names + count, ", ")));
  }
  return static_cast<std::size_t>(found - names);
}

std::optional<int> Forced::value(std::string_view subject, std::string_view parameter) {
  const Forced* forced =
      latest(subject, [&](const Forced& each) { return each.parameters_.contains(parameter); });
  return forced ? std::optional{forced->parameters_.find(parameter)->second} : std::nullopt;
}

const Parameters* Forced::row(std::string_view subject) {
  const Forced* forced = latest(subject, [](const Forced& each) { return !each.parameters_.empty(); });
  return forced ? &forced->parameters_ : nullptr;
}

}  // namespace kernwerk::detail
