#pragma once

#include "loops/print/c_printer.hpp"
#include "loops/print/folding.hpp"
#include "loops/print/kernel_text.hpp"

namespace kernwerk::loops {

/// A kernel is the routine, cut down to a task's pieces and the control around them. The writer prints the
/// body first and notes what it uses. It then puts exactly that in front: functions, parameters and arrays.
/// Its parts lie in the files that the headings name.
class KernelWriter : CPrinter {
 public:
  KernelWriter(const Plan& plan, const Task& task, const Style& style)
      : CPrinter{plan.model.routine.unit, true, style.is_checked},
        plan_{plan},
        model_{plan.model},
        task_{task},
        style_{style} {}

  KernelText write();

 private:
  /// What the body has used so far.
  struct Uses {
    std::set<const Expr*> expressions;
    std::set<const Object*> variables;
    std::set<const Object*> host_iterators;  ///< Of the loops around the kernel's launch.
    std::vector<std::string> functions;      ///< The definitions that reductions call.
    std::set<std::string> team_arrays;       ///< The declarations of their local memory.
    std::vector<std::string> parameters;
    std::vector<Slot> slots;  ///< One for each parameter.
  };

  /// The kinds of loop that enclose a statement.
  struct Nesting {
    bool in_team_loop = false;   ///< One whose iterations the work-items of a group share out.
    bool in_second_try = false;  ///< One that runs again with wide sums: see `reducing_loop`.
  };

  // kernel_text.cpp
  bool is_in_memory(const Object& object) const;
  std::string memory_name(const Object& object);
  /// Gives the kernel a parameter unless it has that one, and returns `word`, which is its name.
  std::string parameter(const Slot& slot, const std::string& type, const std::string& word);
  std::string axis_parameter(Slot::Kind kind, std::string_view word, std::size_t axis);
  /// The variables that can come from outside the kernel, in the order of the C file.
  std::vector<const Object*> outer_variables() const;
  void pass_as_parameter(const Object& variable);
  lang::Code expression(const Expr& expr) override;
  std::string declaration(const Object& object) override;
  std::string outward_jump(const Stmt& jump) override;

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
  std::string reducing_loop(const FreeLoop& free, bool is_shared, Nesting nesting,
                            const std::function<std::string(Nesting)>& loop);
  std::string partials(std::size_t index, const Folding::Part& part);
  std::string main_body();
  std::string finishing_body();

  // kernel_control.cpp. `node`, `parent` and `loop` are numbers of the model's nodes.
  bool is_piece(std::size_t node) const;
  bool holds_pieces(std::size_t node) const;
  bool is_used_formula(const Node& node) const;
  std::string children(std::size_t parent, Nesting nesting);
  std::string control(std::size_t node, Nesting nesting);
  std::string piece(std::size_t node, Nesting nesting);
  std::string fenced(const std::string& text) const;
  std::string counted_loop(std::size_t loop, Nesting nesting);
  std::string loop_body(std::size_t loop, Nesting nesting);
  /// The iterator's value in an iteration.
  std::string value_at(const Counting& counting, const std::string& iteration);
  std::string iterator_at(const Counting& counting, const std::string& iteration);
  /// Declares `word` as the loop's number of iterations.
  std::string count_trips(const Counting& counting, const std::string& word);
  std::string strided(std::size_t loop, const std::string& first, const std::string& end,
                      const std::string& stride, Nesting nesting);
  std::string team_loop(std::size_t loop, Nesting nesting);
  /// The body for one value of the loop's iterator.
  std::string lone_iteration(std::size_t loop, const std::string& iteration, Nesting nesting);
  /// An iteration before the first wraps around, and so fails the same test as one past the last.
  std::string wavefront_iteration(std::size_t loop, Nesting nesting);
  std::string axis_loop(std::size_t dimension, const std::string& hint, Nesting nesting);
  const Counting& counting_of(std::size_t loop) const { return *plan_.node(loop).counting; }

  const Plan& plan_;
  const Model& model_;
  const Task& task_;
  const Style& style_;
  Uses uses_;
  std::map<const Expr*, const Folding*> accumulators_;  ///< What stands in for the target of a reduction.
};

}  // namespace kernwerk::loops
