// A kernel is the routine, cut down to a task's pieces and the control around them. It is written back to
// front, so that a formula or parameter appears only if what follows has used it.

#include "loops/print/kernel_text.hpp"

#include <algorithm>
#include <utility>

#include "loops/plan/part.hpp"
#include "loops/print/c_printer.hpp"
#include "loops/print/folding.hpp"
#include "loops/read/c_file.hpp"

namespace kernwerk::loops {
namespace {

constexpr std::string_view flat_group_id =
    "(get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0)";

class KernelWriter : CPrinter {
 public:
  KernelWriter(const Plan& plan, const Task& task, const Style& style)
      : CPrinter{plan.model.routine.unit, true},
        plan_{plan},
        model_{plan.model},
        task_{task},
        style_{style} {}

  KernelText write() {
    kernel_.name =
        (task_.name.starts_with("kw_") ? "c_" : "") + task_.name + (style_.finishes ? "_finish" : "");
    std::string body = style_.finishes ? finish() : main_part();
    kernel_.sets_flag = used_.contains(&plan_.flag);
    if (kernel_.sets_flag) body.insert(0, memory_name(plan_.flag) + "[0] = 0;\n");
    for (const std::string& type : team_types_)
      body.insert(0, fmt::format("__local {0} kw_{0}s[{1}];\n", type, largest_team));
    add_variables();
    const std::string head = fmt::format("__kernel void {}({})", kernel_.name, lang::join(parameters_));
    kernel_.text = preamble() + braced(head, body);
    kernel_.needs_exact_division = divides_outside_sums_ || (divides_ && rounds_);
    return kernel_;
  }

 private:
  // Variables and parameters

  bool is_in_memory(const Object& object) const {
    const auto variable = model_.variables.find(&object);
    return &object == &plan_.flag || object.type->is_pointer() ||
           (variable != model_.variables.end() && variable->second.role == Variable::Role::local &&
            !task_.own.contains(&object));
  }

  std::string memory_name(const Object& object) {
    used_.insert(&object);
    if (&object == &plan_.flag) return "kw_flag";
    const std::size_t node = model_.variables.at(&object).node;
    return node == 0 ? name(object.name) : fmt::format("kw_{}_{}", object.name, node);
  }

  std::string parameter(const Slot& slot, const std::string& type, const std::string& word) {
    const std::string declared = type + ' ' + word;
    if (std::ranges::count(parameters_, declared) > 0) return word;
    parameters_.push_back(declared);
    kernel_.slots.push_back(slot);
    return word;
  }

  std::string number(Slot::Kind kind, std::string_view word, std::size_t axis) {
    return parameter({kind, nullptr, axis}, "ulong", fmt::format("kw_{}{}", word, axis));
  }

  void add_variables() {
    std::vector<const Object*> objects{model_.routine.parameters.begin(), model_.routine.parameters.end()};
    for (const Node& node : model_.nodes) {
      if (node.stmt->kind == StmtKind::declaration && is_in_memory(*node.stmt->objects[0]))
        objects.push_back(node.stmt->objects[0]);
      if (node.counting && host_iterators_.contains(node.counting->iterator))
        objects.push_back(node.counting->iterator);
    }
    objects.push_back(&plan_.flag);
    for (const Object* object : objects) {
      if (!used_.contains(object)) continue;
      if (is_in_memory(*object)) {
        const bool is_written =
            object == &plan_.flag || std::ranges::any_of(task_.accesses, [&](std::size_t index) {
              return model_.accesses[index].variable == object && model_.accesses[index].writes;
            });
        const std::string element = type_text(element_of(*object));
        parameter({Slot::Kind::memory, object},
                  fmt::format("__global {}{}* restrict", is_written ? "" : "const ", element),
                  memory_name(*object));
      } else {
        const std::string type = object->type->scalar == Scalar::boolean ? "uchar" : type_text(object->type);
        parameter({host_iterators_.contains(object) ? Slot::Kind::iterator : Slot::Kind::value, object}, type,
                  name(object->name));
      }
    }
  }

