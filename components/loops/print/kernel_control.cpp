// A kernel's loops and branches, in each form.

#include <algorithm>
#include <utility>

#include "loops/print/kernel_writer.hpp"

namespace kernwerk::loops {

bool KernelWriter::is_piece(std::size_t node) const { return std::ranges::binary_search(task_.pieces, node); }

bool KernelWriter::holds_pieces(std::size_t node) const {
  const auto next = std::ranges::lower_bound(task_.pieces, node);
  return next != task_.pieces.end() && *next < plan_.node(node).end;
}

bool KernelWriter::is_used_formula(const Node& node) const {
  return !node.is_work && !node.is_open && uses_.variables.contains(node.stmt->objects[0]) &&
         !is_in_memory(*node.stmt->objects[0]);
}

std::string KernelWriter::children(std::size_t parent, Nesting nesting) {
  const std::vector<std::size_t>& all = plan_.node(parent).children;
  std::vector<std::string> texts(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!holds_pieces(all[i])) continue;
    texts[i] = control(all[i], nesting);
    const bool is_one_statement =
        is_piece(all[i]) || (plan_.node(all[i]).stmt->kind != StmtKind::block &&
                             (texts[i].starts_with("for ") || texts[i].starts_with("if ")));
    const bool is_followed = std::ranges::any_of(std::span{all}.subspan(i + 1),
                                                 [&](std::size_t later) { return holds_pieces(later); });
    // Braces keep apart the names of statements that follow each other.
    if (is_followed && !is_one_statement) texts[i] = braced("", texts[i]);
  }
  // Only now is it known which formulas are needed. One of them may need earlier ones.
  for (std::size_t i = all.size(); i-- > 0;) {
    const Node& node = plan_.node(all[i]);
    if (!holds_pieces(all[i]) && is_used_formula(node)) texts[i] = lines(*node.stmt);
  }
  return lang::join(texts, "");
}

std::string KernelWriter::control(std::size_t node, Nesting nesting) {
  const Node& here = plan_.node(node);
  if (is_piece(node)) return piece(node, nesting);
  if (here.counting && here.level() >= task_.level) return counted_loop(node, nesting);
  if (here.counting) uses_.host_iterators.insert(here.counting->iterator);
  if (here.stmt->kind != StmtKind::if_ || !here.is_open) return children(node, nesting);
  const auto branch = [&](std::size_t i) {
    return i < here.children.size() && holds_pieces(here.children[i]) ? control(here.children[i], nesting)
                                                                      : "";
  };
  const std::string first =
      origin(here.stmt->where) + braced("if (" + text(*here.stmt->value) + ')', branch(0));
  const std::string other = branch(1);
  return other.empty() ? first : first + braced("else", other);
}

std::string KernelWriter::piece(std::size_t node, Nesting nesting) {
  const Stmt& stmt = *plan_.node(node).stmt;
  if (task_.is_test) {
    const std::string test = fmt::format("{}[0] = !!({});\n", memory_name(plan_.flag), text(*stmt.value));
    const bool has_formula = stmt.setup && !plan_.node(node + 1).is_work;
    return (has_formula ? lines(*stmt.setup) : "") + origin(stmt.where) + test;
  }
  const auto writes_memory = [&](std::size_t index) {
    const Access& access = model_.accesses[index];
    return access.writes && model_.contains(node, access.node) && !task_.own.contains(access.variable);
  };
  const bool is_for_one = style_.form == Form::teams && !nesting.in_team_loop &&
                          std::ranges::any_of(task_.accesses, writes_memory);
  return is_for_one ? fenced(braced("if (get_local_id(0) == 0)", lines(stmt))) : lines(stmt);
}

std::string KernelWriter::fenced(const std::string& text) const {
  const std::string fence = task_.team_talks ? "barrier(CLK_GLOBAL_MEM_FENCE);\n" : "";
  return fence + text + fence;
}

