#pragma once

// What the parts of the solver share.

#include <array>
#include <string_view>

#include <kernwerk/solve.hpp>

#include "algo/common/tuning.hpp"
#include "algo/gemm/multiply.hpp"
#include "algo/solve/kernels/shared.clh"
#include "support/arithmetic.hpp"

namespace kernwerk::solve_parts {

enum class Variant {
  serial,   ///< One work-item in a group, with wide vectors: for CPUs, and wherever groups must be small.
  grouped,  ///< For GPUs.
  hopper,   ///< As grouped, with CUDA kernels for LU's panels and for a few right-hand sides.
};
inline constexpr std::array<std::string_view, 3> variant_names{"serial", "grouped", "hopper"};

const TuningSpace& space_of(const detail::ElementType& type);

/// Factors are padded to a multiple of this, which is also the width of LU's panels.
inline constexpr std::size_t panel_width = 32;

/// Of right-hand sides, by one group.
inline constexpr std::size_t gathered_columns = 256;

using Macros = std::initializer_list<std::pair<std::string_view, std::size_t>>;

/// A kernel, and the shape of the groups that it was built for.
struct Grouped {
  Kernel kernel;
  std::size_t across, down;

  Range groups(std::size_t along_x, std::size_t along_y = 1) const {
    return Range{along_x * across, along_y * down}.group(across, down);
  }
};

/// How equations of one type are solved on one queue, which is in order.
struct Plan {
  /// With the best variant, unless a `Forced` for "solve" overrules it.
  Plan(const Queue& ordered, const detail::ElementType& type);

  Queue queue;
  detail::ElementType element;
  Variant variant;
  std::size_t lanes;         ///< Reals in a work-item's vector.
  std::size_t across, down;  ///< The usual shape of a group.
  std::size_t triangle_order =
      0;                  ///< The most rows that one launch substitutes, or factors by Cholesky's method.
  std::size_t block = 0;  ///< The most columns that are eliminated by one matrix product.
  std::size_t register_bytes;  ///< Of a panel, in each thread of a cluster.

  bool serial() const { return variant == Variant::serial; }

  /// `file` is in the folder of kernels. The type and the vectors' lanes are added to the macros.
  Kernel kernel(std::string_view file, std::string_view name, Macros macros, Macros more = {}) const;

  /// For groups of ACROSS x DOWN work-items. They are narrower than `widest` if the kernel turns out to need
  /// that.
  Grouped grouped_kernel(std::string_view file, std::string_view name, std::size_t widest, std::size_t height,
                         Macros macros = {}) const;

  /// For a square of work-items, whose side is the macro `side`: 16, 8, 4 or 1.
  Grouped square_kernel(std::string_view file, std::string_view name, std::string_view side,
                        Macros macros) const;

  std::size_t local_bytes() const { return queue.context().device().properties().local_memory_bytes; }

  /// Whether the kernels that keep most in local memory must do with half their work-items.
  bool is_cramped() const { return local_bytes() < 4096 * element.size; }

  /// As Queue::launch, but an empty region becomes a null pointer.
  template <class... Args>
  void launch(const Kernel& kernel, const Range& range, const Args&... args) const {
    const auto argument = []<class Arg>(const Arg& arg) {
      if constexpr (std::same_as<Arg, detail::Region>) {
        if (arg.bytes == 0) return detail::argument(nullptr);
      }
      return detail::argument(arg);
    };
    detail::launch(queue, kernel, range, {}, std::array{argument(args)...});
  }

  bool single() const { return element.size == sizeof(float); }
  double roundoff() const { return single() ? 0x1p-24 : 0x1p-53; }
  int largest_exponent() const { return single() ? 127 : 1023; }

  detail::Region temporary(std::size_t count) const { return detail::temporary(queue, element, count); }
  std::vector<double> read(const detail::Region& reals) const;

  /// A row-major matrix on the device, whose rows touch.
  MatrixView upload(const std::vector<double>& values, std::size_t columns) const;

  /// The elements of a row-major matrix, without the gaps between its rows.
  std::vector<double> download(const MatrixView& matrix) const;

  /// The length of the first of the two parts into which a recursion cuts `extent`, a multiple of `leaf`.
  std::size_t first_part(std::size_t extent, std::size_t leaf) const;
};

inline Steps steps_of(const MatrixView& m) {
  return {static_cast<long>(m.row_step()), static_cast<long>(m.column_step()),
          static_cast<long>(m.batch_stride)};
}

/// c -= a * b. The last two are row-major, and c's rows may be overwritten up to whole vectors.
void subtract_product(const Plan& plan, const MatrixView& a, const MatrixView& b, const MatrixView& c,
                      Triangle wanted = Triangle::both);

}  // namespace kernwerk::solve_parts