  std::string preamble() {
    std::string text;
    is_in_helper_ = true;
    is_in_sum_ = !calls_outside_sums_;
    for (auto helper = model_.routine.helpers.rbegin(); helper != model_.routine.helpers.rend(); ++helper) {
      if (called_.contains(*helper)) text.insert(0, definition(**helper) + '\n');
    }
    for (auto constant = model_.routine.constants.rbegin(); constant != model_.routine.constants.rend();
         ++constant) {
      if (used_.contains(*constant)) text.insert(0, "__constant " + variable(**constant) + ";\n\n");
    }
    for (const std::string& function : team_functions_) text += function + '\n';
    return record_definitions_ + (record_definitions_.empty() ? "" : "\n") + text;
  }

  lang::Code expression(const Expr& expr) override {
    if (const auto stand_in = accumulators_.find(&expr); stand_in != accumulators_.end())
      return {stand_in->second};
    note_arithmetic(expr);
    if (expr.kind != ExprKind::object) return CPrinter::expression(expr);
    used_.insert(expr.object);
    if (!is_in_memory(*expr.object)) return CPrinter::expression(expr);
    const std::string word = memory_name(*expr.object);
    const Type type = expr.object->type;
    if (!type->is_pointer() && !type->is_array()) return {word + "[0]"};
    if (!type->element->is_array()) return {word};
    return {fmt::format("((__global {}){})", declare(type->element, "(*)"), word)};
  }

  void note_arithmetic(const Expr& expr) {
    const std::string_view math = expr.kind == ExprKind::call ? math_name(*expr.function) : "";
    if (expr.kind == ExprKind::call && math.empty()) {
      called_.insert(expr.function);
      calls_outside_sums_ |= !is_in_sum_;
    }
    const bool is_division =
        (expr.text == "/" || expr.text == "/=") && expr.operand(1).type->scalar == Scalar::f32;
    if (is_division || (math == "sqrt" && expr.type->scalar == Scalar::f32)) {
      divides_ = true;
      divides_outside_sums_ |= !is_in_sum_;
    }
    rounds_ |=
        lang::is_one_of(math, "floor ceil round rint trunc fmod remainder acos asin") ||
        (expr.kind == ExprKind::convert && expr.type->is_integer() && expr.operand().type->has_floats());
  }

  std::string declaration(const Object& object) override {
    if (!is_in_memory(object)) return variable(object);
    if (!object.initializer) return "";
    const std::string word = memory_name(object);
    const bool is_list = object.initializer->kind == ExprKind::list;
    if (!is_list) return word + "[0] = " + operand(*object.initializer);
    // In a struct, an array can be assigned too.
    return fmt::format(
        "{{ struct kw_box {{ {}; }} kw_start = {{{}}}; *(__global struct kw_box*){} = kw_start; }}",
        declare(object.type, "all"), text(*object.initializer), word);
  }

  std::string outward_jump(const Stmt& jump) override {
    if (is_in_helper_) return CPrinter::outward_jump(jump);
    const char* word = jump.kind == StmtKind::break_      ? "break"
                       : jump.kind == StmtKind::continue_ ? "continue"
                                                          : "return";
    return fmt::format("{}[0] = {};  // {}\nreturn;\n", memory_name(plan_.flag), static_cast<int>(jump.kind),
                       word);
  }

  std::string origin(lang::Location where) override {
    return style_.is_checked && where.file
               ? fmt::format("#line {} {}\n", where.line, lang::quote(*where.file))
               : "";
  }

  // Reductions

  Folding folding(const Reduction& reduction) const {
    return {reduction.operation, plan_.target(reduction).place->type};
  }

  static std::string accumulator(const Reduction& reduction) {
    return fmt::format("kw_total{}", reduction.accesses[0]);
  }

  /// Declares an accumulator for each reduction, and has `body` update those instead.
  std::string accumulating(const std::vector<Reduction>& reductions,
                           const std::function<std::string()>& body) {
    const auto outer = accumulators_;
    std::string text;
    for (const Reduction& reduction : reductions) {
      text += fmt::format("{} {} = {};\n", folding(reduction).type(), accumulator(reduction),
                          folding(reduction).neutral());
      for (const std::size_t index : reduction.accesses)
        accumulators_[model_.accesses[index].place] = accumulator(reduction);
    }
    text += body();
    accumulators_ = outer;
    return text;
  }

  /// Gives each work-item of the group the total.
  std::string combine(const Reduction& reduction) {
    if (style_.form == Form::blocks) return "";
    const Folding fold = folding(reduction);
    team_types_.insert(fold.type());
    team_functions_.insert(fold.team_function());
    return fmt::format("{0} = {1}(kw_{2}s, {0});\n", accumulator(reduction), fold.team_function_name(),
                       fold.type());
  }

