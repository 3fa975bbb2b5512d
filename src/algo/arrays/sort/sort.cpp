// The public sorts: their checks, their layouts, and the choice of a method.

#include <kernwerk/sort.hpp>

#include "algo/arrays/packing.hpp"
#include "algo/arrays/sort/sorting.hpp"
#include "algo/common/fitting.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace {

using namespace arrays;

/// Empty for integers.
std::string_view infinity_bits(DType dtype) {
  if (dtype == DType::float16) return "0x7C00U";
  if (dtype == DType::bfloat16) return "0x7F80U";
  if (dtype == DType::float32) return "0x7F800000U";
  return dtype == DType::float64 ? "0x7FF0000000000000UL" : "";
}

/// False if a line does not fit in a group.
bool sort_short_lines(const Queue& queue, const SortJob& job) {
  const Device& device = queue.context().device();
  const bool serial = variant_for(device) == Variant::serial;
  const std::size_t key_bytes = job.records.keys.element.size;
  // Enough for a line of 4096 narrow keys or 2048 wide ones. On a CPU a radix sort wins earlier.
  const std::size_t items = serial || key_bytes == 8 ? 9 : 17;
  const std::size_t room = std::bit_floor(device.properties().local_memory_bytes / (items * (key_bytes + 2)));
  const std::size_t wanted = std::min<std::size_t>(serial ? 32 : 256, room);
  const std::size_t slots = divide_up(job.length, items);
  if (slots > wanted) return false;
  const FittedKernel fitted = fit_group(device, wanted, [&](std::size_t group) {
    return job.kernel(queue.context(), "sort/short_lines.cl", "sort_lines",
                      {{"GROUP", group}, {"ITEMS", items}});
  });
  if (slots > fitted.group) return false;
  queue.launch(fitted.kernel, groups(divide_up(job.lines, fitted.group / slots), fitted.group),
               job.records.keys, job.records.values, job.lines, job.length, slots, job.flip());
  return true;
}

/// Along the last axis of contiguous arrays. `values` may be empty.
void sort_packed(const Queue& queue, const Array& keys, const Array& values, bool descending) {
  const auto words = [](const Array& array) { return span_of(array).as(word_of(element_of(array).size)); };
  const std::size_t length = keys.shape()[keys.rank() - 1];
  const SortJob job{{words(keys), words(values)}, keys.size() / length, length, keys.dtype(), descending};
  if (length < 2 || (job.lines > 1 && sort_short_lines(queue, job))) return;
  radix_sort(queue, job);
}

/// The other axes keep the order that they have in memory, so that a transposed array may need no copy.
Axes order_ending_in(std::size_t axis, const Array& array) {
  Axes order;
  for (const int other : memory_order(array)) {
    if (other != static_cast<int>(axis)) order.push_back(other);
  }
  order.push_back(static_cast<int>(axis));
  return order;
}

void require_sort_key(DType dtype, std::string_view what) {
  if (!detail::is_sort_key(dtype)) {
    fail(ErrorKind::invalid_argument, "{}: {} has no order: take kw::real, kw::imag or kw::abs", what,
         name_of(dtype));
  }
}

/// `values` may be null.
Event sort_records(const Queue& queue, const Array& keys, const Array* values, const SortOptions& options) {
  require_sort_key(keys.dtype(), "sort");
  const std::size_t axis = axis_index(options.axis, keys.rank());
  require_writable(queue, keys, "sort: the array of keys");
  if (keys.empty() || keys.shape()[axis] == 1) return queue.marker({options.after});

  const Axes order = order_ending_in(axis, keys);
  const Array key_lines = keys.transposed(order), value_lines = values ? values->transposed(order) : Array{};
  return as_one_command(queue, options.after, [&](const Queue& part) {
    const Array sorted_keys = packed(part, key_lines), sorted_values = packed(part, value_lines);
    sort_packed(part, sorted_keys, sorted_values, options.descending);
    if (!key_lines.is_contiguous()) copy_elements(part, sorted_keys, key_lines);
    if (!value_lines.is_contiguous()) copy_elements(part, sorted_values, value_lines);
  });
}

}  // namespace

