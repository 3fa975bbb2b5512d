// Radix sorts, from the lowest digit up, to and fro between the data and one copy of it.

#include <kernwerk/scan.hpp>
#include <kernwerk/sort.hpp>

#include <algorithm>

#include "algo/arrays/expr/input.hpp"
#include "support/fail.hpp"

namespace kernwerk::detail {
namespace {

using namespace arrays;

/// Keys and values as words. Without values, that region is empty.
struct Records {
  Region keys;
  Region values;

  Records view(std::size_t first, std::size_t count) const {
    return {keys.view(first, count), values.bytes > 0 ? values.view(first, count) : values};
  }
};

class Sorter {
 public:
  Sorter(const Queue& queue, const Region& keys, const Region* values, bool descending)
      : queue_{queue},
        context_{queue.context()},
        count_{count_of(keys)},
        key_bytes_{keys.element.size},
        value_bytes_{values ? values->element.size : 0},
        data_{keys.as(word_of(key_bytes_)),
              values ? values->as(word_of(value_bytes_)) : Region{.element = word_of(4)}},
        from_{data_},
        to_{temporary(queue, data_.keys.element, count_),
            temporary(queue, data_.values.element, values ? count_ : 0)} {
    const std::uint64_t sign = std::uint64_t{1} << (8 * key_bytes_ - 1);
    flip_ = (is_signed_integer(keys.element) ? sign : 0) ^ (descending ? sign | (sign - 1) : 0);
    text_.type("Key", data_.keys.element)
        .type("Payload", data_.values.element)
        .define("PAIRS", values != nullptr);
    if (is_floating(keys.element))
      text_.define("INFINITY_BITS", key_bytes_ == 4 ? "0x7F800000U" : "0x7FF0000000000000UL");
  }

  void sort() {
    const Variant variant = variant_for(context_.device());
    text_.define("WARPS", variant == Variant::cuda);
    if (variant == Variant::cuda) {
      in_one_sweep_a_digit();
    } else {
      by_counting_and_moving(variant);
    }
    if (from_.keys.memory == data_.keys.memory) return;
    queue_.copy(from_.keys, data_.keys);
    if (value_bytes_ > 0) queue_.copy(from_.values, data_.values);
  }

 private:
  void by_counting_and_moving(Variant variant) {
    const bool serial = variant == Variant::serial;
    const char* file = serial ? "sort/serial.cl" : "sort/tiled.cl";
    const std::size_t digit_bits = serial ? 8 : 4;
    const std::size_t group = group_size(context_.device(), variant, 256);
    // Odd, for the banks of local memory, and within the 32 KB of it that every device has.
    const std::size_t items = key_bytes_ == 8 ? 7 : 13;
    // A part's counts take at most 2% of the room of its keys.
    const std::size_t tile = serial ? std::size_t{1} << 17 : group * items;
    const std::size_t wanted_parts =
        std::min(context_.device().properties().compute_units * (serial ? 4 : 24),
                 divide_up(count_ * key_bytes_, 8192));
    const auto [parts, span] = partition(count_, tile, wanted_parts, (std::size_t{1} << 30) / tile);

    text_.define("DIGIT_BITS", digit_bits).define("GROUP", group).define("ITEMS", items);
    const Kernel count_digits = text_.kernel(context_, file, "count_digits");
    const Kernel move_keys = text_.kernel(context_, file, "move_keys");
    const auto starts = queue_.temporary<std::uint64_t>(parts << digit_bits);
    for (std::size_t shift = 0; shift < 8 * key_bytes_; shift += digit_bits) {
      queue_.launch(count_digits, groups(parts, group), starts, from_.keys, count_, span, flip_, shift);
      exclusive_scan(queue_, starts, starts);
      queue_.launch(move_keys, groups(parts, group), starts, from_.keys, to_.keys, from_.values, to_.values,
                    count_, span, flip_, shift);
      std::swap(from_, to_);
    }
  }

  static constexpr std::size_t digits = 256;

  /// A row of `digits` for each pass, then the counting kernel's own row, and two spare ones.
  Buffer<std::uint64_t> digit_starts() const {
    constexpr std::size_t items = 16;
    KernelText text = text_;
    text.define("GROUP", digits).define("ITEMS", items);
    const std::size_t blocks =
        std::min(divide_up(count_, digits * items), 8 * context_.device().properties().compute_units);
    const auto starts = queue_.temporary<std::uint64_t>((key_bytes_ + 3) * digits);
    queue_.fill(starts, 0);
    queue_.launch(text.kernel(context_, "sort/one_sweep_count.cu", "count_digits"), groups(blocks, digits),
                  starts, from_.keys, count_, flip_);
    return starts;
  }

