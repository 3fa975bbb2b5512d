#pragma once

#include <initializer_list>
#include <vector>

#include "algo/arrays/choice.hpp"
#include "algo/arrays/expr/formula.hpp"
#include "algo/arrays/expr/grid.hpp"

namespace kernwerk::arrays {

template <class T>
detail::Argument argument_of(const T& value) {
  return detail::argument(value);
}
inline detail::Argument argument_of(const detail::Argument& argument) { return argument; }

/// How a kernel finds the elements of an expression's arrays. Its text depends on no more of their layout.
struct Reading {
  enum class Layout : std::uint8_t {
    flat,       ///< Every array is contiguous, and of the expression's shape.
    unaligned,  ///< The same, but runs are moved element by element.
    grid,       ///< By a Grid that the algorithm has arranged, with expr/runs.clh.
    row_major,  ///< By a Grid in device memory, for kernels that are written for a flat layout.
  };

  Variant variant;
  std::size_t run;
  Layout layout;
};

/// A macro whose value is a number.
struct Setting {
  const char* name;
  std::size_t value;
};

/// An expression as the input of a kernel that includes expr/input.clh.
class Input {
 public:
  /// `what` names the algorithm in errors. `second` broadcasts with `term`.
  Input(const Queue& queue, std::string_view what, Term term, Term second = {});

  const Shape& shape() const { return shape_; }
  std::size_t size() const { return size_; }
  const ElementType& type() const { return term_->type; }
  const Formula& formula() const { return formula_; }

  /// The elements in 16 bytes of its widest array, or of a type of `also_bytes`.
  std::size_t run_length(std::size_t also_bytes = 1) const;

  /// Throws unless `output` is of the queue's context, can be written, and shares no byte with the arrays.
  void require_output(const Array& output) const;

  /// The same for an output that is written element for element, and so may be one of the arrays.
  void require_matching_output(const Array& output) const;

  /// The kernel `name` of a file below src/algo/arrays. Only the first call with each `detail` and settings
  /// writes its text, to which `define(text)` then adds what depends on `detail`.
  template <class Define>
  Kernel kernel(const Reading& reading, std::string_view file, std::string_view name,
                std::initializer_list<Setting> settings, std::string_view detail,
                const Define& define) const {
    KernelKey whole{file, name, key(reading), detail};
    for (const Setting& setting : settings) whole.add(setting.value);
    return library_kernel(queue_.context(), whole, [&] {
      KernelText written = text(reading);
      for (const Setting& setting : settings) written.define(setting.name, setting.value);
      define(written);
      return written.source(queue_.context().device(), file, name);
    });
  }
  Kernel kernel(const Reading& reading, std::string_view file, std::string_view name,
                std::initializer_list<Setting> settings = {}) const {
    return kernel(reading, file, name, settings, {}, [](KernelText&) {});
  }

  // For kernels that call input_at() and input_run(), which count elements in row-major order.

  /// Whether that count is also every array's offset.
  bool is_flat() const { return is_flat_; }

  /// Runs start at multiples of `run`. `output` is what store_run() writes.
  Reading in_row_major(Variant variant, std::size_t run, const Region* output = nullptr) const;

  /// The input's own arguments follow `leading`.
  template <class... Args>
  Event launch(const Queue& queue, const Kernel& kernel, const Range& range, const std::vector<Event>& after,
               const Args&... leading) const {
    return launch_with(queue, kernel, range, after, {argument_of(leading)...});
  }
  Event launch_with(const Queue& queue, const Kernel& kernel, const Range& range,
                    const std::vector<Event>& after, std::span<const detail::Argument> leading) const;
  Event launch_with(const Queue& queue, const Kernel& kernel, const Range& range,
                    const std::vector<Event>& after, std::initializer_list<detail::Argument> leading) const {
    return launch_with(queue, kernel, range, after, std::span{leading.begin(), leading.size()});
  }

  // For algorithms that choose the order themselves.

  /// The leaves, broadcast to `shape`. The output's strides are left at 0.
  Grid grid(const Shape& shape) const;

  /// Whether every array starts where a run can be moved as words.
  bool is_aligned(std::size_t run) const;

  /// Bits by operand: the arrays whose runs along `axis` can be moved as words.
  std::uint64_t wide_arrays(const Grid& grid, std::size_t axis, Variant variant, std::size_t run) const;

  /// `grid` is null for a flat layout.
  Event launch_on(const Queue& queue, const Kernel& kernel, const Range& range,
                  const std::vector<Event>& after, const Reading& reading, const Grid* grid,
                  std::initializer_list<detail::Argument> leading) const;

 private:
  KernelText text(const Reading& reading) const;
  detail::Structure key(const Reading& reading) const;
  bool has_room_for_grid(const Reading& reading) const;
  Grid row_major_grid() const;
  Event launch_from_memory(const Queue& queue, const Kernel& kernel, const Range& range,
                           const std::vector<Event>& after, std::span<const detail::Argument> leading,
                           const Grid& grid) const;
  Event submit(const Queue& queue, const Kernel& kernel, const Range& range, const std::vector<Event>& after,
               std::span<const detail::Argument> leading, const detail::Argument* grid) const;

  const Queue& queue_;
  std::string_view what_;
  Term term_;
  Term second_;
  Formula formula_;
  Shape shape_;
  std::size_t size_;
  bool is_flat_ = true;
};

/// Whether an operand's runs along `axis` can be moved as words. A CPU needs no alignment for that.
bool is_wide(const Grid& grid, std::size_t operand, const Region& span, std::size_t axis, Variant variant,
             std::size_t run);

/// Whether a run that starts `first` elements into the region can be moved as words.
bool starts_aligned(const Region& region, std::size_t run, std::size_t first = 0);

/// A value whose type is known only at run time.
inline detail::Argument value_argument(const void* value, const ElementType& type) {
  return {detail::Argument::Kind::value, value, stored(type)};
}

}  // namespace kernwerk::arrays
