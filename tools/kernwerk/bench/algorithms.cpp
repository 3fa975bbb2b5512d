// Each algorithm on random data, with a check of its result on the host.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <kernwerk/kernwerk.hpp>

#include "bench/exercise.hpp"
#include "measure/gemm_workload.hpp"

namespace kernwerk::command {
namespace {

using gemm_parts::Type;
using Maybe = std::optional<Exercise>;

const Device& device_of(const Queue& queue) { return queue.context().device(); }
std::size_t matrix_side(const Queue& queue) {
  return device_of(queue).kind() == DeviceKind::discrete_gpu ? 4096 : 1536;
}
bool near(double value, double expected, double tolerance = 1e-5) {
  return std::abs(value - expected) <= tolerance * (1 + std::abs(expected));
}

Buffer<float> random_floats(const Queue& queue, std::size_t n, std::uint64_t seed) {
  const Buffer<float> values{queue.context(), n, uninitialized};
  fill_uniform(queue, values, seed);
  return values;
}

template <class T>
std::vector<T> last(const Queue& queue, const Buffer<T>& buffer, std::size_t count) {
  return queue.read(buffer.view(buffer.size() - count, count));
}

Exercise matrix_product(const Queue& queue, Type type, Arithmetic arithmetic, std::string_view ceiling,
                        double products = 1) {
  const std::size_t n = matrix_side(queue);
  const gemm_parts::Operands operands = gemm_parts::random_operands({n, n, n, type});
  const gemm_parts::Workload work{queue.context(), operands};
  work.spoil(queue);
  const double operations = operands.shape.operations();
  const auto is_right = [=, checker = gemm_parts::Checker{operands}] {
    checker.check(work.result(queue), "gemm");
    return true;
  };
  return {"GFLOP/s",
          operations / 1e9,
          operations,
          real(operands.a.size() + operands.b.size() + operands.shape.c_bytes()),
          [=] { gemm(queue, work.a.array(), work.b.array(), work.c.array(), {.arithmetic = arithmetic}); },
          is_right,
          ceiling,
          products};
}

Exercise linear_system(const Queue& queue) {
  const std::size_t n = matrix_side(queue);
  const Buffer<float> a = random_floats(queue, n * n, 1), b = random_floats(queue, n, 2),
                      x{queue.context(), n};
  const auto start = [=] {
    queue.copy(b, x);
    solve(queue, matrix(a, n, n), matrix(x, n, 1));
  };
  const auto is_right = [=] {
    const std::vector<float> row = last(queue, a, n), solution = queue.read(x);
    double sum = 0, size = 0;
    for (std::size_t i = 0; i < n; ++i) {
      sum += double{row[i]} * solution[i];
      size += std::abs(row[i] * solution[i]);
    }
    return std::abs(sum - last(queue, b, 1)[0]) < 1e-5 * size;
  };
  const double operations = 2 * real(n * n * n) / 3;
  return {"GFLOP/s", operations / 1e9, operations, real(8 * n * n), start, is_right};
}

Exercise fourier(const Queue& queue) {
  constexpr std::size_t length = 4096, bin = 37;
  const std::size_t n = array_size(device_of(queue)) / 2;
  const auto in = random_floats(queue, 2 * n, 1).as<std::complex<float>>();
  const Buffer<std::complex<float>> out{queue.context(), n};
  const Fft<float> fft{queue.context(), {length}, {.batch = n / length}};
  const auto is_right = [=] {
    std::complex<double> expected;
    for (std::size_t i = 0; const std::complex<double> value : last(queue, in, length)) {
      expected += value * std::polar(1.0, -2 * std::numbers::pi * real(bin * i++) / length);
    }
    return std::abs(std::complex<double>{last(queue, out, length)[bin]} - expected) < 1e-3;
  };
  const double operations = 5 * real(n) * std::log2(length);
  return {"GFLOP/s", operations / 1e9, operations, real(16 * n), [=] { fft.forward(queue, in, out); },
          is_right};
}

Exercise expression(const Queue& queue) {
  const std::size_t n = array_size(device_of(queue));
  const Buffer<float> a = random_floats(queue, n, 1), b = random_floats(queue, n, 2), c{queue.context(), n};
  return {"GB/s",
          real(12 * n) / 1e9,
          real(3 * n),
          real(12 * n),
          [=] { assign(queue, c, (a - b) / (a + b)); },
          [=] {
            const double x = last(queue, a, 1)[0], y = last(queue, b, 1)[0];
            return near(last(queue, c, 1)[0], (x - y) / (x + y));
          }};
}

/// The mean of n uniform numbers is this close to a half.
bool is_mean_of_uniforms(double mean, std::size_t n) { return std::abs(mean - 0.5) < 2 / std::sqrt(real(n)); }

Exercise summation(const Queue& queue) {
  const std::size_t n = array_size(device_of(queue));
  const Buffer<float> a = random_floats(queue, n, 1), total{queue.context(), 1};
  return {"GB/s",
          real(4 * n) / 1e9,
          real(n),
          real(4 * n),
          [=] { sum(queue, a, total); },
          [=] { return is_mean_of_uniforms(queue.read(total)[0] / real(n), n); }};
}

Exercise running_sum(const Queue& queue) {
  const std::size_t n = array_size(device_of(queue));
  const Buffer<std::uint32_t> in = random_floats(queue, n, 1).as<std::uint32_t>(), out{queue.context(), n};
  return {"GB/s",
          real(8 * n) / 1e9,
          0,
          real(8 * n),
          [=] { inclusive_scan(queue, in, out); },
          [=] {
            const std::vector<std::uint32_t> sums = last(queue, out, 10'001), added = last(queue, in, 10'000);
            return std::accumulate(added.begin(), added.end(), sums.front()) == sums.back();
          }};
}

/// The time includes the copy that shuffles the keys again.
Exercise sorting(const Queue& queue) {
  const std::size_t n = array_size(device_of(queue)) / 4;
  const Buffer<float> shuffled = random_floats(queue, n, 1), keys{queue.context(), n};
  const auto start = [=] {
    queue.copy(shuffled, keys);
    sort(queue, keys);
  };
  return {"Mkeys/s", real(n) / 1e6, 0, real(16 * n), start, [=] {
            const std::vector<float> middle = queue.read(keys.view(n / 2, 1000));
            return std::ranges::is_sorted(middle) && is_mean_of_uniforms(middle[0], n / 3);
          }};
}

Exercise random_numbers(const Queue& queue) {
  const std::size_t n = array_size(device_of(queue));
  const Buffer<float> out{queue.context(), n};
  return {"GB/s",
          real(4 * n) / 1e9,
          0,
          real(4 * n),
          [=] { fill_uniform(queue, out, 1); },
          [=] {
            const std::vector<float> some = last(queue, out, 10'000);
            return is_mean_of_uniforms(std::accumulate(some.begin(), some.end(), 0.0) / real(some.size()),
                                       some.size());
          }};
}

Exercise filter(const Queue& queue, bool median) {
  const std::size_t n = array_size(device_of(queue)) / 4, side = static_cast<std::size_t>(std::sqrt(real(n)));
  const std::size_t radius = median ? 2 : 7, width = 2 * radius + 1;
  constexpr double sigma = 2;
  const Buffer<float> in = random_floats(queue, n, 1), out{queue.context(), n};
  const Pixels from{in, {side, side}}, to{out, {side, side}};
  const auto start = [=] {
    median ? median_blur(queue, from, to, {width, width})
           : gaussian_blur(queue, from, to, sigma, {.radius = radius});
  };
  const auto is_right = [=] {
    std::vector<float> window = queue.read(in, {.box = Extent{width, width}, .from = {.row_pitch = side}});
    double weighted = 0, weights = 0;
    for (std::size_t i = 0; i < window.size(); ++i) {
      const std::size_t row = i / width;
      const double distance = std::hypot(real(i % width) - real(radius), real(row) - real(radius)) / sigma;
      weights += std::exp(-distance * distance / 2);
      weighted += std::exp(-distance * distance / 2) * window[i];
    }
    std::ranges::sort(window);
    return near(queue.read(out.view(radius * side + radius, 1))[0],
                median ? window[window.size() / 2] : weighted / weights);
  };
  return {"Mpixel/s", real(n) / 1e6, median ? 0 : real(4 * width * n), real(8 * n), start, is_right};
}

}  // namespace

bool has_tensor_cores(const Device& device) {
  return offers(device, gemm_parts::tensor_variant(device, Type::f32), Type::f32);
}

Exercise tensor_product(const Queue& queue) {
  return matrix_product(queue, Type::f16, Arithmetic::fastest, tensor_ceiling);
}

std::vector<Benchmark> algorithms() {
  const auto on_tensor_cores = [](const Queue& queue) {
    // Three products of fp16 parts make one of floats.
    return has_tensor_cores(device_of(queue))
               ? matrix_product(queue, Type::f32, Arithmetic::fastest, tensor_ceiling, 3)
               : Maybe{};
  };
  const auto of_doubles = [](const Queue& queue) {
    return device_of(queue).properties().fp64
               ? matrix_product(queue, Type::f64, Arithmetic::plain, double_ceiling)
               : Maybe{};
  };
  return {
      {"gemm", "SGEMM",
       [](const Queue& queue) { return matrix_product(queue, Type::f32, Arithmetic::plain, float_ceiling); }},
      {"gemm", "SGEMM, tensor cores", on_tensor_cores},
      {"dgemm", "DGEMM", of_doubles},
      {"solve", "LU solve", linear_system},
      {"fft", "FFT 4096", fourier},
      {"assign", "Expression", expression},
      {"sum", "Sum", summation},
      {"scan", "Scan", running_sum},
      {"sort", "Sort", sorting},
      {"random", "Uniform numbers", random_numbers},
      {"filters", "Gauss 15x15", [](const Queue& queue) { return filter(queue, false); }},
      {"filters", "Median 5x5", [](const Queue& queue) { return filter(queue, true); }}};
}

}  // namespace kernwerk::command
