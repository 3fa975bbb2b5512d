#include <cuda_runtime_api.h>
#include <fmt/core.h>
#include <npp.h>

#include <kernwerk/native.hpp>

#include "cases.hpp"
#include "support/shared_library.hpp"

// Finds the function once, and calls it in the queue's stream.
#define NPP(part, function)                                                                           \
  [=, call = library(part).required<decltype(function##_Ctx)>(#function "_Ctx")](auto... arguments) { \
    check(call(arguments..., stream));                                                                \
  }

namespace kernwerk::imaging {
namespace {

void check(int status) {
  if (status < 0) fail(ErrorKind::driver, "NPP failed with status {}", status);
}

SharedLibrary library(std::string_view part) {
  return {{fmt::format("libnppi{}.so.{}", part, NPP_VER_MAJOR)}, "Put NPP's libraries on LD_LIBRARY_PATH."};
}

NppStreamContext stream_of(const Queue& queue) {
  cudaDeviceProp device{};
  if (cudaGetDeviceProperties(&device, 0) != cudaSuccess)
    fail(ErrorKind::driver, "CUDA's runtime has no device");
  return {native::cuda_stream(queue),
          0,
          device.multiProcessorCount,
          device.maxThreadsPerMultiProcessor,
          device.maxThreadsPerBlock,
          device.sharedMemPerBlock,
          device.major,
          device.minor,
          cudaStreamNonBlocking};
}

}  // namespace

std::vector<Contender> npp(const Case& job, const Queue& queue, const Buffer<std::uint8_t>& from, int side) {
  if (job.volume) return {};
  const NppStreamContext stream = stream_of(queue);
  const Buffer<std::uint8_t> to{queue.context(), from.size()};
  std::uint8_t *in_bytes = native::cuda_pointer(from), *out_bytes = native::cuda_pointer(to);
  float *in = native::cuda_pointer(from.as<float>()), *out = native::cuda_pointer(to.as<float>());
  const int step = side * job.channels * (job.bytes ? 1 : 4), taps = job.taps, half = taps / 2;
  const NppiSize size{side, side}, window{taps, taps};
  const NppiPoint origin{0, 0}, anchor{half, half};
  constexpr NppiBorderType border = NPP_BORDER_REPLICATE;

  std::vector<Contender> ways;
  std::vector<Buffer<float>> kept;
  const auto on_device = [&](const std::vector<float>& values) {
    return native::cuda_pointer(kept.emplace_back(queue.context(), values));
  };
  const auto add = [&](const std::string& name, bool same_definition, auto call, auto... arguments) {
    const auto start = [=, kept = kept, to = to] { call(arguments...); };
    ways.push_back({"NPP " + name, {start, [=] { queue.finish(); }}, [=] {
                      start();
                      return queue.read(to.view(0, 128 * step));
                    }});
    if (!same_definition) ways.back().result = nullptr;
  };
  // Most of NPP's calls start alike.
  const auto add_bordered = [&]<class T>(const std::string& name, bool same, auto call, T* a, T* b,
                                         auto... rest) {
    add(name, same, call, a, step, size, origin, b, step, size, rest..., border);
  };

  if (job.kind == Kind::gaussian) {
    const std::vector<double> bell = reference::bell(job.sigma(), half);
    const float* weights = on_device({bell.begin(), bell.end()});
    const NppiMaskSize mask = taps == 15 ? NPP_MASK_SIZE_15_X_15 : NPP_MASK_SIZE_5_X_5;
    const auto both = [&](auto given, auto fixed, auto* a, auto* b) {
      add_bordered("GaussAdvancedBorder", true, given, a, b, taps, weights);
      if (taps == 15 || taps == 5) add_bordered("GaussBorder, with its own sigma", false, fixed, a, b, mask);
    };
    if (!job.bytes) {
      both(NPP("f", nppiFilterGaussAdvancedBorder_32f_C1R), NPP("f", nppiFilterGaussBorder_32f_C1R), in, out);
    } else if (job.channels == 1) {
      both(NPP("f", nppiFilterGaussAdvancedBorder_8u_C1R), NPP("f", nppiFilterGaussBorder_8u_C1R), in_bytes,
           out_bytes);
    } else {
      both(NPP("f", nppiFilterGaussAdvancedBorder_8u_C3R), NPP("f", nppiFilterGaussBorder_8u_C3R), in_bytes,
           out_bytes);
    }
  } else if (job.kind == Kind::median) {
    const NppiSize inner{side - 2 * half, side - 2 * half};
    const int corner = half * side + half;
    const auto median = [&](auto measure, auto call, auto* a, auto* b) {
      Npp32u bytes = 0;
      measure(inner, window, &bytes);
      auto* scratch = reinterpret_cast<Npp8u*>(on_device(std::vector<float>(bytes / 4 + 1)));
      add("Median, without the border", false, call, a + corner, step, b + corner, step, inner, window,
          anchor, scratch);
    };
    if (job.bytes) {
      median(NPP("f", nppiFilterMedianGetBufferSize_8u_C1R), NPP("f", nppiFilterMedian_8u_C1R), in_bytes,
             out_bytes);
    } else {
      median(NPP("f", nppiFilterMedianGetBufferSize_32f_C1R), NPP("f", nppiFilterMedian_32f_C1R), in, out);
    }
  } else if (job.kind == Kind::sobel) {
    add_bordered("SobelVertBorder", true, NPP("f", nppiFilterSobelVertBorder_32f_C1R), in, out);
  } else if (job.kind == Kind::convolution) {
    add_bordered("FilterBorder", true, NPP("f", nppiFilterBorder_32f_C1R), in, out, on_device(job.weights()),
                 window, anchor);
  } else if (job.kind == Kind::erosion) {
    add_bordered("MinBorder", true, NPP("f", nppiFilterMinBorder_32f_C1R), in, out, window, anchor);
  } else if (job.kind == Kind::resize) {
    const int small = side * 3 / 4;
    add("Resize", false, NPP("g", nppiResize_32f_C1R), in, step, size, NppiRect{0, 0, side, side}, out,
        small * 4, NppiSize{small, small}, NppiRect{0, 0, small, small}, NPPI_INTER_LINEAR);
  } else if (job.kind == Kind::warp) {
    const auto& m = small_turn;
    static const double rows[2][3]{{m[0], m[1], m[2]}, {m[3], m[4], m[5]}};
    add("WarpAffineBack, without the border", false, NPP("g", nppiWarpAffineBack_32f_C1R), in, size, step,
        NppiRect{0, 0, side, side}, out, step, NppiRect{0, 0, side, side}, &rows[0], NPPI_INTER_LINEAR);
  }
  return ways;
}

}  // namespace kernwerk::imaging