std::uint64_t SortJob::flip() const {
  const std::uint64_t sign = std::uint64_t{1} << (8 * size_of(key_type) - 1);
  return (is_signed_integer(detail::element_of(key_type)) ? sign : 0) ^ (descending ? sign | (sign - 1) : 0);
}

Kernel SortJob::kernel(const Context& context, std::string_view file, std::string_view name,
                       std::initializer_list<Setting> settings) const {
  const std::string_view infinity = infinity_bits(key_type);
  const bool bools = key_type == DType::boolean;
  KernelKey key{file, name, infinity, bools, size_of(key_type)};
  key.add(records.values.element.size).add(records.has_values());
  for (const Setting& setting : settings) key.add(setting.value);
  return library_kernel(context, key, [&] {
    KernelText text;
    text.type("Key", records.keys.element).type("Payload", records.values.element);
    text.define("PAIRS", records.has_values()).define("BOOLS", bools);
    if (!infinity.empty()) text.define("INFINITY_BITS", infinity);
    for (const Setting& setting : settings) text.define(setting.name, setting.value);
    return text.source(context.device(), file, name);
  });
}

Event sort(const Queue& queue, const Array& keys, const SortOptions& options) {
  return sort_records(queue, keys, nullptr, options);
}

Event sort(const Queue& queue, const Array& keys, const Array& values, const SortOptions& options) {
  if (!detail::is_sort_value(element_of(values).size)) {
    fail(ErrorKind::invalid_argument, "sort: values have 1, 2, 4, 8 or 16 bytes, not {}",
         element_of(values).size);
  }
  if (keys.shape() != values.shape()) {
    fail(ErrorKind::invalid_argument, "sort: the keys have the shape {}, but the values have {}",
         tuple_text(keys.shape()), tuple_text(values.shape()));
  }
  require_writable(queue, values, "sort: the array of values");
  if (share_elements(keys, values)) fail(ErrorKind::invalid_argument, "sort: the keys overlap the values");
  return sort_records(queue, keys, &values, options);
}

Event argsort(const Queue& queue, const ArrayExpression& keys, const Array& order,
              const SortOptions& options) {
  require_sort_key(keys.dtype(), "argsort");
  if (!detail::is_sort_index(order.dtype())) {
    fail(ErrorKind::invalid_argument, "argsort: indices are integers of 32 or 64 bits, not {}",
         name_of(order.dtype()));
  }
  if (keys.shape() != order.shape()) {
    fail(ErrorKind::invalid_argument, "argsort: the keys have the shape {}, but the order has {}",
         tuple_text(keys.shape()), tuple_text(order.shape()));
  }
  const std::size_t axis = axis_index(options.axis, order.rank());
  const std::size_t length = order.shape()[axis];
  const ElementType& index = element_of(order);
  if (index.size == 4 && length > std::size_t{1} << (is_signed_integer(index) ? 31 : 32)) {
    fail(ErrorKind::invalid_argument, "argsort: {} keys need indices of 64 bits", length);
  }
  Input{queue, "argsort", term_of(keys)}.require_matching_output(order);
  if (order.empty()) return queue.marker({options.after});

  const Axes to_lines = order_ending_in(axis, order);
  Axes from_lines = to_lines;
  for (std::size_t place = 0; place < to_lines.size(); ++place)
    from_lines[static_cast<std::size_t>(to_lines[place])] = static_cast<int>(place);
  return as_one_command(queue, options.after, [&](const Queue& part) {
    const Array lines = order.transposed(to_lines);
    const Array copy = temporary_array(part, term_of(keys)->type, lines.shape());
    assign(part, copy.transposed(from_lines), keys);
    const Array indices = lines.is_contiguous() ? lines : temporary_array(part, index, lines.shape());
    detail::assign(part, indices, cast_term(detail::index_term(length), index), {});
    sort_packed(part, copy, indices, options.descending);
    if (!lines.is_contiguous()) copy_elements(part, indices, lines);
  });
}

}  // namespace kernwerk
