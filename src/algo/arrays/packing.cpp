#include "algo/arrays/packing.hpp"

#include <cstdlib>
#include <numeric>

#include <kernwerk/assign.hpp>
#include <kernwerk/to_host.hpp>

#include "algo/arrays/expr/node.hpp"
#include "algo/arrays/kernel_text.hpp"
#include "support/fail.hpp"

namespace kernwerk {

void arrays::copy_elements(const Queue& queue, const Array& from, const Array& to) {
  const auto as_words = [](const Array& array) {
    return Array{span_of(array), word_of(element_of(array).size), array.shape(), array.strides(),
                 array.first()};
  };
  detail::assign(queue, as_words(to), detail::array_term(as_words(from)), {});
}

Array arrays::packed(const Queue& queue, const Array& array) {
  if (array.is_contiguous()) return array;
  Array copy = temporary_array(queue, element_of(array), array.shape());
  copy_elements(queue, array, copy);
  return copy;
}

Axes arrays::memory_order(const Array& array) {
  std::vector<std::size_t> order(array.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t axis) {
    return array.shape()[axis] == 1 ? PTRDIFF_MAX : std::abs(array.strides()[axis]);
  });
  return Axes{order};
}

void to_host(const Queue& queue, const ArrayExpression& from, DType dtype, std::span<std::byte> to,
             const CommandOptions& options) {
  if (from.dtype() != dtype) {
    fail(ErrorKind::invalid_argument, "to_host: the array holds {}, not {}: use kw::cast",
         name_of(from.dtype()), name_of(dtype));
  }
  if (to.size() % size_of(dtype) != 0 || to.size() / size_of(dtype) != from.size()) {
    fail(ErrorKind::invalid_argument, "to_host: the array has {} elements of {}, but the host has {} bytes",
         from.size(), name_of(dtype), to.size());
  }
  const detail::Node& node = *term_of(from);
  if (node.kind == detail::Node::Kind::array && node.array().is_contiguous()) {
    queue.read(node.array().bytes(), to, {options.after});
    return;
  }
  const Array copy = temporary_array(queue, node.type, from.shape());
  queue.read(copy.bytes(), to, {{detail::assign(queue, copy, term_of(from), options)}});
}

}  // namespace kernwerk