  /// A place that no iteration has changed may not even exist.
  std::string deliver(const Reduction& reduction, bool is_shared) {
    const Access& target = plan_.target(reduction);
    const std::string statement = folding(reduction).fold(text(*target.place), accumulator(reduction));
    if (task_.own.contains(target.variable) && target.subscripts.empty()) return statement + '\n';
    const bool is_for_one = is_shared && !task_.own.contains(target.variable);
    return origin(target.place->where) +
           fmt::format("if ({}{}) {}\n", is_for_one ? "get_local_id(0) == 0 && " : "",
                       folding(reduction).is_not_neutral(accumulator(reduction)), statement);
  }

  std::string partials(std::size_t index) {
    const std::string type = fmt::format("__global {}{}* restrict", style_.finishes ? "const " : "",
                                         folding(task_.reductions[index]).type());
    return parameter({Slot::Kind::partials, nullptr, index}, type, fmt::format("kw_partials{}", index));
  }

  std::string main_part() {
    std::string text = accumulating(task_.reductions, [&] { return children(0); });
    for (std::size_t i = 0; i < task_.reductions.size(); ++i) {
      text += combine(task_.reductions[i]);
      text += fmt::format("if (get_local_id(0) + get_local_id(1) == 0) {}[{}] = {};\n", partials(i),
                          flat_group_id, accumulator(task_.reductions[i]));
    }
    return text;
  }

  std::string finish() {
    std::string folds;
    std::string combinations;
    for (std::size_t i = 0; i < task_.reductions.size(); ++i) {
      const Reduction& reduction = task_.reductions[i];
      folds += folding(reduction).fold(accumulator(reduction), partials(i) + "[kw_n]") + '\n';
      combinations += combine(reduction);
    }
    const std::string parts = parameter({Slot::Kind::parts}, "ulong", "kw_parts");
    const std::string head =
        fmt::format("for (ulong kw_n = get_local_id(0); kw_n < {}; kw_n += get_local_size(0))", parts);
    const std::string totals =
        accumulating(task_.reductions, [&] { return braced(head, folds) + combinations; });
    return totals + children(0);
  }

  // Control

  bool holds_pieces(std::size_t node) const {
    const auto next = std::ranges::lower_bound(task_.pieces, node);
    return next != task_.pieces.end() && *next < plan_.node(node).end;
  }

  std::string children(std::size_t parent) {
    std::string text;
    const std::vector<std::size_t>& all = plan_.node(parent).children;
    for (auto child = all.rbegin(); child != all.rend(); ++child) {
      const Node& node = plan_.node(*child);
      if (holds_pieces(*child)) {
        // Braces keep apart the names of statements that follow each other.
        const std::string inner = control(*child);
        const bool is_alone =
            text.empty() || std::ranges::binary_search(task_.pieces, *child) ||
            (node.stmt->kind != StmtKind::block && (inner.starts_with("for ") || inner.starts_with("if ")));
        text.insert(0, is_alone ? inner : braced("", inner));
      } else if (!node.is_work && !node.is_open && used_.contains(node.stmt->objects[0]) &&
                 !is_in_memory(*node.stmt->objects[0])) {
        text.insert(0, lines(*node.stmt));
      }
    }
    return text;
  }

  std::string control(std::size_t index) {
    const Node& node = plan_.node(index);
    if (std::ranges::binary_search(task_.pieces, index)) return piece(index);
    if (node.counting && node.level() >= task_.level) return counted_loop(index);
    if (node.counting) host_iterators_.insert(node.counting->iterator);
    if (node.stmt->kind != StmtKind::if_ || !node.is_open) return children(index);
    const auto branch = [&](std::size_t i) {
      return i < node.children.size() && holds_pieces(node.children[i]) ? control(node.children[i]) : "";
    };
    const std::string other = branch(1);
    return origin(node.stmt->where) + braced("if (" + text(*node.stmt->value) + ')', branch(0)) +
           (other.empty() ? "" : braced("else", other));
  }

