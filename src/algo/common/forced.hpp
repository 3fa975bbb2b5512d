#pragma once

// How tests, the tuner and benchmarks overrule what an algorithm would choose.

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <kernwerk/error.hpp>

namespace kernwerk {

using Parameters = std::map<std::string, int, std::less<>>;

namespace detail {

/// While it lives, it overrules this thread's choices for one subject. Of several, the latest wins.
///
///     const Forced grouped{"solve", "grouped", {{"block", 128}}};  // an algorithm's variant, and some
///     values const Forced candidate{"sort.keys", "", row};                // the whole row of a tuning space
///
/// docs/internals/tuning.md lists the subjects and their variants.
class KERNWERK_API Forced {
 public:
  /// An empty `variant` leaves the variant to the algorithm.
  Forced(std::string subject, std::string variant, Parameters parameters = {});
  Forced(const Forced&) = delete;
  Forced& operator=(const Forced&) = delete;
  ~Forced();

  /// Whether an algorithm has read it. A test that asks cannot be misled by a misspelt subject.
  bool was_read() const { return was_read_; }

  // What algorithms ask. When nothing is forced, each costs the load of one pointer.

  /// The place of the forced variant among `count` names, or `count`. It throws for any other name.
  static std::size_t variant_index(std::string_view subject, const std::string_view* names,
                                   std::size_t count);
  static std::optional<int> value(std::string_view subject, std::string_view parameter);
  /// Null unless parameters are forced for the subject.
  static const Parameters* row(std::string_view subject);

 private:
  template <class Predicate>
  static const Forced* latest(std::string_view subject, const Predicate& has_answer);

  std::string subject_;
  std::string variant_;
  Parameters parameters_;
  const Forced* outer_;
  mutable bool was_read_ = false;
};

}  // namespace detail

using detail::Forced;

/// `names` are those of the enum's values, in order.
template <class Variant, std::size_t count>
std::optional<Variant> forced_variant(std::string_view subject,
                                      const std::array<std::string_view, count>& names) {
  const std::size_t index = Forced::variant_index(subject, names.data(), count);
  return index == count ? std::nullopt : std::optional{static_cast<Variant>(index)};
}

inline std::size_t forced_or(std::string_view subject, std::string_view parameter, std::size_t usual) {
  const std::optional<int> value = Forced::value(subject, parameter);
  return value ? static_cast<std::size_t>(*value) : usual;
}

}  // namespace kernwerk
