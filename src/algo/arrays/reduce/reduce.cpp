#include <kernwerk/reduce.hpp>

#include <algorithm>
#include <cstring>

#include "algo/arrays/expr/input.hpp"
#include "algo/gemm/matrix.hpp"
#include "support/fail.hpp"

namespace kernwerk::detail {
namespace {

using namespace arrays;
using Kind = Reduction::Kind;

/// Four doubles.
constexpr std::size_t max_value_bytes = 32;

const char* name_of(Kind kind) {
  constexpr std::array names{"sum", "mean", "variance", "minimum", "maximum", "reduce"};
  return names.at(static_cast<std::size_t>(kind));
}

bool is_extreme(Kind kind) { return kind == Kind::minimum || kind == Kind::maximum; }

struct Plan {
  Variant variant = Variant::portable;
  bool along = true;  ///< A group takes a part of a line. Otherwise a work-item does.
  std::size_t group = 1;
  std::size_t run = 1;
  std::size_t runs = 1;
  Partition split;
};

Plan plan_for(const Device& device, const Input& input, const LineSet& lines, Kind kind) {
  const Parameters& parameters = parameters_for(device, Space::reduce);
  const auto parameter = [&](const char* name) { return static_cast<std::size_t>(parameters.at(name)); };
  const std::size_t wanted_groups = device.properties().compute_units * parameter("parts_per_unit");
  // Bounds the chain of roundings that only a sum compensates.
  constexpr std::size_t most_tiles = 1024;

  Plan plan{.variant = variant_for(device), .along = lines.count == 1 || lines.length >= 128};
  plan.along &= lines.step == 1;
  const bool serial = plan.variant == Variant::serial;
  const bool short_lines = plan.along && lines.count > 1 && lines.length < 16384;
  plan.group = group_size(device, plan.variant, short_lines ? 32 : parameter("group"));
  if (!plan.along) {
    plan.runs = 8;
    // A CPU goes down a part of every column in turn, and must still have the rows in its cache.
    const std::size_t wanted_parts = std::min(wanted_groups * plan.group / lines.count, lines.length / 64);
    plan.split =
        partition(lines.length, plan.runs, wanted_parts < 8 ? 1 : wanted_parts, serial ? 32 : most_tiles);
    return plan;
  }

  plan.run = serial ? 64 : input.run_length(std::max<std::size_t>(input.type().size / 4, 1));
  plan.runs = serial || short_lines ? 1 : std::clamp<std::size_t>(32 / plan.run, 1, parameter("runs"));
  if (kind == Kind::custom) plan.runs = std::min<std::size_t>(plan.runs, 2);
  // A second launch costs more than these few tiles.
  const bool is_cuda = plan.variant == Variant::cuda;
  const bool is_small = lines.length <= (serial ? 512 : is_cuda ? 16 : 4) * plan.group * plan.run * plan.runs;
  if (is_small && is_cuda && lines.count == 1) plan.group = group_size(device, plan.variant, 1024);
  const std::size_t tile = plan.group * plan.run * plan.runs;
  plan.split = partition(lines.length, tile, is_small ? 1 : wanted_groups / lines.count, most_tiles);
  return plan;
}

std::string beats(const Reduction& reduction, const ElementType& type) {
  const char sign = reduction.kind == Kind::minimum ? '<' : '>';
  if (!is_floating(type)) return fmt::format("(a {} b)", sign);
  const char opposite = sign == '<' ? '>' : '<';
  // The first comparison also holds if either is NaN.
  return fmt::format("(!(a {}= b) & {})", opposite, reduction.skip_nan ? "(a == a)" : "(b == b)");
}

void define_reducer(KernelText& text, const Device& device, const Reduction& reduction,
                    const ElementType& type) {
  if (reduction.kind == Kind::custom) {
    text.combine(reduction.code).define("Result", "Value");
  } else if (is_extreme(reduction.kind)) {
    text.define("EXTREME").define("BEATS(a, b)", beats(reduction, type)).define("Result", "Value");
  } else if (reduction.kind == Kind::variance) {
    text.define("VARIANCE")
        .define("Wide", device.properties().fp64 ? "double" : "float")
        .define("Result", "Value");
  } else if (is_floating(type)) {
    text.define("FLOAT_SUM").type("Real", {type.scalar, 1, type.size / type.lanes}).define("Result", "Value");
    text.define("REAL_MAX", type.scalar == Scalar::f64 ? "DBL_MAX" : "FLT_MAX");
    text.define("EVERY_PART(holds)", type.lanes == 1 ? "(holds)" : "all(holds)");
  } else {
    text.define("INTEGER_SUM").define("Partial", type.size < 4 ? "int" : "ulong");
    text.define("Result", is_signed_integer(type) ? "long" : "ulong");
  }
}

void require_enough(const LineSet& lines, const Reduction& reduction) {
  if (reduction.kind == Kind::sum || reduction.kind == Kind::custom) return;
  if (lines.length == 0)
    fail(ErrorKind::invalid_argument, "there is no {} of 0 elements", name_of(reduction.kind));
  if (lines.length == 1 && reduction.sample)
    fail(ErrorKind::invalid_argument, "there is no sample variance of 1 element");
}

}  // namespace

LineSet rows_of(const MatrixView& matrix) {
  if (matrix.count != 1) {
    fail(ErrorKind::invalid_argument, "a reduction takes the lines of one matrix, not {}",
         shape_text(matrix));
  }
  const std::size_t span = matrix.empty() ? 0
                                          : (matrix.rows - 1) * matrix.row_step() +
                                                (matrix.columns - 1) * matrix.column_step() + 1;
  Term term = array_term(matrix.region.view(0, span));
  if (matrix.conjugated) term = operation_term(Operation::conj, term->type, {term});
  return {term, matrix.rows, matrix.columns, matrix.row_step(), matrix.column_step()};
}

LineSet lines_of(const Term& term, std::size_t rows, std::size_t columns, bool each_row) {
  std::size_t count = 0;
  if (__builtin_mul_overflow(rows, columns, &count) || count != length_of(term)) {
    fail(ErrorKind::invalid_argument, "an array of {} elements is not {} rows by {} columns", length_of(term),
         rows, columns);
  }
  return each_row ? LineSet{term, rows, columns, columns, 1} : LineSet{term, columns, rows, 1, columns};
}

Event reduce(const Queue& queue, const LineSet& lines, const Reduction& reduction, const Region* values,
             const Region* positions) {
  const Kind kind = reduction.kind;
  const bool averages = kind == Kind::mean || kind == Kind::variance;
  const Input input{queue, name_of(kind), averages ? cast_term(lines.term, values->element) : lines.term};
  if (values) input.require_output(*values, lines.count);
  if (positions) input.require_output(*positions, lines.count);
  if (lines.count == 0) return queue.marker({reduction.after});
  require_enough(lines, reduction);

  const Context& context = queue.context();
  const Plan plan = plan_for(context.device(), input, lines, kind);
  KernelText text = input.text(plan.variant, plan.run, nullptr, lines.count > 1 ? lines.line_step : 0);
  text.define("GROUP", plan.group).define("RUNS", plan.runs).define("ALONG", plan.along);
  define_reducer(text, context.device(), reduction, input.type());
  const Kernel reduce_parts = text.kernel(context, "reduce/reduce.cl", "reduce_parts");

  constexpr std::array<std::byte, max_value_bytes> zeros{};
  const Argument identity =
      value_argument(reduction.identity ? reduction.identity : zeros.data(), input.type());
  const std::size_t divisor = averages ? lines.length - (reduction.sample ? 1 : 0) : 1;
  const Region results = values ? stored(*values) : Region{};
  const Argument results_argument = values ? argument(results) : Argument{};
  const Argument positions_argument = positions ? argument(*positions) : Argument{};
  const std::size_t parts = plan.split.parts;
  const auto launch_parts = [&](const Queue& part, const std::vector<Event>& after,
                                const Argument& partials) {
    const std::size_t count = lines.count * parts;
    return input.launch(part, reduce_parts,
                        groups(plan.along ? count : divide_up(count, plan.group), plan.group), after,
                        partials, results_argument, positions_argument, divisor, identity, parts,
                        plan.split.span, lines.count, lines.length, lines.line_step, lines.step);
  };
  if (parts == 1) return launch_parts(queue, reduction.after, {});

  const Kernel join_parts = text.kernel(context, "reduce/reduce.cl", "join_parts");
  return as_one_command(queue, reduction.after, [&](const Queue& part) {
    const Region partials =
        temporary(part, signature_of(join_parts).parameters[0].element, lines.count * parts);
    launch_parts(part, {}, argument(partials));
    launch(part, join_parts, groups(lines.count, plan.group), {},
           std::array{argument(partials), results_argument, positions_argument, argument(divisor), identity,
                      argument(parts)});
  });
}

std::uint64_t reduce_to_host(const Queue& queue, const Term& term, const Reduction& reduction,
                             const ElementType& type, void* value) {
  // The value, and then its position.
  std::array<std::uint64_t, max_value_bytes / 8 + 1> words{};
  const std::size_t value_words = divide_up(type.size, 8);
  const bool has_position = is_extreme(reduction.kind);
  const auto both = queue.temporary<std::uint64_t>(value_words + 1);
  const auto value_bytes = both.as<std::byte>().view(0, type.size);
  const Region values = region_of(value_bytes).as(type);
  const Region positions = region_of(both).view(value_words, 1);

  const Event done = reduce(queue, {.term = term, .length = length_of(term)}, reduction, &values,
                            has_position ? &positions : nullptr);
  const std::size_t bytes = has_position ? 8 * both.size() : type.size;
  queue.read(both.as<std::byte>().view(0, bytes), std::as_writable_bytes(std::span{words}).first(bytes),
             {{done}});
  std::memcpy(value, words.data(), type.size);
  return words.at(value_words);
}

}  // namespace kernwerk::detail
