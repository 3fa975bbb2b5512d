#include <kernwerk/indexing.hpp>

#include <bit>

#include "algo/arrays/expr/input.hpp"
#include "algo/arrays/packing.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

using namespace arrays;

/// `shape` with that of the indices in place of an axis.
Shape picked_shape(const Shape& shape, std::size_t axis, const Shape& indices) {
  Shape picked{std::span{shape.begin(), axis}};
  for (const std::size_t length : indices) picked.push_back(length);
  for (std::size_t later = axis + 1; later < shape.size(); ++later) picked.push_back(shape[later]);
  return picked;
}

/// Between contiguous arrays.
Event launch_move(const Queue& queue, bool gathers, const Array& input, const Input& chosen,
                  const Array& output, std::size_t axis, const std::vector<Event>& after,
                  const Buffer<std::uint64_t>& report) {
  const Region &from = span_of(input), &to = span_of(output);
  const Shape& shape = (gathers ? input : output).shape();
  const std::size_t row_bytes = from.element.size * static_cast<std::size_t>(row_major_strides(shape)[axis]);
  const ElementType word =
      word_of(std::size_t{1} << std::countr_zero(row_bytes | alignment_of(from) | alignment_of(to) | 16U));
  const bool has_rows = shape.size() > 1;
  const Kernel kernel =
      chosen.kernel(chosen.in_row_major(Variant::portable, 1), "indexing/move.cl", "move_by_index",
                    {{"GATHERS", gathers},
                     {"ROWS", has_rows},
                     {"WORDS", has_rows ? 1 : row_bytes / word.size},
                     {"WORD_BYTES", word.size}},
                    {}, [&](KernelText& text) { text.type("Word", word); });
  return chosen.launch(queue, kernel, Range{(gathers ? to : from).bytes / word.size}, after, from.as(word),
                       to.as(word), shape[axis], chosen.size(), row_bytes / word.size, report);
}

Event move_by_index(const Queue& queue, bool gathers, const Array& input, const ArrayExpression& indices,
                    const Array& output, const IndexOptions& options) {
  const char* what = gathers ? "gather" : "scatter";
  if (!detail::is_in(detail::OperationRule::Domain::integers, indices.dtype()))
    fail(ErrorKind::invalid_argument, "{}: indices are integers, not {}", what, name_of(indices.dtype()));
  if (element_of(input) != element_of(output)) {
    fail(ErrorKind::invalid_argument, "{}: the input holds {}, but the output holds {}", what,
         name_of(input.dtype()), name_of(output.dtype()));
  }
  const Array &indexed = gathers ? input : output, &picked = gathers ? output : input;
  const std::size_t axis = axis_index(options.axis, indexed.rank());
  if (const Shape shape = picked_shape(indexed.shape(), axis, indices.shape()); shape != picked.shape()) {
    fail(ErrorKind::invalid_argument, "{}: for {} indices the {} must have the shape {}, but has {}", what,
         indices.size(), gathers ? "output" : "input", tuple_text(shape), tuple_text(picked.shape()));
  }
  const Input chosen{queue, what, term_of(indices)};
  require_context(queue, span_of(input), gathers ? "gather: the input" : "scatter: the input");
  chosen.require_output(output);
  if (share_elements(input, output))
    fail(ErrorKind::invalid_argument, "{}: the output overlaps the input", what);
  if (picked.empty()) return queue.marker({options.after});

  if (options.skip_out_of_range && input.is_contiguous() && output.is_contiguous())
    return launch_move(queue, gathers, input, chosen, output, axis, options.after, {});
  return as_one_command(queue, options.after, [&](const Queue& part) {
    Buffer<std::uint64_t> report;
    if (!options.skip_out_of_range) {
      report = part.temporary<std::uint64_t>(3);
      part.fill(report, 0);
    }
    const Array target = packed(part, output);
    launch_move(part, gathers, packed(part, input), chosen, target, axis, {}, report);
    if (!output.is_contiguous()) copy_elements(part, target, output);
    if (options.skip_out_of_range) return;

    const auto seen = std::make_shared<std::array<std::uint64_t, 3>>();
    detail::transfer(part, detail::place(report), detail::host_place(*seen, seen), {}, false);
    part.call([seen, what, limit = indexed.shape()[axis], is_signed = is_signed_integer(chosen.type())] {
      const auto [failed, position, index] = *seen;
      if (failed == 0) return;
      fail(ErrorKind::fault, "{}: index {}, at position {}, is out of range for {} elements", what,
           is_signed ? std::to_string(static_cast<std::int64_t>(index)) : std::to_string(index), position,
           limit);
    });
  });
}

}  // namespace

Event gather(const Queue& queue, const Array& input, const ArrayExpression& indices, const Array& output,
             const IndexOptions& options) {
  return move_by_index(queue, true, input, indices, output, options);
}

Event scatter(const Queue& queue, const Array& input, const ArrayExpression& indices, const Array& output,
              const IndexOptions& options) {
  return move_by_index(queue, false, input, indices, output, options);
}

}  // namespace kernwerk
