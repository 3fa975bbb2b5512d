#pragma once

// What is known of a function's integers. A loop has a counter, which runs 0, 1, 2 whatever its variable
// does. Once the parameters are numbers, every polynomial without an unknown is one that isl can take.

#include <deque>

#include "loops/analyze/polynomial.hpp"

namespace kernwerk::loops {

struct Atom {
  enum class Kind {
    parameter,  ///< Number `index`.
    counter,    ///< Of the loop that `index` others enclose.
    quotient,   ///< As C has first / second.
    remainder,
    floor,    ///< Of first / second, which is a positive constant.
    modulo,   ///< What that floor leaves over.
    power,    ///< Two to the first.
    choice,   ///< test ? first : second.
    unknown,  ///< It may differ each time that it is looked at, as may the next two.
    bounded,  ///< From 0 to below `first`.
    in_row,   ///< Likewise, unless the program breaks C's rules.
  };

  Kind kind = Kind::unknown;
  std::size_t index = 0;
  Polynomial first;
  Polynomial second;
  Condition test;

  friend bool operator==(const Atom&, const Atom&) = default;
};

struct Traits {
  std::size_t levels = 0;  ///< It depends on no counter past so many.
  bool is_known = true;
  std::size_t size = 0;

  /// Whether one call of the function can see several values.
  bool varies() const { return levels > 0 || !is_known; }
  void add(const Traits& other);
};

/// Both ends are included.
struct Interval {
  static constexpr Number endless = Number{1} << 100;

  Number least = -endless;
  Number most = endless;

  bool is_point() const { return least == most; }
  bool contains(const Interval& other) const { return least <= other.least && other.most <= most; }
};

struct Bindings {
  std::vector<Number> parameters;
  std::vector<Interval> counters;
};

/// A loop goes on while counter * rate <= room.
struct Limit {
  Polynomial room;
  Number rate = 1;
};

/// Where a piece of code runs: inside loops, and under conditions.
struct Scope {
  const Scope* outer = nullptr;
  Condition holds;
  std::vector<Limit> limits;       ///< If it is a loop's body.
  std::vector<std::size_t> loops;  ///< Those with counters, outermost first, by their nodes.
  bool is_certain = true;          ///< The code runs wherever the conditions hold.
};

class Algebra {
 public:
  Polynomial make(const Atom& atom);
  const Atom& operator[](int atom) const { return entries_[static_cast<std::size_t>(atom)].first; }

  /// The atom of a level's counter, if a loop is that deep.
  std::optional<int> counter(std::size_t level) const;

  Traits traits(int atom) const { return entries_[static_cast<std::size_t>(atom)].second; }
  Traits traits(const Polynomial& value) const;
  Traits traits(const Condition& condition) const;

  /// Whether that shows in its terms alone.
  bool is_never_negative(const Polynomial& value) const;
  /// It holds every value that the polynomial takes, and is exact if the counters are points. Parameters and
  /// counters that `bindings` lacks may have any value.
  Interval range(const Polynomial& value, const Bindings& bindings) const;
  /// 1 for true.
  Interval truth(const Condition& condition, const Bindings& bindings) const;

  /// The most iterations of the loop whose body this is.
  Number trips(const Scope& body, const Bindings& bindings) const;
  /// Adds the ranges of the counters that `bindings` lacks. False if the scope is surely never entered.
  bool enter(const Scope& scope, Bindings& bindings) const;

  /// About how far the value moves when a counter goes up by 1; infinite if by a parameter.
  double stride(const Polynomial& value, std::size_t level) const;

 private:
  Interval range(const Atom& atom, const Bindings& bindings) const;

  std::deque<std::pair<Atom, Traits>> entries_;
  /// The known atoms, by their operands.
  std::map<std::pair<Polynomial, Polynomial>, std::vector<int>> numbers_;
};

}  // namespace kernwerk::loops
