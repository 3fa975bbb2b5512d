// Times kernels.cu against kernels.cl on an OpenCL device. Arguments choose kernels by name, or "build".

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include <kernwerk/kernwerk.hpp>

#include "measure/timing.hpp"

namespace kernwerk::bench {

const std::map<std::string_view, std::string_view>& embedded_files();

namespace {

struct Workload {
  std::string kernel;
  std::string peer;
  Range range;
  int n;
  std::size_t floats;  ///< In each buffer.
};

Program build(const Context& context, Language language) {
  const std::string_view text = embedded_files().at(language == Language::cuda ? "kernels.cu" : "kernels.cl");
  return Program::from_source(context, text, {.language = language});
}

/// A kernel of 100 lines that no cache has seen.
std::string unseen_kernel(Language language) {
  std::string text = language == Language::cuda
                         ? "__global__ void k(float* out, const float* in, int n) {\n"
                           "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                         : "kernel void k(global float* out, global const float* in, int n) {\n"
                           "  const int i = get_global_id(0);\n";
  text += fmt::format("  float x = {}.f;\n", std::random_device{}() >> 8);
  for (int stage = 1; stage <= 12; ++stage) {
    text += fmt::format(R"(  {{
    float sum = 0;
    for (int j = 0; j < n; ++j) {{
      const float distance = in[j * {0} + i] - x;
      if (distance > 0) sum += distance * distance;
    }}
    out[{0} * n + i] = x += sqrt(sum + {0});
  }}
)",
                        stage);
  }
  return text + "}\n";
}

Buffer<float> random_buffer(const Context& context, std::size_t count) {
  static std::mt19937 random{1};
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>{}(random);
  return {context, values};
}

bool agree(const std::vector<float>& ours, const std::vector<float>& theirs) {
  const float largest = std::ranges::max(theirs);
  return largest > 0 && std::ranges::equal(ours, theirs, [&](float a, float b) {
           return std::abs(a - b) <= 1e-5 * largest;
         });
}

bool compare(const Queue& queue, const Kernel& kernel, const Kernel& peer, const Workload& work) {
  const Context& context = queue.context();
  const Buffer<float> a = random_buffer(context, work.floats), b = random_buffer(context, work.floats);
  const Buffer<float> ours{context, work.floats}, theirs{context, work.floats};
  const auto finish = [&] { queue.finish(); };
  const std::vector<double> seconds =
      median_seconds({{[&] { queue.launch(kernel, work.range, ours, a, b, work.n); }, finish},
                      {[&] { queue.launch(peer, work.range, theirs, a, b, work.n); }, finish}},
                     9, 0.02);
  const bool same = agree(queue.read(ours), queue.read(theirs));
  fmt::print("{:<16}{:12.3f}{:12.3f}{:7.2f}x{}\n", work.kernel, seconds[0] * 1e3, seconds[1] * 1e3,
             seconds[1] / seconds[0], same ? "" : "  RESULTS DIFFER");
  return same;
}

/// With a first launch, until which a driver may put off its work.
void compare_first_builds(const Queue& queue) {
  const Buffer<float> in = random_buffer(queue.context(), 1024), out{queue.context(), 1024};
  const auto first_build = [&](Language language) {
    return Timed{[&, language] {
      const Program program =
          Program::from_source(queue.context(), unseen_kernel(language), {.language = language});
      queue.launch(program.kernel("k"), Range{64}.group(64), out, in, 64).wait();
    }};
  };
  const std::vector<double> seconds =
      median_seconds({first_build(Language::cuda), first_build(Language::opencl_c)}, 3, 0);
  fmt::print("{:<16}{:12.0f}{:12.0f}{:+7.2f} s\n", "first build", seconds[0] * 1e3, seconds[1] * 1e3,
             seconds[0] - seconds[1]);
}

int run(const std::vector<std::string>& names) {
  const Device chosen = default_device();
  const Context context{chosen.backend() == Backend::opencl ? chosen : find_device("opencl")};
  const Queue queue{context};
  const Program cuda = build(context, Language::cuda), opencl = build(context, Language::opencl_c);
  constexpr int length = 1 << 21, side = 1024, bodies = 2048, order = 256;
  const Range line = Range{length}.group(256);
  const std::vector<Workload> workloads{
      {"saxpy", "saxpy", line, length, length},
      {"stencil", "stencil", Range{side, side}.group(32, 8), side, side * side},
      {"nbody", "nbody", Range{bodies}.group(256), bodies, 4 * bodies},
      {"product", "product", Range{order, order}.group(16, 16), order, order * order},
      {"reduction", "reduction", line, length, length},
      {"early_return", "reduction", line, length, length},
      {"shuffles", "reduction", line, length, length}};
  const auto is_wanted = [&](const std::string& name) {
    return names.empty() || std::ranges::count(names, name) > 0;
  };

  fmt::print("{}\n{:<16}{:>12}{:>12}{:>8}\n", context.device().name(), "", "CUDA C++ ms", "OpenCL C ms",
             "speed");
  bool all_agree = true;
  for (const Workload& work : workloads) {
    if (is_wanted(work.kernel))
      all_agree &= compare(queue, cuda.kernel(work.kernel), opencl.kernel(work.peer), work);
  }
  if (is_wanted("build")) compare_first_builds(queue);
  return all_agree ? 0 : 1;
}

}  // namespace
}  // namespace kernwerk::bench

int main(int argc, char** argv) try {
  return kernwerk::bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
