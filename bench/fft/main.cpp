// bench_fft [SHAPE...]: complex float transforms, out of place, beside the peers that the device has.
// A shape is lengths joined by x, as in 4096x4096; with c before a length it is a circular convolution.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>
#include <sstream>

#include "algo/fft/roots.hpp"
#include "peers.hpp"
#include "runtime/library.hpp"
#include "support/fail.hpp"

namespace kernwerk::fft_bench {

Contender on_device(std::string name, const Job& job, const Points& out, std::function<void()> start) {
  return {std::move(name), {std::move(start), [job] { job.queue.finish(); }}, [job, out] {
            return job.queue.read(out.view(0, std::min(out.size(), compared)));
          }};
}

namespace {

using Values = std::vector<std::complex<float>>;

Values random_values(std::size_t count) {
  std::minstd_rand engine{static_cast<unsigned>(count)};
  const auto next = [&] { return static_cast<float>(engine()) * 0x1p-30F - 1; };
  Values values(count);
  for (auto& value : values) value = {next(), next()};
  return values;
}

Values scaled_spectrum(const Values& taps) {
  Values spectrum;
  for (const fft_parts::Exact& value : fft_parts::host_transform({taps.begin(), taps.end()})) {
    spectrum.emplace_back(value / static_cast<long double>(taps.size()));
  }
  return spectrum;
}

Contender own(const Job& job, const Context& context, const Values& taps, const Points& out) {
  if (taps.empty()) {
    const Fft<float> fft{context, {job.shape.begin(), job.shape.end()}, {.batch = job.batch}};
    return on_device("kernwerk", job, out, [=] { fft.forward(job.queue, job.in, out); });
  }
  const Convolution<std::complex<float>> filter{
      context, taps, taps.size(), {.batch = job.batch, .mode = ConvolutionMode::circular}};
  return on_device("kernwerk", job, out, [=] { filter.apply(job.queue, job.in, out); });
}

std::vector<Contender> peers([[maybe_unused]] const Job& job) {
  [[maybe_unused]] const Device& device = job.queue.context().device();
  std::vector<Contender> found;
#ifdef WITH_CUFFT
  if (device.backend() == Backend::cuda) found.push_back(cufft(job));
#endif
#ifdef WITH_FFTW
  if (device.kind() == DeviceKind::cpu && job.response.empty()) found.push_back(fftw(job));
#endif
#ifdef WITH_VKFFT
  if (device.backend() == Backend::opencl && job.response.empty()) found.push_back(vkfft(job));
#endif
  return found;
}

double difference(const Values& a, const Values& b) {
  double error = 0, size = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    error += std::norm(a[i] - b[i]);
    size += std::norm(b[i]);
  }
  return std::sqrt(error / size);
}

double milliseconds(const std::function<void()>& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count();
}

bool measure(const Queue& queue, const Points& data, const std::string& name) {
  const Context& context = queue.context();
  const bool convolve = name.starts_with('c');
  Job job{queue};
  std::istringstream lengths{name.substr(convolve ? 1 : 0)};
  for (std::string length; std::getline(lengths, length, 'x');) job.shape.push_back(std::stoi(length));
  const auto points = std::accumulate(job.shape.begin(), job.shape.end(), std::size_t{1}, std::multiplies{});
  if (points == 0 || points > data.size()) {
    fail(ErrorKind::invalid_argument, "{}: a shape has 1 to {} points here", name, data.size());
  }
  job.batch = static_cast<int>(data.size() / points);
  job.in = data.view(0, data.size() / points * points);
  const Values taps = convolve ? random_values(points) : Values{};
  if (convolve) job.response = {context, scaled_spectrum(taps)};

  // A new context has none of the kernels in memory, so it takes them from the cache on disk.
  const Points out{context, job.in.size()};
  const std::size_t compiled = compile_count();
  std::vector<Contender> all;
  const double first_plan = milliseconds([&] { all.push_back(own(job, context, taps, out)); });
  const Context fresh{context.device()};
  const double cached_plan = milliseconds([&] { own(job, fresh, taps, out); });
  fmt::print("{:>12}  plan {:4.0f} ms ({}), again {:5.1f} ms", name, first_plan,
             compile_count() > compiled ? "built" : "found", cached_plan);

  for (const Contender& peer : peers(job)) all.push_back(peer);
  std::vector<Timed> timed(all.size());
  std::ranges::transform(all, timed.begin(), &Contender::timed);
  const std::vector<double> seconds = median_seconds(timed, 7);
  fmt::print("  kernwerk {:7.3f} ms", seconds[0] * 1e3);
  bool agree = true;
  for (std::size_t i = 1; i < all.size(); ++i) {
    const double error = difference(all[0].first_results(), all[i].first_results());
    agree &= error < 1e-5;
    fmt::print("  {} {:7.3f} ms: {:.2f}x, differs by {:.1e}", all[i].name, seconds[i] * 1e3,
               seconds[i] / seconds[0], error);
  }
  fmt::print("{}\n", agree ? "" : "  WRONG");
  return agree;
}

bool measure_all(std::vector<std::string> names) {
  const Queue queue{Context{default_device()}};
  const Device& device = queue.context().device();
  const bool cpu = device.kind() == DeviceKind::cpu;
  if (names.empty() && cpu) names = {"1024", "4096"};
  if (names.empty())
    names = {"256", "1000", "4096", "65536", "1048576", "4096x4096", "256x256x256", "1009", "c4096"};
  const Points data{queue.context(), random_values(std::size_t{1} << (cpu ? 22 : 26))};
  fmt::print("{}, {} points in all\n", device.name(), data.size());
  bool agree = true;
  for (const std::string& name : names) {
    agree &= measure(queue, data, name);
    std::fflush(stdout);
  }
  return agree;
}

}  // namespace
}  // namespace kernwerk::fft_bench

int main(int count, char** arguments) {
  try {
    return kernwerk::fft_bench::measure_all({arguments + 1, arguments + count}) ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench_fft: {}\n", error.what());
    return 1;
  }
}
