#pragma once

#include "loops/print/c_printer.hpp"
#include "loops/print/folding.hpp"
#include "loops/print/kernel_text.hpp"

namespace kernwerk::loops {

/// A kernel is the routine, cut down to a task's pieces and the control around them. It is written back to
/// front, so that a formula or parameter appears only if what follows has used it. The writer's parts lie in
/// the files that the headings name.
class KernelWriter : CPrinter {
 public:
  KernelWriter(const Plan& plan, const Task& task, const Style& style)
      : CPrinter{plan.model.routine.unit, true},
        plan_{plan},
        model_{plan.model},
        task_{task},
        style_{style} {}

  KernelText write();

 private:
  // kernel_text.cpp
  bool is_in_memory(const Object& object) const;
  std::string memory_name(const Object& object);
  std::string parameter(const Slot& slot, const std::string& type, const std::string& word);
  std::string number(Slot::Kind kind, std::string_view word, std::size_t axis);
  void add_variables();
  std::string preamble();
  lang::Code expression(const Expr& expr) override;
  void note_arithmetic(const Expr& expr);
  std::string declaration(const Object& object) override;
  std::string outward_jump(const Stmt& jump) override;
  std::string origin(lang::Location where) override;

  // kernel_reductions.cpp
  void add_function(const std::string& text);
  /// Declares the accumulators, and has `body` update those instead. With `is_shared`, each work-item then
  /// gets the totals of its group.
  std::string accumulating(const std::vector<Folding>& totals, bool is_shared,
                           const std::function<std::string()>& body);
  /// A place that no iteration has changed may not even exist.
  std::string deliver(const std::vector<Folding>& totals, bool is_shared);
  /// A loop inside a work-item, with accumulators. Wide sums cost time in each iteration, so a loop that can
  /// be repeated runs with plain sums first, and again only if one of those is not finite.
  std::string reducing_loop(const FreeLoop& free, bool is_shared, const std::function<std::string()>& loop);
  std::string partials(std::size_t index, const Folding::Part& part);
  std::string main_part();
  std::string finish();

  // kernel_control.cpp
  bool holds_pieces(std::size_t node) const;
  std::string children(std::size_t parent);
  std::string control(std::size_t index);
  std::string piece(std::size_t index);
  std::string fenced(const std::string& text) const;
  std::string counted_loop(std::size_t index);
  /// The iterator's value in an iteration.
  std::string value_at(const Counting& counting, const std::string& iteration);
  std::string iterator_at(const Counting& counting, const std::string& iteration);
  /// Declares `word` as the loop's number of iterations.
  std::string count_trips(const Counting& counting, const std::string& word);
  std::string strided(std::size_t index, const std::string& first, const std::string& end,
                      const std::string& stride, const std::function<std::string()>& body);
  std::string team_loop(std::size_t index, const std::function<std::string()>& body);
  /// The body for one value of the loop's iterator.
  std::string lone_iteration(std::size_t index, const std::string& iteration,
                             const std::function<std::string()>& body);
  /// An iteration before the first wraps around, and so fails the same test as one past the last.
  std::string wavefront_iteration(std::size_t index, const std::function<std::string()>& body);
  std::string axis_loop(std::size_t dimension, const std::string& hint,
                        const std::function<std::string()>& body);
  const Counting& counting_of(std::size_t loop) const { return *plan_.node(loop).counting; }

  const Plan& plan_;
  const Model& model_;
  const Task& task_;
  const Style& style_;
  KernelText kernel_;
  std::vector<std::string> parameters_;
  std::set<const Object*> used_;
  std::set<const Object*> host_iterators_;
  std::set<const lang::Function*> called_;
  std::map<const Expr*, const Folding*> accumulators_;
  std::set<std::string> team_arrays_;
  std::vector<std::string> functions_;
  bool is_repeating_ = false;
  bool is_in_helper_ = false;
  bool is_in_team_loop_ = false;

  // A sum's last digits depend on the order anyway, so its terms may be divided as fast as OpenCL C allows,
  // unless the last digit could tip a rounding.
  bool is_in_sum_ = false;
  bool calls_outside_sums_ = false;
  bool divides_ = false;
  bool divides_outside_sums_ = false;
  bool rounds_ = false;
};

}  // namespace kernwerk::loops
