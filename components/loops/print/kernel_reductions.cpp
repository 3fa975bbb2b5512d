// Where a kernel declares, combines and delivers the accumulators of its reductions.

#include <algorithm>

#include "loops/print/kernel_writer.hpp"

namespace kernwerk::loops {
namespace {

constexpr std::string_view flat_group_id =
    "(get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0)";

}  // namespace

void KernelWriter::add_function(const std::string& text) {
  if (!text.empty() && std::ranges::count(uses_.functions, text) == 0) uses_.functions.push_back(text);
}

std::string KernelWriter::accumulating(const std::vector<Folding>& totals, bool is_shared,
                                       const std::function<std::string()>& body) {
  const auto outer = accumulators_;
  std::string text;
  for (const Folding& total : totals) {
    text += total.declarations();
    add_function(total.helper());
    for (const std::size_t index : total.reduction().accesses)
      accumulators_[model_.accesses[index].place] = &total;
  }
  text += body();
  accumulators_ = outer;
  if (!is_shared) return text;
  for (const Folding& total : totals) {
    for (const Folding::Part& part : total.parts()) {
      uses_.team_arrays.insert(fmt::format("__local {} {}[{}];\n", simple_name(part.type),
                                           Folding::team_array(part.type), largest_team));
    }
    add_function(total.team_function());
    text += total.team_total();
  }
  return text;
}

std::string KernelWriter::deliver(const std::vector<Folding>& totals, bool is_shared) {
  std::string all;
  for (const Folding& total : totals) {
    const Access& target = plan_.target(total.reduction());
    const bool is_own = task_.own.contains(target.variable);
    if (total.keeps_nan()) {
      all += fmt::format("if (isnan({})) atomic_max({}, {}u);\n", total.name(),
                         parameter({Slot::Kind::nan_line}, "__global uint*", "kw_nan_line"),
                         target.place->where.line);
    }
    if (!is_own || !target.subscripts.empty()) {
      all += origin(target.place->where) + fmt::format("if ({}{}) ",
                                                       is_shared && !is_own ? "get_local_id(0) == 0 && " : "",
                                                       total.has_changed());
    }
    all += total.delivery(text(*target.place));
  }
  return all;
}

std::string KernelWriter::reducing_loop(const FreeLoop& free, bool is_shared, Nesting nesting,
                                        const std::function<std::string(Nesting)>& loop) {
  std::vector<Reduction> reductions = free.reductions;
  const std::size_t outer_ones = std::erase_if(
      reductions, [&](const Reduction& one) { return accumulators_.contains(plan_.target(one).place); });
  const auto body = [&] { return loop(nesting); };
  const auto with_wide_sums = [&] {
    const std::vector<Folding> totals = foldings(plan_, reductions);
    const std::string text = accumulating(totals, is_shared, body);
    return text + deliver(totals, is_shared);
  };
  const std::vector<Folding> plain = foldings(plan_, reductions, Folding::Sums::plain);
  std::vector<std::string> tests;
  for (const Folding& total : plain) {
    if (total.is_float_sum()) tests.push_back("isfinite(" + total.name() + ')');
  }
  if (tests.empty() || !free.is_repeatable || outer_ones > 0 || nesting.in_second_try)
    return with_wide_sums();
  std::string text = accumulating(plain, is_shared, body);
  text += braced("if (" + lang::join(tests, " && ") + ')', deliver(plain, is_shared));
  nesting.in_second_try = true;
  return text + braced("else", with_wide_sums());
}

std::string KernelWriter::partials(std::size_t index, const Folding::Part& part) {
  const std::string type =
      fmt::format("__global {}{}* restrict", style_.finishes ? "const " : "", simple_name(part.type));
  return parameter({Slot::Kind::partials, nullptr, index}, type, fmt::format("kw_partials{}", index));
}

std::string KernelWriter::main_body() {
  std::string text = accumulating(foldings(plan_, task_.reductions), style_.form != Form::blocks,
                                  [&] { return children(0, {}); });
  std::size_t index = 0;
  for (const Folding::Part& part : partial_results(plan_, task_)) {
    text += fmt::format("if (get_local_id(0) + get_local_id(1) == 0) {}[{}] = {};\n", partials(index++, part),
                        flat_group_id, part.name);
  }
  return text;
}

std::string KernelWriter::finishing_body() {
  const std::vector<Folding> totals = foldings(plan_, task_.reductions);
  std::string folds;
  std::size_t index = 0;
  for (const Folding& total : totals) {
    std::vector<std::string> values;
    for (const Folding::Part& part : total.parts()) values.push_back(partials(index++, part) + "[kw_n]");
    folds += total.merge(values);
  }
  const std::string parts = parameter({Slot::Kind::parts}, "ulong", "kw_parts");
  const std::string head =
      fmt::format("for (ulong kw_n = get_local_id(0); kw_n < {}; kw_n += get_local_size(0))", parts);
  const std::string text =
      accumulating(totals, style_.form != Form::blocks, [&] { return braced(head, folds); });
  return text + children(0, {});
}

}  // namespace kernwerk::loops
