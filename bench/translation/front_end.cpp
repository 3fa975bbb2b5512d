// Times the translation of OpenCL C to CUDA C++, and a first build against an empty one. It needs no GPU.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>

#include "backend/cuda/nvrtc.hpp"
#include "lang/translate.hpp"
#include "support/fail.hpp"

namespace kernwerk::bench {
namespace {

using backend::cuda::Nvrtc;

constexpr int any_driver = 20000;  // A CUDA version new enough for whichever NVRTC is installed.

/// Ten lines of everyday code, with numbers that no cache has seen.
std::string paragraph() {
  static std::mt19937 random{std::random_device{}()};
  return fmt::format(
      "  for (int k = 0; k < count; ++k) {{\n"
      "    float4 other = in[(i + k * {}) % count];\n"
      "    float3 apart = other.xyz - sum.zyx;\n"
      "    float weight = native_exp(-dot(apart, apart) / {}.0f);\n"
      "    if (weight > 0.5f && (k & 1)) continue;\n"
      "    sum = mad(other, (float4)(weight), sum);\n"
      "  }}\n"
      "  tile[get_local_id(0)] = clamp(sum, -1.0f, 1.0f);\n"
      "  barrier(CLK_LOCAL_MEM_FENCE);\n"
      "  sum += convert_float4(convert_int4_sat(tile[{}] * 255.0f) >> 2);\n",
      random() % 1000, 1 + random() % 1000, random() % 64);
}

/// Kernels of a hundred lines each.
lang::Source program(std::size_t lines) {
  std::string text;
  for (std::size_t kernel = 0; kernel < lines / 100; ++kernel) {
    text += fmt::format(
        "__kernel void smooth_{}(\n    __global float4* out,\n    __global const float4* in,\n", kernel);
    text +=
        "    int count) {\n  __local float4 tile[64];\n  size_t i = get_global_id(0);\n  float4 sum = "
        "in[i];\n";
    for (int i = 0; i < 9; ++i) text += paragraph();
    text += "  out[i] = sum;\n}\n\n";
  }
  return {text, "smooth.cl"};
}

template <class Step>
double milliseconds(const Step& step) {
  const auto start = std::chrono::steady_clock::now();
  step();
  return std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - start}.count();
}

void time_translation() {
  fmt::print("{:>8}{:>12}{:>20}\n", "lines", "ms", "ms per 1,000 lines");
  for (const std::size_t lines : {1000u, 10'000u, 100'000u}) {
    const lang::Source source = program(lines);
    double best = INFINITY;
    for (int round = 0; round < 3; ++round) {
      const double time = milliseconds([&] {
        if (lang::to_cuda(source, false).kernels.size() != lines / 100)
          fail(ErrorKind::build, "kernels are missing");
      });
      if (round == 0 && lines == 1000) fmt::print("{:8}{:12.2f}{:>20}\n", lines, time, "(first call)");
      best = std::min(best, time);
    }
    fmt::print("{:8}{:12.2f}{:20.2f}\n", lines, best, best * 1000 / static_cast<double>(lines));
  }
}

void time_first_build() {
  const Nvrtc& nvrtc = Nvrtc::load(any_driver);
  const auto compile = [&](const std::string& text, std::vector<std::string> options) {
    options.insert(options.end(), {"--gpu-architecture=" + nvrtc.target(90), "-std=c++20", "-lineinfo"});
    if (nvrtc.compile({text, "smooth.cu", options}).code.empty())
      fail(ErrorKind::build, "NVRTC gave no code");
  };
  double empty = INFINITY, full = INFINITY;
  for (int round = 0; round < 5; ++round) {
    const std::string nothing = fmt::format("__global__ void nothing_{}() {{}}", std::random_device{}());
    empty = std::min(empty, milliseconds([&] { compile(nothing, {}); }));
    const lang::Source source = program(100);
    full = std::min(full, milliseconds([&] {
                      const lang::Translation translation = lang::to_cuda(source, false);
                      compile(translation.text, translation.compiler_flags);
                    }));
  }
  fmt::print(
      "To a cubin with NVRTC {}: an empty kernel {:.0f} ms, 100 lines of OpenCL C {:.0f} ms, {:.1f}x\n",
      nvrtc.version(), empty, full, full / empty);
}

}  // namespace
}  // namespace kernwerk::bench

int main() try {
  kernwerk::bench::time_translation();
  kernwerk::bench::time_first_build();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
