#include <kernwerk/reduce.hpp>

#include <bitset>
#include <cstring>

#include "algo/arrays/reduce/plan.hpp"
#include "algo/gemm/matrix.hpp"
#include "runtime/memory/arrays.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/fail.hpp"

namespace kernwerk::arrays {
namespace {

using detail::Reduction;
using AxisBits = std::bitset<max_rank>;

const char* reducer_name(Reducer reducer) {
  constexpr std::array names{"sum", "mean", "variance", "minimum", "maximum", "minimum", "maximum", "reduce"};
  return names.at(static_cast<std::size_t>(reducer));
}

bool gives_positions(Reducer reducer) { return reducer == Reducer::argmin || reducer == Reducer::argmax; }

AxisBits reduced_axes(std::size_t rank, const Along& along) {
  if (!along.axes()) return AxisBits{(1U << rank) - 1};
  AxisBits bits;
  for (const int axis : *along.axes()) bits.set(axis_index(axis, rank));
  if (bits.count() != along.axes()->size()) {
    fail(ErrorKind::invalid_argument, "the axes {} of a reduction name one twice", tuple_text(*along.axes()));
  }
  return bits;
}

/// Of an extreme, the type of the element that is found.
ElementType value_type_of(const Term& term, const Reduction& reduction) {
  if (reduction.reducer == Reducer::custom) return term->type;
  const DType given = reduction.given_type ? *reduction.given_type : detail::dtype_for(term->type);
  if (is_complex(given) && reduction.reducer != Reducer::sum && reduction.reducer != Reducer::mean) {
    fail(ErrorKind::invalid_argument, "there is no {} of {}: take kw::real, kw::imag or kw::abs first",
         reducer_name(reduction.reducer), name_of(given));
  }
  return detail::element_of(is_extreme(reduction.reducer) ? given : result_type(reduction.reducer, given));
}

ElementType result_element(const Term& term, const Reduction& reduction) {
  const ElementType value = value_type_of(term, reduction);
  return gives_positions(reduction.reducer) ? detail::element_type<std::uint64_t> : value;
}

void require_enough(std::size_t length, const Reduction& reduction) {
  if (reduction.reducer == Reducer::sum || reduction.reducer == Reducer::custom) return;
  if (length == 0)
    fail(ErrorKind::invalid_argument, "there is no {} of 0 elements", reducer_name(reduction.reducer));
  if (length == 1 && reduction.sample)
    fail(ErrorKind::invalid_argument, "there is no sample variance of 1 element");
}

/// `result` has been checked for its type and shape. If it takes an extreme of the whole input, `position`
/// may take where that is.
Event reduce_checked(const Queue& queue, const Term& term, const Shape& shape, const Along& along,
                     const Reduction& given, const Array& result, const Region* position = nullptr) {
  const ElementType value_type = value_type_of(term, given);
  const bool averages = given.reducer == Reducer::mean || given.reducer == Reducer::variance;
  const bool converts = averages && !detail::is_half(value_type);
  const Input input{queue, reducer_name(given.reducer),
                    converts ? detail::cast_term(term, value_type) : detail::widened(term)};
  input.require_output(result);
  if (result.empty()) return queue.marker({given.after});

  Reduction reduction = given;
  Number wide_identity;
  if (given.identity && detail::is_half(term->type)) {
    wide_identity = Number{detail::dtype_for(term->type), given.identity}.to(DType::float32);
    reduction.identity = wide_identity.data();
  }

  const AxisBits reduced = reduced_axes(shape.size(), along);
  Strides strides;
  for (std::size_t axis = 0, own = 0; axis < shape.size(); ++axis) {
    strides.push_back(reduced[axis] ? 0 : result.strides()[own]);
    if (!reduced[axis] || along.keeps_axes()) ++own;
  }
  Grid grid = input.grid(term->shape);
  if (shape.size() != term->shape.size()) grid.split(shape[0], shape[1]);
  grid.place(Grid::output, shape, strides, result.first());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced[shape.size() - 1 - axis]) grid.reduce(axis);
  }
  require_enough(grid.count(0, grid.reduced()), reduction);

  const Region target = stored(span_of(result));
  const bool only_positions = gives_positions(reduction.reducer) && !position;
  return launch_reduction({queue, input, reduction, value_type, only_positions ? nullptr : &target,
                           only_positions ? &target : position},
                          grid);
}

}  // namespace
}  // namespace kernwerk::arrays

namespace kernwerk {

Shape result_shape(const Shape& input, const Along& along) {
  const arrays::AxisBits reduced = arrays::reduced_axes(input.size(), along);
  Shape shape;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if (!reduced[axis] || along.keeps_axes()) shape.push_back(reduced[axis] ? 1 : input[axis]);
  }
  return shape;
}