  std::string piece(std::size_t index) {
    const Stmt& stmt = *plan_.node(index).stmt;
    if (task_.is_test) {
      const std::string test = fmt::format("{}[0] = !!({});\n", memory_name(plan_.flag), text(*stmt.value));
      const bool has_formula = stmt.setup && !plan_.node(index + 1).is_work;
      return (has_formula ? lines(*stmt.setup) : "") + origin(stmt.where) + test;
    }
    const bool is_for_one =
        style_.form == Form::teams && !is_in_team_loop_ &&
        std::ranges::any_of(task_.accesses, [&](std::size_t i) {
          const Access& access = model_.accesses[i];
          return access.writes && model_.contains(index, access.node) && !task_.own.contains(access.variable);
        });
    return is_for_one ? fenced(braced("if (get_local_id(0) == 0)", lines(stmt))) : lines(stmt);
  }

  std::string fenced(const std::string& text) const {
    const std::string fence = task_.team_talks ? "barrier(CLK_GLOBAL_MEM_FENCE);\n" : "";
    return fence + text + fence;
  }

  std::string counted_loop(std::size_t index) {
    if (style_.finishes) {
      std::string text;
      for (const Reduction& reduction : task_.reductions) text += deliver(reduction, true);
      return text;
    }
    const auto found = task_.free_loops.find(index);
    const FreeLoop none;
    const FreeLoop& free = found == task_.free_loops.end() ? none : found->second;
    const auto body = [&] {
      const bool was_in_sum = std::exchange(is_in_sum_, free.only_sums);
      std::string text = control(index + 1);
      is_in_sum_ = was_in_sum;
      return text;
    };
    // The hint lets the compiler add in any order.
    const bool is_vector = style_.form == Form::blocks && free.is_contiguous && !free.reductions.empty() &&
                           !plan_.node(index + 1).has_loop;
    const std::string hint = is_vector ? "#pragma clang loop vectorize(enable)\n" : "";

    const auto axis = std::ranges::find(task_.axes, index, &Axis::loop);
    if (axis != task_.axes.end())
      return axis_loop(static_cast<std::size_t>(axis - task_.axes.begin()), hint, body);
    const bool is_shared = style_.form == Form::teams && free.is_for_team;
    const bool sums_in_memory =
        style_.form != Form::teams && std::ranges::any_of(free.reductions, [&](const Reduction& one) {
          return !task_.own.contains(plan_.target(one).variable);
        });
    if (!is_shared && !is_vector && !sums_in_memory) return loop_around(*plan_.node(index).stmt, body);
    std::vector<Reduction> reductions = free.reductions;
    std::erase_if(reductions, [&](const Reduction& reduction) {
      return accumulators_.contains(plan_.target(reduction).place);
    });
    std::string text = accumulating(reductions, [&] {
      return is_shared ? team_loop(index, body) : hint + loop_around(*plan_.node(index).stmt, body);
    });
    for (const Reduction& reduction : reductions)
      text += (is_shared ? combine(reduction) : "") + deliver(reduction, is_shared);
    return is_shared ? fenced(text) : text;
  }

  /// The iterator's value in an iteration.
  std::string value_at(const Counting& counting, const std::string& iteration) {
    const Expr& start = *counting.iterator->initializer;
    const Number size = counting.step > 0 ? counting.step : -counting.step;
    std::string steps = size == 1 ? iteration : fmt::format("{} * ({})", size, iteration);
    if (counting.step > 0 && text(start) == "0") return steps;
    const std::string first = operand(start, lang::precedence::prefix);
    return counting.step > 0 ? first + " + " + steps : fmt::format("{} - ({})", first, steps);
  }

  std::string iterator_at(const Counting& counting, const std::string& iteration) {
    return fmt::format("{} = {}", declare(counting.iterator->type, name(counting.iterator->name)),
                       value_at(counting, iteration));
  }

  /// Declares `word` as the loop's number of iterations.
  std::string count_trips(const Counting& counting, const std::string& word) {
    std::string trips;
    for (const Comparison& test : counting.comparisons) {
      const std::string gap =
          fmt::format("(ulong)({}) - (ulong)({})", converted(*test.large), converted(*test.small));
      const std::string count =
          test.is_strict && test.rate == 1
              ? gap
              : fmt::format("({}{}) / {} + 1", gap, test.is_strict ? " - 1" : "", test.rate);
      const std::string one = fmt::format(
          "{0} {2} {1} ? {3} : 0", operand(*test.small, lang::binary_precedence("<<")),
          operand(*test.large, lang::binary_precedence("<<")), test.is_strict ? "<" : "<=", count);
      trips = trips.empty() ? one : fmt::format("min({}, {})", trips, one);
    }
    return fmt::format("ulong {0};\n{{ const {1}; {0} = {2}; }}\n", word, variable(*counting.iterator),
                       trips);
  }

