#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <memory>

#include "peers.hpp"
#include "support/fail.hpp"

namespace kernwerk::gemm_parts {
namespace {

void check(int status) {
  if (status != 0) fail(ErrorKind::driver, "cuBLAS or the CUDA runtime failed with status {}", status);
}

std::shared_ptr<void> upload(const std::vector<std::byte>& bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes.size()));
  check(cudaMemcpy(memory, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
  return {memory, cudaFree};
}

cublasOperation_t operation(Layout layout) { return layout == Layout::row_major ? CUBLAS_OP_N : CUBLAS_OP_T; }

}  // namespace

Contender cublas(const Operands& operands) {
  static cublasHandle_t handle = nullptr;
  if (!handle) check(cublasCreate(&handle));
  const Shape shape = operands.shape;
  const auto c = upload(std::vector<std::byte>(shape.c_bytes()));
  const auto start = [shape, a = upload(operands.a), b = upload(operands.b), c] {
    constexpr std::array types{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F, CUDA_R_16F, CUDA_R_16BF};
    const cudaDataType in = types[static_cast<std::size_t>(shape.type)],
                       out = is_half(shape.type) ? CUDA_R_32F : in;
    alignas(16) const std::complex<double> one = 1, zero = 0;
    alignas(8) const std::complex<float> float_one = 1;
    const bool wide = is_double(shape.type);
    const auto size = [](std::size_t value) { return static_cast<int>(value); };
    // Row-major c = a * b is column-major c' = b' * a'.
    check(cublasGemmEx(handle, operation(shape.b_layout), operation(shape.a_layout), size(shape.n),
                       size(shape.m), size(shape.k), wide ? static_cast<const void*>(&one) : &float_one,
                       b.get(), in, size(b_stride(shape)), a.get(), in, size(a_stride(shape)), &zero, c.get(),
                       out, size(shape.n), wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                       CUBLAS_GEMM_DEFAULT));
  };
  return {"cuBLAS", {start, [] { check(cudaDeviceSynchronize()); }}, [shape, c] {
            std::vector<std::byte> bytes(shape.c_bytes());
            check(cudaMemcpy(bytes.data(), c.get(), bytes.size(), cudaMemcpyDeviceToHost));
            return bytes;
          }};
}

}  // namespace kernwerk::gemm_parts
