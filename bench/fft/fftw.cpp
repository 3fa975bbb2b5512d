#include <fftw3.h>

#include "peers.hpp"

namespace kernwerk::fft_bench {

Contender fftw(const Job& job) {
  fftwf_init_threads();
  fftwf_plan_with_nthreads(static_cast<int>(job.queue.context().device().properties().compute_units));
  const std::size_t size = job.in.size();
  const int points = static_cast<int>(size) / job.batch;
  const std::shared_ptr<void> in{fftwf_alloc_complex(size), fftwf_free};
  const std::shared_ptr<void> out{fftwf_alloc_complex(size), fftwf_free};
  const std::shared_ptr<fftwf_plan_s> plan{
      fftwf_plan_many_dft(static_cast<int>(job.shape.size()), job.shape.data(), job.batch,
                          static_cast<fftwf_complex*>(in.get()), nullptr, 1, points,
                          static_cast<fftwf_complex*>(out.get()), nullptr, 1, points, FFTW_FORWARD,
                          FFTW_MEASURE),
      fftwf_destroy_plan};
  job.queue.read(job.in, std::span{static_cast<std::complex<float>*>(in.get()), size});
  return {"FFTW", {[plan, in] { fftwf_execute(plan.get()); }}, [out, size] {
            const auto* first = static_cast<const std::complex<float>*>(out.get());
            return std::vector(first, first + std::min(size, compared));
          }};
}

}  // namespace kernwerk::fft_bench