  std::string strided(std::size_t index, const std::string& first, const std::string& end,
                      const std::string& stride, const std::function<std::string()>& body) {
    const std::string n = fmt::format("kw_n{}", plan_.node(index).level());
    ++loops_;
    const std::string inside = body();
    --loops_;
    // Only if the rounds are counted beforehand does a compiler start the loads of several at once.
    const bool unrolls = style_.form != Form::blocks && !plan_.node(index + 1).has_loop;
    const std::string rounds = fmt::format("kw_rounds{}", plan_.node(index).level());
    const std::string iterator =
        iterator_at(counting_of(index), fmt::format("{} + {} * {}", first, n, stride));
    return fmt::format("const ulong {0} = {1} < {2} ? ({2} - ({1}) - 1) / {3} + 1 : 0;\n", rounds, first, end,
                       stride) +
           (unrolls ? "#pragma unroll 4\n" : "") +
           braced(fmt::format("for (ulong {0} = 0; {0} < {1}; ++{0})", n, rounds),
                  "const " + iterator + ";\n" + inside);
  }

  std::string team_loop(std::size_t index, const std::function<std::string()>& body) {
    const std::string trips = fmt::format("kw_trips{}", plan_.node(index).level());
    is_in_team_loop_ = true;
    const std::string loop = strided(index, "get_local_id(0)", trips, "get_local_size(0)", body);
    is_in_team_loop_ = false;
    return count_trips(counting_of(index), trips) + loop;
  }

  std::string axis_loop(std::size_t dimension, const std::string& hint,
                        const std::function<std::string()>& body) {
    const Axis& axis = task_.axes[dimension];
    const Counting& counting = counting_of(axis.loop);
    const bool is_cut = style_.cut_axis == static_cast<int>(dimension);
    const std::string offset = is_cut ? number(Slot::Kind::first, "first", dimension) + " + " : "";
    const std::string id = fmt::format(
        "get_{}_id({})", style_.form == Form::teams && dimension == 0 ? "group" : "global", dimension);

    // The host knows only the most iterations of a loop whose bounds move with another of the kernel.
    const bool is_ragged = std::ranges::any_of(counting.body->limits, [&](const Limit& limit) {
      return model_.algebra().traits(limit.room).levels > task_.level;
    });
    const std::string trips = fmt::format("kw_trips{}", plan_.node(axis.loop).level());
    const std::string before = is_ragged ? count_trips(counting, trips) : "";
    const auto end = [&] {
      if (!is_ragged) return number(Slot::Kind::end, "end", dimension);
      return is_cut ? fmt::format("min({}, {})", trips, number(Slot::Kind::end, "end", dimension)) : trips;
    };
    if (axis.period != 0 || (style_.form == Form::items && !task_.reductions.empty())) {
      return before +
             strided(axis.loop, offset + id, end(), fmt::format("get_global_size({})", dimension), body);
    }

    ++loops_;
    std::string inside = body();
    --loops_;
    if (style_.form != Form::blocks) {
      if (plan_.node(axis.loop + 1).escapes) inside = braced("do", inside, " while (0);");
      inside.insert(0, "const " + iterator_at(counting, offset + id) + ";\n");
      return is_ragged ? before + braced(fmt::format("if ({}{} < {})", offset, id, trips), inside) : inside;
    }
    const std::string from = fmt::format("kw_from{}", dimension);
    const std::string block = number(Slot::Kind::block, "block", dimension);
    const std::string head =
        fmt::format("for ({0}, kw_stop{1} = {2}; {3} {4} kw_stop{1}; {5})", iterator_at(counting, from),
                    dimension, value_at(counting, fmt::format("min({} + {}, {})", from, block, end())),
                    name(counting.iterator->name), counting.step > 0 ? '<' : '>',
                    text(*plan_.node(axis.loop).stmt->step));
    return before + fmt::format("const ulong {} = min({}{} * {}, {});\n", from, offset, id, block, end()) +
           hint + braced(head, inside);
  }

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
  std::map<const Expr*, std::string> accumulators_;
  std::set<std::string> team_types_;
  std::set<std::string> team_functions_;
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

}  // namespace

KernelText write_kernel(const Plan& plan, const Task& task, const Style& style) {
  return KernelWriter{plan, task, style}.write();
}

}  // namespace kernwerk::loops
