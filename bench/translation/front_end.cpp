// Times the translation of OpenCL C to CUDA C++, and a first build against an empty one. It needs no GPU.
// Arguments name more files to build.

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "backend/cuda/nvrtc.hpp"
#include "lang/translate.hpp"
#include "measure/timing.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk::bench {
namespace {

using backend::cuda::Nvrtc;

constexpr int any_driver = 20000;  // A CUDA version new enough for whichever NVRTC is installed.

/// Ten lines of everyday code.
std::string paragraph() {
  static std::mt19937 random{1};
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
  return {text, "nine loops"};
}

void time_translation() {
  for (const std::size_t lines : {1000u, 10'000u, 100'000u}) {
    const lang::Source source = program(lines);
    const auto translate = [&] {
      if (lang::to_cuda(source, false).kernels.size() != lines / 100)
        fail(ErrorKind::build, "kernels are missing");
    };
    const double milliseconds = 1e3 * median_seconds({{translate}}, 3)[0];
    fmt::print("Translating {:6} lines: {:7.1f} ms, {:.1f} ms per 1,000\n", lines, milliseconds,
               milliseconds * 1000 / static_cast<double>(lines));
  }
}

void compile(const std::string& text, std::vector<std::string> options) {
  const Nvrtc& nvrtc = Nvrtc::load(any_driver, 90);
  options.insert(options.end(), {"--gpu-architecture=" + nvrtc.target(90), "-std=c++20", "-lineinfo"});
  // Where there is a driver, NVRTC keeps a cache of its own.
  const std::string unique =
      fmt::format("{}\n__device__ int unique = {};\n", text, std::random_device{}() / 2);
  if (nvrtc.compile({unique, "timed.cu", options}).code.empty()) fail(ErrorKind::build, "NVRTC gave no code");
}

void time_first_build(const lang::Source& source) {
  const auto build = [&] {
    const lang::Translation translation = lang::to_cuda(source, false);
    compile(translation.text, translation.compiler_flags);
  };
  const auto seconds = median_seconds({{build}, {[] { compile("__global__ void nothing() {}", {}); }}}, 3);
  fmt::print("{}, {} lines, to a cubin: {:.0f} ms, {:.1f}x an empty NVRTC build's {:.0f} ms\n",
             source.file_name, std::ranges::count(source.text, '\n'), seconds[0] * 1e3,
             seconds[0] / seconds[1], seconds[1] * 1e3);
}

}  // namespace
}  // namespace kernwerk::bench

int main(int argc, char** argv) try {
  kernwerk::bench::time_translation();
  kernwerk::bench::time_first_build(kernwerk::bench::program(100));
  for (int i = 1; i < argc; ++i) kernwerk::bench::time_first_build({kernwerk::read_file(argv[i]), argv[i]});
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