  void in_one_sweep_a_digit() {
    text_.define("DIGIT_BITS", 8);
    const Buffer<std::uint64_t> starts = digit_starts();

    const Parameters& parameters =
        parameters_for(context_.device(), value_bytes_ > 0 ? Space::sort_pairs : Space::sort_keys);
    const auto parameter = [&](const char* name) { return static_cast<std::size_t>(parameters.at(name)); };
    const std::size_t group = parameter("GROUP");
    const std::size_t record_bytes = key_bytes_ + value_bytes_;
    // Values of less than a word count double: unlike wider ones, they must wait in registers.
    const std::size_t words = divide_up(key_bytes_, 4) + (value_bytes_ % 4 == 0 ? value_bytes_ / 4 : 2);
    const std::size_t most_items = parameter("ITEMS") * (value_bytes_ > 0 ? 2 : 1) / words;
    // Short tiles spread a short array over the device.
    const std::size_t items = count_ <= (1U << 19) ? std::min<std::size_t>(most_items, 8) : most_items;
    const std::size_t tile = group * items;
    text_.define("GROUP", group)
        .define("ITEMS", items)
        .define("RESIDENT", parameter("RESIDENT"))
        .define("LOOK", parameter("LOOK"));
    const Kernel move_keys = text_.kernel(context_, "sort/one_sweep.cu", "move_keys");
    const LaunchOptions options{.shared_bytes = tile * record_bytes + digits * (8 + group / 32 * 4)};

    // A pass goes in portions if its counts would overflow, or its board would take over 4% of the data's
    // room.
    const std::size_t affordable_tiles =
        std::max<std::size_t>(count_ * record_bytes / 25 / (4 * digits), 512);
    const auto [portions, span] =
        partition(count_, tile, divide_up(divide_up(count_, tile), affordable_tiles),
                  ((std::size_t{1} << 30) - 1) / tile);
    const auto board = queue_.temporary<std::uint32_t>((span / tile + 1) * digits);
    for (std::size_t pass = 0; pass < key_bytes_; ++pass) {
      Buffer<std::uint64_t> next = starts.view(pass * digits, digits);
      for (std::size_t portion = 0; portion < portions; ++portion) {
        const std::size_t length = std::min(span, count_ - portion * span);
        const Records part = from_.view(portion * span, length);
        const auto ends = starts.view((key_bytes_ + 1 + portion % 2) * digits, digits);
        queue_.fill(board, 0);
        queue_.launch(move_keys, groups(divide_up(length, tile), group), options, board, next, ends,
                      part.keys, to_.keys, part.values, to_.values, length, flip_, 8 * pass);
        next = ends;
      }
      std::swap(from_, to_);
    }
  }

  const Queue& queue_;
  const Context& context_;
  std::size_t count_;
  std::size_t key_bytes_;
  std::size_t value_bytes_;
  Records data_;
  Records from_;
  Records to_;
  std::uint64_t flip_ = 0;
  KernelText text_;
};

}  // namespace

Event sort(const Queue& queue, const Region& keys, const Region* values, const SortOptions& options) {
  require_context(queue, keys, "sort: the buffer of keys");
  if (values) {
    require_context(queue, *values, "sort: the buffer of values");
    if (count_of(*values) != count_of(keys)) {
      fail(ErrorKind::invalid_argument, "sort: there are {} keys, but {} values", count_of(keys),
           count_of(*values));
    }
    if (overlap(keys, *values)) fail(ErrorKind::invalid_argument, "sort: the keys overlap the values");
  }
  if (count_of(keys) < 2) return queue.marker({options.after});
  return as_one_command(queue, options.after, [&](const Queue& part) {
    Sorter{part, keys, values, options.descending}.sort();
  });
}

Event argsort(const Queue& queue, const Term& keys, const Region& order, const SortOptions& options) {
  const std::size_t count = length_of(keys);
  Input{queue, "argsort", keys}.require_matching_output(order);
  const std::size_t index_bits = 8 * order.element.size - (is_signed_integer(order.element) ? 1 : 0);
  if (index_bits < 64 && count > std::size_t{1} << index_bits) {
    fail(ErrorKind::invalid_argument, "argsort: {} keys need indices of 64 bits", count);
  }
  return as_one_command(queue, options.after, [&](const Queue& part) {
    const Region copy = temporary(part, keys->type, count);
    assign(part, copy, keys, {});
    assign(part, order, cast_term(index_term(count), order.element), {});
    sort(part, copy, &order, {.descending = options.descending});
  });
}

}  // namespace kernwerk::detail
