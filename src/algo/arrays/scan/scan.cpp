// The public scans: their checks, and the layouts that the kernels do not take.

#include <kernwerk/scan.hpp>

#include "algo/arrays/packing.hpp"
#include "algo/arrays/scan/launch.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

using namespace arrays;

constexpr std::array<std::byte, 16> zeros{};

std::string_view addition(const ElementType& type) {
  if (type.scalar == Scalar::i32) return "as_int(as_uint(a) + as_uint(b))";
  return type.scalar == Scalar::i64 ? "as_long(as_ulong(a) + as_ulong(b))" : "a + b";
}

/// Whether the elements fill their memory in some order of the axes.
bool is_dense(const Array& array) {
  return array.is_contiguous() || array.transposed(memory_order(array)).is_contiguous();
}

/// The input is flat in the order of the output's memory.
void scan_dense(const Queue& queue, const ScanJob& job, const Array& output, std::size_t axis,
                bool inclusive) {
  const std::size_t length = output.shape()[axis];
  const std::size_t step = length == 1 ? 1 : static_cast<std::size_t>(output.strides()[axis]);
  launch_scan(queue, job, stored(span_of(output)), inclusive, length, step);
}

}  // namespace

Event detail::scan(const Queue& queue, const Term& input, const Array& output, bool inclusive,
                   std::string_view code, const void* identity, const ScanOptions& options) {
  const char* what = inclusive ? "inclusive_scan" : "exclusive_scan";
  if (input->shape != output.shape()) {
    fail(ErrorKind::invalid_argument, "{}: the input has the shape {}, but the output has {}", what,
         tuple_text(input->shape), tuple_text(output.shape()));
  }
  const std::size_t axis = axis_index(options.axis, output.rank());
  const Term term = widened(cast_term(input, element_of(output)));
  const Input source{queue, what, term};
  source.require_matching_output(output);
  if (output.empty()) return queue.marker({options.after});

  const bool rounds_results = is_half(element_of(output));
  float wide_identity = 0;
  if (identity && rounds_results) {
    wide_identity = Number{output.dtype(), identity}.as<float>();
    identity = &wide_identity;
  }
  const auto job_for = [&](const Input& flat) {
    return identity ? ScanJob{flat, code, identity} : ScanJob{flat, addition(flat.type()), zeros.data()};
  };
  return as_one_command(queue, options.after, [&](const Queue& part) {
    const bool is_direct = !rounds_results && is_dense(output);
    const Array sums = is_direct ? output : temporary_array(part, term->type, output.shape());
    if (source.is_flat() && sums.is_contiguous()) {
      scan_dense(part, job_for(source), sums, axis, inclusive);
    } else {
      // assign() reads any strides at full speed, which a scan that must follow its axis cannot.
      assign(part, sums, term, {});
      scan_dense(part, job_for(Input{part, what, array_term(span_of(sums))}), sums, axis, inclusive);
    }
    if (!is_direct) assign(part, output, cast_term(array_term(sums), element_of(output)), {});
  });
}

Event inclusive_scan(const Queue& queue, const ArrayExpression& input, const Array& output,
                     const ScanOptions& options) {
  return detail::scan(queue, term_of(input), output, true, {}, nullptr, options);
}

Event inclusive_scan(const Queue& queue, const ArrayExpression& input, const Array& output,
                     const ArrayOperator& op, const ScanOptions& options) {
  const Number identity = op.identity.to(output.dtype());
  return detail::scan(queue, term_of(input), output, true, op.code, identity.data(), options);
}

Event exclusive_scan(const Queue& queue, const ArrayExpression& input, const Array& output,
                     const ScanOptions& options) {
  return detail::scan(queue, term_of(input), output, false, {}, nullptr, options);
}

Event exclusive_scan(const Queue& queue, const ArrayExpression& input, const Array& output,
                     const ArrayOperator& op, const ScanOptions& options) {
  const Number identity = op.identity.to(output.dtype());
  return detail::scan(queue, term_of(input), output, false, op.code, identity.data(), options);
}

Event compact(const Queue& queue, const ArrayExpression& input, const ArrayExpression& keep,
              const Array& output, const Array& count, const CommandOptions& options) {
  if (input.shape() != keep.shape()) {
    fail(ErrorKind::invalid_argument, "compact: the input has the shape {}, but the condition has {}",
         tuple_text(input.shape()), tuple_text(keep.shape()));
  }
  if (count.dtype() != DType::uint64 || count.size() != 1) {
    fail(ErrorKind::invalid_argument, "compact: the count must be one uint64, not {} of {}", count.size(),
         name_of(count.dtype()));
  }
  const Term marks = cast_term(cast_term(term_of(keep), detail::element_type<bool>),
                               word_of(keep.size() > UINT32_MAX ? 8 : 4));
  const Input source{queue, "compact", marks, cast_term(term_of(input), element_of(output))};
  source.require_output(output);
  source.require_output(count);
  if (share_elements(output, count))
    fail(ErrorKind::invalid_argument, "compact: the count overlaps the output");
  if (source.size() == 0) return queue.fill(count.buffer<std::uint64_t>(), 0, options);
  return as_one_command(queue, options.after, [&](const Queue& part) {
    const Array kept = packed(part, output);
    launch_compaction(part, {source, "a + b", zeros.data()}, stored(span_of(kept)), span_of(count));
    if (!output.is_contiguous()) copy_elements(part, kept, output);
  });
}

std::size_t compact(const Queue& queue, const ArrayExpression& input, const ArrayExpression& keep,
                    const Array& output, const CommandOptions& options) {
  const auto count = queue.temporary<std::uint64_t>(1);
  const std::size_t kept = queue.read(count, {{compact(queue, input, keep, output, count, options)}})[0];
  if (kept > output.size()) {
    fail(ErrorKind::invalid_argument, "compact: {} elements are kept, but the output has room for {}", kept,
         output.size());
  }
  return kept;
}

}  // namespace kernwerk