std::string KernelWriter::counted_loop(std::size_t loop, Nesting nesting) {
  if (style_.finishes) return deliver(foldings(plan_, task_.reductions), true);
  const auto found = task_.free_loops.find(loop);
  const FreeLoop none;
  const FreeLoop& free = found == task_.free_loops.end() ? none : found->second;
  if (task_.swept_loop == loop) return wavefront_iteration(loop, nesting);
  // The hint lets the compiler add in any order.
  const bool is_vector = style_.form == Form::blocks && free.is_contiguous && !free.reductions.empty() &&
                         !plan_.node(loop + 1).has_loop &&
                         std::ranges::none_of(foldings(plan_, free.reductions), &Folding::is_float_product);
  const std::string hint = is_vector ? "#pragma clang loop vectorize(enable)\n" : "";

  const auto axis = std::ranges::find(task_.axes, loop, &Axis::loop);
  if (axis != task_.axes.end())
    return axis_loop(static_cast<std::size_t>(axis - task_.axes.begin()), hint, nesting);
  const bool is_shared = style_.form == Form::teams && free.is_for_team;
  const bool sums_in_memory =
      style_.form != Form::teams && std::ranges::any_of(free.reductions, [&](const Reduction& one) {
        return !task_.own.contains(plan_.target(one).variable);
      });
  const auto whole_loop = [&](Nesting inner) {
    if (is_shared) return team_loop(loop, inner);
    return hint + loop_around(*plan_.node(loop).stmt, [&] { return loop_body(loop, inner); });
  };
  if (!is_shared && !is_vector && !sums_in_memory) return whole_loop(nesting);
  const std::string text = reducing_loop(free, is_shared, nesting, whole_loop);
  return is_shared ? fenced(text) : text;
}

std::string KernelWriter::loop_body(std::size_t loop, Nesting nesting) {
  ++loops_;
  std::string text = control(loop + 1, nesting);
  --loops_;
  return text;
}

std::string KernelWriter::value_at(const Counting& counting, const std::string& iteration) {
  const Expr& start = *counting.iterator->initializer;
  const Number size = counting.step > 0 ? counting.step : -counting.step;
  std::string steps = size == 1 ? iteration : fmt::format("{} * ({})", size, iteration);
  if (counting.step > 0 && text(start) == "0") return steps;
  const std::string first = operand(start, lang::precedence::prefix);
  return counting.step > 0 ? first + " + " + steps : fmt::format("{} - ({})", first, steps);
}

std::string KernelWriter::iterator_at(const Counting& counting, const std::string& iteration) {
  return fmt::format("{} = {}", declare(counting.iterator->type, name(counting.iterator->name)),
                     value_at(counting, iteration));
}

std::string KernelWriter::count_trips(const Counting& counting, const std::string& word) {
  std::string trips;
  for (const Comparison& test : counting.comparisons) {
    const std::string gap =
        fmt::format("(ulong)({}) - (ulong)({})", converted(*test.large), converted(*test.small));
    const std::string count =
        test.is_strict && test.rate == 1
            ? gap
            : fmt::format("({}{}) / {} + 1", gap, test.is_strict ? " - 1" : "", test.rate);
    const std::string one =
        fmt::format("{0} {2} {1} ? {3} : 0", operand(*test.small, lang::binary_precedence("<<")),
                    operand(*test.large, lang::binary_precedence("<<")), test.is_strict ? "<" : "<=", count);
    trips = trips.empty() ? one : fmt::format("min({}, {})", trips, one);
  }
  return fmt::format("ulong {0};\n{{ const {1}; {0} = {2}; }}\n", word, variable(*counting.iterator), trips);
}

std::string KernelWriter::strided(std::size_t loop, const std::string& first, const std::string& end,
                                  const std::string& stride, Nesting nesting) {
  const std::string n = fmt::format("kw_n{}", plan_.node(loop).level());
  const std::string inside = loop_body(loop, nesting);
  // Only if the rounds are counted beforehand does a compiler start the loads of several at once.
  // A second try is rare, and must not cost the kernel registers.
  const bool unrolls = style_.form != Form::blocks && !plan_.node(loop + 1).has_loop;
  const std::string rounds = fmt::format("kw_rounds{}", plan_.node(loop).level());
  const std::string iterator = iterator_at(counting_of(loop), fmt::format("{} + {} * {}", first, n, stride));
  return fmt::format("const ulong {0} = {1} < {2} ? ({2} - ({1}) - 1) / {3} + 1 : 0;\n", rounds, first, end,
                     stride) +
         (unrolls ? fmt::format("#pragma unroll {}\n", nesting.in_second_try ? 1 : 4) : "") +
         braced(fmt::format("for (ulong {0} = 0; {0} < {1}; ++{0})", n, rounds),
                "const " + iterator + ";\n" + inside);
}

