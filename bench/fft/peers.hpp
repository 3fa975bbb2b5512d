#pragma once

#include <complex>
#include <string>

#include <kernwerk/fft.hpp>

#include "measure/timing.hpp"

namespace kernwerk::fft_bench {

using Points = Buffer<std::complex<float>>;

/// A forward transform; or with a `response`, a circular convolution with the filter that has that spectrum.
struct Job {
  Queue queue;
  std::vector<int> shape;
  int batch = 1;
  Points in, response;
};

struct Contender {
  std::string name;
  Timed timed;
  std::function<std::vector<std::complex<float>>()> first_results;
};

/// How many results are compared.
inline constexpr std::size_t compared = std::size_t{1} << 20;

/// For one that leaves its results in `out`.
Contender on_device(std::string name, const Job& job, const Points& out, std::function<void()> start);

Contender cufft(const Job& job);
Contender fftw(const Job& job);
Contender vkfft(const Job& job);

}  // namespace kernwerk::fft_bench
