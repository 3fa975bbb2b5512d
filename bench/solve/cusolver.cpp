#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <algorithm>
#include <memory>

#include "peers.hpp"
#include "support/fail.hpp"

namespace kernwerk::solve_parts {
namespace {

void check(int status) {
  if (status != 0) fail(ErrorKind::driver, "an NVIDIA library failed with status {}", status);
}

template <class T>
class Array {
 public:
  explicit Array(std::size_t count) : count_{count} {
    T* memory = nullptr;
    check(cudaMalloc(reinterpret_cast<void**>(&memory), bytes()));
    memory_ = {memory, cudaFree};
  }
  explicit Array(const std::vector<T>& host) : Array{host.size()} {
    check(cudaMemcpy(get(), host.data(), bytes(), cudaMemcpyDefault));
  }

  T* get() const { return memory_.get(); }
  void assign(const Array& other) const { check(cudaMemcpy(get(), other.get(), bytes(), cudaMemcpyDefault)); }
  std::vector<T> read() const {
    std::vector<T> host(count_);
    check(cudaMemcpy(host.data(), get(), bytes(), cudaMemcpyDefault));
    return host;
  }
  Array<T*> parts(std::size_t parts) const {
    std::vector<T*> pointers(parts);
    for (std::size_t i = 0; i < parts; ++i) pointers[i] = get() + i * (count_ / parts);
    return Array<T*>{pointers};
  }

 private:
  std::size_t bytes() const { return count_ * sizeof(T); }

  std::size_t count_;
  std::shared_ptr<T> memory_;
};

}  // namespace

template <class T>
Contender<T> nvidia(const Systems<T>& systems, bool upper) {
  static cublasHandle_t blas = nullptr;
  static cusolverDnHandle_t solver = nullptr;
  const int n = systems.order, count = systems.count;
  const Array<T> a{systems.a}, b{systems.b};
  const Array<int> pivots{systems.b.size()}, verdicts{static_cast<std::size_t>(count)};
  const auto restore = [a, b, first_a = Array<T>{systems.a}, first_b = Array<T>{systems.b}] {
    a.assign(first_a);
    b.assign(first_b);
    check(cudaDeviceSynchronize());
  };

  if (systems.task == Task::batch) {
    if (!blas) check(cublasCreate(&blas));
    const auto run = [=, each_a = a.parts(static_cast<std::size_t>(count)),
                      each_b = b.parts(static_cast<std::size_t>(count))] {
      int verdict = 0;
      check(for_type<T>(cublasSgetrfBatched, cublasDgetrfBatched)(blas, n, each_a.get(), n, pivots.get(),
                                                                  verdicts.get(), count));
      check(for_type<T>(cublasSgetrsBatched, cublasDgetrsBatched)(
          blas, CUBLAS_OP_N, n, 1, each_a.get(), n, pivots.get(), each_b.get(), n, &verdict, count));
      check(cudaDeviceSynchronize());
    };
    return {"cuBLAS", restore, run, [b] { return b.read(); }};
  }

  if (!solver) check(cusolverDnCreate(&solver));
  const bool lu = systems.task == Task::lu;
  const cublasFillMode_t triangle = upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  int size = 0;
  check(lu ? for_type<T>(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize)(solver, n, n, a.get(), n,
                                                                                   &size)
           : for_type<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize)(solver, triangle, n,
                                                                                   a.get(), n, &size));
  const auto run = [=, work = Array<T>{static_cast<std::size_t>(std::max(size, 1))}] {
    check(lu ? for_type<T>(cusolverDnSgetrf, cusolverDnDgetrf)(solver, n, n, a.get(), n, work.get(),
                                                               pivots.get(), verdicts.get())
             : for_type<T>(cusolverDnSpotrf, cusolverDnDpotrf)(solver, triangle, n, a.get(), n, work.get(),
                                                               size, verdicts.get()));
    check(cudaDeviceSynchronize());
  };
  const auto solution = [=] {
    check(lu ? for_type<T>(cusolverDnSgetrs, cusolverDnDgetrs)(solver, CUBLAS_OP_N, n, 1, a.get(), n,
                                                               pivots.get(), b.get(), n, verdicts.get())
             : for_type<T>(cusolverDnSpotrs, cusolverDnDpotrs)(solver, triangle, n, 1, a.get(), n, b.get(), n,
                                                               verdicts.get()));
    return b.read();
  };
  return {upper ? "cuSOLVER/upper" : "cuSOLVER", restore, run, solution};
}

template Contender<float> nvidia(const Systems<float>&, bool);
template Contender<double> nvidia(const Systems<double>&, bool);

}  // namespace kernwerk::solve_parts
