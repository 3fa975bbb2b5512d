#include <cblas.h>

#include <memory>

#include "peers.hpp"

namespace kernwerk::gemm_parts {
namespace {

CBLAS_TRANSPOSE operation(Layout layout) { return layout == Layout::row_major ? CblasNoTrans : CblasTrans; }

template <class T, class Gemm, class Factor>
void call(Gemm gemm, const Operands& operands, Factor one, Factor zero, std::byte* c) {
  const Shape& s = operands.shape;
  const auto size = [](std::size_t value) { return static_cast<blasint>(value); };
  gemm(CblasRowMajor, operation(s.a_layout), operation(s.b_layout), size(s.m), size(s.n), size(s.k), one,
       reinterpret_cast<const T*>(operands.a.data()), size(a_stride(s)),
       reinterpret_cast<const T*>(operands.b.data()), size(b_stride(s)), zero, reinterpret_cast<T*>(c),
       size(s.n));
}

}  // namespace

Contender openblas(const Operands& operands) {
  const auto c = std::make_shared<std::vector<std::byte>>(operands.shape.c_bytes());
  const auto start = [operands, c] {
    const std::array<std::complex<float>, 2> floats{1, 0};
    const std::array<std::complex<double>, 2> doubles{1, 0};
    const Type type = operands.shape.type;
    if (type == Type::f32) call<float>(cblas_sgemm, operands, 1.f, 0.f, c->data());
    if (type == Type::f64) call<double>(cblas_dgemm, operands, 1.0, 0.0, c->data());
    if (type == Type::c32) call<void>(cblas_cgemm, operands, &floats[0], &floats[1], c->data());
    if (type == Type::c64) call<void>(cblas_zgemm, operands, &doubles[0], &doubles[1], c->data());
  };
  return {std::string{"OpenBLAS/"} + openblas_get_corename(), {start}, [c] { return *c; }};
}

}  // namespace kernwerk::gemm_parts
