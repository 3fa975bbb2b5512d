#pragma once

// The OpenCL C of reductions.

#include <string>

#include "loops/plan/plan.hpp"

namespace kernwerk::loops {

/// The accumulator of one reduction. In another order than C's, a sum or product of floats can leave its
/// type's range on the way to a result that fits, so its accumulator is wide: a second variable extends the
/// range. A sum keeps its large terms there, scaled down, and a product keeps its exponent there.
class Folding {
 public:
  enum class Sums { wide, plain };

  /// One variable of the accumulator.
  struct Part {
    Type type;
    std::string name;
    std::string neutral;
  };

  using Speller = std::function<std::string(const Expr&)>;

  Folding(const Plan& plan, const Reduction& reduction, Sums sums);

  const Reduction& reduction() const { return *reduction_; }
  const std::vector<Part>& parts() const { return parts_; }
  const std::string& name() const { return parts_[0].name; }
  bool is_float_sum() const { return operation() == Operation::add && parts_[0].type->has_floats(); }
  /// For a form such as `m = m > x ? m : x`. The total is then NaN if any value was.
  bool keeps_nan() const { return keeps_nan_; }
  bool is_float_product() const { return operation() == Operation::multiply && is_wide(); }

  /// The function that the texts below call; empty if there is none.
  std::string helper() const;
  std::string declarations() const;
  /// The expression that replaces one of the user's updates. Empty if `name()` can stand in for its target.
  std::string update(const Expr& original, const Speller& spell) const;
  /// Statements that fold in the parts of another accumulator.
  std::string merge(const std::vector<std::string>& values) const;
  /// Statements that fold the total into `place`, if any iteration has changed it.
  std::string delivery(const std::string& place) const;
  std::string has_changed() const;

  /// Statements that give each work-item the total of its group. They need `team_function()`, and for each
  /// part a local array that is called `team_array()`.
  std::string team_total() const;
  std::string team_function() const;
  static std::string team_array(Type type) { return "kw_" + simple_name(type) + 's'; }

 private:
  Operation operation() const { return reduction_->operation; }
  bool is_wide() const { return parts_.size() == 2; }
  std::string type() const { return simple_name(parts_[0].type); }
  std::string fold(const std::string& target, const std::string& value) const;
  std::string fold_wide(const std::string& term) const;
  std::string team_function_name() const;

  const Reduction* reduction_;
  std::vector<Part> parts_;
  bool keeps_nan_ = false;
};

std::vector<Folding> foldings(const Plan& plan, const std::vector<Reduction>& reductions,
                              Folding::Sums sums = Folding::Sums::wide);

/// The parts of the task's reductions, in order. Each has a buffer with a value from each group.
std::vector<Folding::Part> partial_results(const Plan& plan, const Task& task);

}  // namespace kernwerk::loops
