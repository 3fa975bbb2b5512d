#pragma once

// The variants, and what they share in launching their kernels.

#include <cstdint>

#include "algo/gemm/problem.hpp"

namespace kernwerk::gemm_parts {

/// Slices of k are multiples of every variant's step.
inline constexpr std::size_t slice_step = 64;

/// A problem as the kernels take it.
struct Launch {
  Launch(const Problem& of, std::size_t slices);

  /// Passes the arguments that all the product kernels start with, and then `rest`.
  template <class... Rest>
  void operator()(const Queue& queue, const Kernel& kernel, const Range& range, const LaunchOptions& options,
                  const Rest&... rest) const {
    const std::array arguments{detail::argument(product), number(0), number(1), detail::argument(rest)...};
    detail::launch(queue, kernel, range, options, arguments);
  }

  /// Of alpha (0) or beta (1), in the result's type.
  detail::Argument number(std::size_t which) const;

  std::size_t slices() const { return static_cast<std::size_t>(product.slices); }

  const Problem& problem;
  Product product{};
  detail::Region c;  ///< The result, or where the slices go.
  std::array<std::complex<double>, 2> doubles;
  std::array<std::complex<float>, 2> floats;
};

Operand operand_of(const MatrixView& matrix);

/// The elements as kernels declare them: 16-bit ones are integers there.
detail::Region stored(const MatrixView& matrix);

/// Whether every line starts at a multiple of 16 bytes.
bool lines_are_aligned(const MatrixView& matrix);

/// Macros that are 0 or 1.
struct Switches {
  bool a_along_k = false;
  bool b_along_k = false;
  bool aligned = false;
  bool turned = false;  ///< TILE_M and TILE_N change places.
};
Switches switches_of(const Problem& problem);

/// A kernel of a file in kernels/.
Kernel product_kernel(const Context& context, std::string_view file, std::string_view name, Type type,
                      const Parameters& parameters, const Switches& switches = {});

/// A copy in pooled memory whose lines are aligned. `element` is the matrix's own, or float for a 16-bit one.
MatrixView aligned_copy(const Queue& queue, const MatrixView& matrix, Layout layout,
                        const detail::ElementType& element);

/// Adds up `slices` results in `partial`, and updates c with the sum.
void finish(const Queue& queue, const Problem& problem, const detail::Region& partial, std::size_t slices);

/// c = beta * c.
void scale(const Queue& queue, Problem problem);

/// The real product that as_real computes. Only its extents mean anything.
Problem real_shape_of(const Problem& problem);

/// The bytes that a plan needs for copies of the operands.
std::size_t packed_workspace(const Problem& problem, const Plan& plan);
std::size_t split_workspace(const Problem& problem);
std::size_t half_workspace(const Problem& problem);
std::size_t as_real_workspace(const Problem& problem);

void run_as_real(const Queue& queue, const Problem& problem, const Plan& plan, std::size_t workspace_bytes);
void run_vector(const Queue& queue, const Launch& launch, const Plan& plan);
void run_packed(const Queue& queue, const Problem& problem, const Plan& plan);
/// `served` is null, or marks the squares of c to leave out.
void run_tiled(const Queue& queue, const Launch& launch, const Plan& plan,
               const Buffer<std::uint8_t>* served = nullptr);
void run_tensor_half(const Queue& queue, const Launch& launch, const Plan& plan);
void run_warp_half(const Queue& queue, const Launch& launch, const Plan& plan);
/// These two serve Hopper's variant and that for warps alike.
void run_split(const Queue& queue, const Launch& launch, const Plan& plan);
void run_double(const Queue& queue, const Launch& launch, const Plan& plan);

/// What a block's ring may take, beside its room for writing c.
inline constexpr std::size_t hopper_shared_bytes = std::size_t{207} << 10;
std::size_t half_shared_bytes(const Parameters& parameters);
std::size_t double_shared_bytes(const Parameters& parameters);
/// The ring of kernels/pipeline.cuh, in which a step has `depth` 16-bit values of each line.
std::size_t pipeline_shared_bytes(const Parameters& parameters, int depth);
inline constexpr int split_step_depth = 64;

/// Of a block in which each warp computes WARP_M x WARP_N elements.
int threads_of(const Parameters& parameters);

}  // namespace kernwerk::gemm_parts
