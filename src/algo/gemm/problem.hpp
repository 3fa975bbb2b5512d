#pragma once

// What the parts of the matrix product share.

#include <array>
#include <string_view>

#include "algo/common/tuning.hpp"
#include "algo/gemm/kernels/product.clh"
#include "algo/gemm/multiply.hpp"
#include "support/arithmetic.hpp"

namespace kernwerk::gemm_parts {

/// Of the operands.
enum class Type { f32, f64, c32, c64, f16, bf16 };
inline constexpr std::array<std::string_view, 6> type_names{"f32", "f64", "c32", "c64", "f16", "bf16"};

Type type_of(const MatrixView& matrix);
inline bool is_half(Type type) { return type == Type::f16 || type == Type::bf16; }
inline bool is_complex(Type type) { return type == Type::c32 || type == Type::c64; }
inline bool is_double(Type type) { return type == Type::f64 || type == Type::c64; }
inline Type real_type(Type type) {
  return !is_complex(type) ? type : is_double(type) ? Type::f64 : Type::f32;
}
inline int real_bytes(Type type) { return is_double(type) ? 8 : 4; }
inline int result_bytes(Type type) { return real_bytes(type) * (is_complex(type) ? 2 : 1); }

/// Kernels count in ints, so larger problems are cut up.
inline constexpr std::size_t max_extent = std::size_t{1} << 28;

/// c = alpha * a * transpose(b) + beta * c: the rows of both operands run along k.
struct Problem {
  MatrixView a, b, c;
  std::complex<double> alpha, beta;
  Arithmetic arithmetic = Arithmetic::fastest;
  std::ptrdiff_t lowest = 0, highest = 0;  ///< Of column - row, in the elements that are wanted.

  static Problem of(const MatrixView& a, const MatrixView& b, const MatrixView& c, const Multiply& options);

  std::size_t m() const { return c.rows; }
  std::size_t n() const { return c.columns; }
  std::size_t k() const { return a.columns; }
  Type type() const { return type_of(a); }
  bool wants_all() const {
    return lowest <= 1 - static_cast<std::ptrdiff_t>(m()) && highest >= static_cast<std::ptrdiff_t>(n()) - 1;
  }

  Problem transposed() const;
  Problem rows(std::size_t first, std::size_t count) const;
  Problem columns(std::size_t first, std::size_t count) const;
  Problem terms(std::size_t first, std::size_t count) const;  ///< Past the first term, it adds to c.
  Problem products(std::size_t first, std::size_t count) const;
};

enum class Variant {
  vector,  ///< One column.
  packed,  ///< For CPUs.
  large,   ///< These four are tile shapes of the kernel for GPUs.
  medium,
  small,
  narrow,
  tensor_split,  ///< These three are for Hopper.
  tensor_half,
  tensor_double,
  warp_split,  ///< These three are for all tensor cores from Turing on.
  warp_half,
  warp_double,
  as_real,  ///< Complex numbers through one of the others.
};
inline constexpr std::array<std::string_view, 13> variant_names{
    "vector",      "packed",        "large",      "medium",    "small",       "narrow", "tensor_split",
    "tensor_half", "tensor_double", "warp_split", "warp_half", "warp_double", "as_real"};

/// The variant for this device's tensor cores, if it has any for this real type: ask offers().
Variant tensor_variant(const Device& device, Type type);

const TuningSpace& space_of(Variant variant, Type type);

inline bool uses_tensor_cores(Variant variant) { return variant >= Variant::tensor_split; }

/// One way to compute a problem.
struct Plan {
  Variant variant = Variant::packed;
  const Parameters* parameters = nullptr;
  std::size_t slices = 1;  ///< Of k, at most.
  double cycles = 0;       ///< An estimate, to compare plans by.

  std::size_t operator[](std::string_view parameter) const {
    return static_cast<std::size_t>(parameters->find(parameter)->second);
  }
};

/// For a problem that is not empty, with a row-major c or a single column.
Plan choose_plan(const Device& device, const Problem& problem);

/// For the tiles that a split leaves.
Plan fallback_plan(const Device& device, const Problem& problem);

/// Whether the tensor cores, which the device has for this real type, beat ordinary arithmetic. The first
/// call may measure that, for a fraction of a second.
bool tensor_cores_pay(const Context& context, Type type);

/// What a product must keep to. A `Forced` for "gemm" sets it, by a variant, "slices" and "workspace_bytes".
struct Constraints {
  const Plan* plan = nullptr;
  std::size_t workspace_bytes = std::size_t{512} << 20;  ///< For copies of the operands.
};

void multiply(const Queue& queue, const Problem& problem, const Constraints& constraints);

}  // namespace kernwerk::gemm_parts

// What the library exports for the tests lies in `detail`.
namespace kernwerk {
namespace detail {
/// Whether the device has the variant for this type.
KERNWERK_API bool offers(const Device& device, gemm_parts::Variant variant, gemm_parts::Type type);
}  // namespace detail
namespace gemm_parts {
using detail::offers;
}
}  // namespace kernwerk
