#include <cblas.h>

#include <memory>

#include "peers.hpp"

// OpenBLAS has no header for its LAPACK. The last parameters are the lengths of the Fortran strings.
template <class T>
using Getrf = void(const int*, const int*, T*, const int*, int*, int*);
template <class T>
using Getrs = void(const char*, const int*, const int*, T*, const int*, int*, T*, const int*, int*,
                   std::size_t);
template <class T>
using Potrf = void(const char*, const int*, T*, const int*, int*, std::size_t);
template <class T>
using Potrs = void(const char*, const int*, const int*, T*, const int*, T*, const int*, int*, std::size_t);

extern "C" {
Getrf<float> sgetrf_;
Getrf<double> dgetrf_;
Getrs<float> sgetrs_;
Getrs<double> dgetrs_;
Potrf<float> spotrf_;
Potrf<double> dpotrf_;
Potrs<float> spotrs_;
Potrs<double> dpotrs_;
}

namespace kernwerk::solve_parts {
namespace {

template <class T>
struct Lapack : Systems<T> {
  std::vector<int> pivots;
  int verdict = 0;

  void factor(long system) {
    const int n = this->order;
    T* matrix = this->a.data() + system * n * n;
    if (this->task == Task::cholesky) return for_type<T>(spotrf_, dpotrf_)("L", &n, matrix, &n, &verdict, 1);
    for_type<T>(sgetrf_, dgetrf_)(&n, &n, matrix, &n, pivots.data(), &verdict);
  }

  void solve(long system) {
    const int n = this->order, one = 1;
    T *matrix = this->a.data() + system * n * n, *x = this->b.data() + system * n;
    if (this->task == Task::cholesky)
      return for_type<T>(spotrs_, dpotrs_)("L", &n, &one, matrix, &n, x, &n, &verdict, 1);
    for_type<T>(sgetrs_, dgetrs_)("N", &n, &one, matrix, &n, pivots.data(), x, &n, &verdict, 1);
  }
};

}  // namespace

template <class T>
Contender<T> openblas(const Systems<T>& systems) {
  const auto own = std::make_shared<Lapack<T>>(Lapack<T>{systems, std::vector<int>(systems.b.size())});
  const auto run = [own] {
    for (long system = 0; system < own->count; ++system) {
      own->factor(system);
      if (own->task == Task::batch) own->solve(system);
    }
  };
  const auto solution = [own] {
    if (own->task != Task::batch) own->solve(0);
    return own->b;
  };
  return {std::string{"OpenBLAS/"} + openblas_get_corename(),
          [own, &systems] { static_cast<Systems<T>&>(*own) = systems; }, run, solution};
}

template Contender<float> openblas(const Systems<float>&);
template Contender<double> openblas(const Systems<double>&);

}  // namespace kernwerk::solve_parts