namespace detail {

Reduced rows_of(const MatrixView& matrix) {
  if (matrix.count != 1) {
    fail(ErrorKind::invalid_argument, "a reduction takes the lines of one matrix, not {}",
         shape_text(matrix));
  }
  Term term = array_term(matrix.stored());
  if (matrix.conjugated) term = operation_term(Operation::conj, term->type, {term});
  return {term, term->shape, Along{1}};
}

Reduced lines_of(const Term& term, std::size_t rows, std::size_t columns, int axis) {
  std::size_t count = 0;
  if (__builtin_mul_overflow(rows, columns, &count) || count != term->size) {
    fail(ErrorKind::invalid_argument, "an array of {} elements is not {} rows by {} columns", term->size,
         rows, columns);
  }
  return {term, {rows, columns}, Along{axis}};
}

Products::Products(const ArrayExpression& a, const ArrayExpression& b, const CommandOptions& options)
    : sum{Reducer::sum, options} {
  const DType total = result_type(Reducer::sum, result_type(Operation::multiply, {{a.dtype()}, {b.dtype()}}));
  const DType wide = kernwerk::is_half(total) ? DType::float32 : total;
  // A real operand stays real beside a complex one.
  const auto widen = [&](const ArrayExpression& x) {
    return cast(x, is_complex(x.dtype()) ? wide : part_of(wide));
  };
  term = term_of((is_complex(a.dtype()) ? conj(widen(a)) : widen(a)) * widen(b));
  sum.given_type = total;
}

Event reduce_into(const Queue& queue, const Reduced& input, const Reduction& reduction,
                  const Region& result) {
  const Shape shape = result_shape(input.shape, input.along);
  if (arrays::count_of(result) != element_count(shape)) {
    fail(ErrorKind::invalid_argument, "{}: the output has {} elements, but must have {}",
         arrays::reducer_name(reduction.reducer), arrays::count_of(result), element_count(shape));
  }
  // The one element of a result with no axes is found without strides.
  return arrays::reduce_checked(queue, input.term, input.shape, input.along, reduction, Array{result});
}

Event reduce_into(const Queue& queue, const Term& term, const Along& along, const Reduction& reduction,
                  const Array& result) {
  const Shape shape = result_shape(term->shape, along);
  const ElementType type = arrays::result_element(term, reduction);
  if (result.shape() != shape || element_of(result) != type) {
    fail(ErrorKind::invalid_argument, "{}: the output is {} of the shape {}, but must be {} of the shape {}",
         arrays::reducer_name(reduction.reducer), name_of(result.dtype()), tuple_text(result.shape()),
         name_of(dtype_for(type)), tuple_text(shape));
  }
  return arrays::reduce_checked(queue, term, term->shape, along, reduction, result);
}

Array reduce_to_array(const Queue& queue, const Term& term, const Along& along, const Reduction& reduction) {
  const auto dtype = dtype_for(arrays::result_element(term, reduction));
  Array result{queue.context(), dtype, result_shape(term->shape, along), uninitialized};
  arrays::reduce_checked(queue, term, term->shape, along, reduction, result);
  return result;
}

std::uint64_t reduce_to_host(const Queue& queue, const Term& term, const Reduction& reduction, void* value) {
  // The value, and then its position.
  std::array<std::uint64_t, arrays::max_reduced_bytes / 8 + 1> words{};
  const ElementType type = arrays::value_type_of(term, reduction);
  const std::size_t value_words = divide_up(type.size, 8);
  const bool has_position = arrays::is_extreme(reduction.reducer);
  const auto both = queue.temporary<std::uint64_t>(value_words + 1);
  const Array result{region_of(both.as<std::byte>().view(0, type.size)).as(type)};
  const Region position = region_of(both).view(value_words, 1);

  const Event done = arrays::reduce_checked(queue, term, term->shape, Along::all(), reduction, result,
                                            has_position ? &position : nullptr);
  const std::size_t bytes = has_position ? 8 * both.size() : type.size;
  queue.read(both.as<std::byte>().view(0, bytes), std::as_writable_bytes(std::span{words}).first(bytes),
             {{done}});
  std::memcpy(value, words.data(), type.size);
  return words.at(value_words);
}

Indexed<Number> reduce_to_number(const Queue& queue, const Term& term, const Reduction& reduction) {
  std::array<std::byte, arrays::max_reduced_bytes> value{};
  const std::uint64_t index = reduce_to_host(queue, term, reduction, value.data());
  return {Number{dtype_for(arrays::value_type_of(term, reduction)), value.data()}, index};
}

}  // namespace detail
}  // namespace kernwerk
