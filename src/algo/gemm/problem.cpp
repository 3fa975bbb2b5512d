#include "algo/gemm/problem.hpp"

namespace kernwerk::gemm_parts {
namespace {

MatrixView part_of_batch(MatrixView matrix, std::size_t first, std::size_t count) {
  if (matrix.count == 1) return matrix;
  const std::size_t skipped = first * matrix.batch_stride * matrix.region.element.size;
  matrix.region.offset += skipped;
  matrix.region.bytes -= skipped;
  matrix.count = count;
  return matrix;
}

}  // namespace

Type type_of(const MatrixView& matrix) {
  const detail::ElementType& element = matrix.region.element;
  if (element.scalar == detail::Scalar::f16) return Type::f16;
  if (element.scalar == detail::Scalar::bf16) return Type::bf16;
  if (element.scalar == detail::Scalar::f64) return element.lanes == 2 ? Type::c64 : Type::f64;
  return element.lanes == 2 ? Type::c32 : Type::f32;
}

Problem Problem::of(const MatrixView& a, const MatrixView& b, const MatrixView& c, const Multiply& options) {
  return {a,
          b.transposed(),
          c,
          options.alpha,
          options.beta,
          options.arithmetic,
          options.triangle == Triangle::upper ? 0 : -static_cast<std::ptrdiff_t>(c.rows),
          options.triangle == Triangle::lower ? 0 : static_cast<std::ptrdiff_t>(c.columns)};
}

Problem Problem::transposed() const {
  return {b, a, c.transposed(), alpha, beta, arithmetic, -highest, -lowest};
}

Problem Problem::rows(std::size_t first, std::size_t count) const {
  const auto shift = static_cast<std::ptrdiff_t>(first);
  return {a.block(first, 0, count, k()),
          b,
          c.block(first, 0, count, n()),
          alpha,
          beta,
          arithmetic,
          lowest + shift,
          highest + shift};
}

Problem Problem::columns(std::size_t first, std::size_t count) const {
  return transposed().rows(first, count).transposed();
}

Problem Problem::terms(std::size_t first, std::size_t count) const {
  Problem part = *this;
  part.a = a.block(0, first, m(), count);
  part.b = b.block(0, first, n(), count);
  if (first != 0) part.beta = 1;
  return part;
}

Problem Problem::products(std::size_t first, std::size_t count) const {
  Problem part = *this;
  for (MatrixView* matrix : {&part.a, &part.b, &part.c}) *matrix = part_of_batch(*matrix, first, count);
  return part;
}

}  // namespace kernwerk::gemm_parts