std::string KernelWriter::team_loop(std::size_t loop, Nesting nesting) {
  const std::string trips = fmt::format("kw_trips{}", plan_.node(loop).level());
  nesting.in_team_loop = true;
  return count_trips(counting_of(loop), trips) +
         strided(loop, "get_local_id(0)", trips, "get_local_size(0)", nesting);
}

std::string KernelWriter::lone_iteration(std::size_t loop, const std::string& iteration, Nesting nesting) {
  std::string inside = loop_body(loop, nesting);
  if (plan_.node(loop + 1).escapes) inside = braced("do", inside, " while (0);");
  return "const " + iterator_at(counting_of(loop), iteration) + ";\n" + inside;
}

std::string KernelWriter::wavefront_iteration(std::size_t loop, Nesting nesting) {
  std::string iteration = parameter({Slot::Kind::wavefront}, "ulong", "kw_wavefront");
  for (const Axis& axis : task_.axes) {
    if (axis.slope == 0) continue;
    const Counting& counting = counting_of(axis.loop);
    std::string from = fmt::format("(ulong)({})", converted(*counting.iterator->initializer));
    std::string to = "(ulong)" + name(counting.iterator->name);
    if (counting.step < 0) std::swap(from, to);
    iteration +=
        fmt::format(" - ({} - {}) / {} * {}", to, from, std::max(counting.step, -counting.step), axis.slope);
  }
  const std::string inside = lone_iteration(loop, "kw_swept", nesting);
  return count_trips(counting_of(loop), "kw_sweeps") + "const ulong kw_swept = " + iteration + ";\n" +
         braced("if (kw_swept < kw_sweeps)", inside);
}

std::string KernelWriter::axis_loop(std::size_t dimension, const std::string& hint, Nesting nesting) {
  const Axis& axis = task_.axes[dimension];
  const Counting& counting = counting_of(axis.loop);
  const bool is_cut = style_.cut_axis == static_cast<int>(dimension) || task_.has_phases();
  const std::string offset = is_cut ? axis_parameter(Slot::Kind::first, "first", dimension) + " + " : "";
  const std::string id = fmt::format(
      "get_{}_id({})", style_.form == Form::teams && dimension == 0 ? "group" : "global", dimension);

  // The host knows only the most iterations of a loop whose bounds move with another of the kernel.
  const bool is_ragged = std::ranges::any_of(counting.body->limits, [&](const Limit& limit) {
    return model_.algebra().traits(limit.room).levels > task_.level;
  });
  const std::string trips = fmt::format("kw_trips{}", plan_.node(axis.loop).level());
  const std::string before = is_ragged ? count_trips(counting, trips) : "";
  const auto end = [&] {
    if (!is_ragged) return axis_parameter(Slot::Kind::end, "end", dimension);
    return is_cut ? fmt::format("min({}, {})", trips, axis_parameter(Slot::Kind::end, "end", dimension))
                  : trips;
  };
  if (axis.period != 0 || (style_.form == Form::items && !task_.reductions.empty())) {
    return before +
           strided(axis.loop, offset + id, end(), fmt::format("get_global_size({})", dimension), nesting);
  }

  if (style_.form != Form::blocks) {
    const std::string inside = lone_iteration(axis.loop, offset + id, nesting);
    return is_ragged ? before + braced(fmt::format("if ({}{} < {})", offset, id, trips), inside) : inside;
  }
  const std::string inside = loop_body(axis.loop, nesting);
  const std::string from = fmt::format("kw_from{}", dimension);
  const std::string block = axis_parameter(Slot::Kind::block, "block", dimension);
  const std::string head = fmt::format(
      "for ({0}, kw_stop{1} = {2}; {3} {4} kw_stop{1}; {5})", iterator_at(counting, from), dimension,
      value_at(counting, fmt::format("min({} + {}, {})", from, block, end())), name(counting.iterator->name),
      counting.step > 0 ? '<' : '>', text(*plan_.node(axis.loop).stmt->step));
  return before + fmt::format("const ulong {} = min({}{} * {}, {});\n", from, offset, id, block, end()) +
         hint + braced(head, inside);
}

}  // namespace kernwerk::loops
