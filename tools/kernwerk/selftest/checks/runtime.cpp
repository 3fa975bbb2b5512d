#include <fmt/core.h>

#include <bit>
#include <numeric>

#include "checks.hpp"

namespace kernwerk::selftest {
namespace {

void transfers(const Trial& t) {
  // The larger goes through staging memory on a GPU.
  for (const std::size_t count : {4099U, 1'300'021U}) {
    const Reals values = tabulated(count, [](std::size_t i) { return static_cast<double>(i * 7 + 1); });
    const Buffer<int> first{t.context, count}, second{t.context, count + 3};
    t.queue.write(first, converted<int>(values));
    t.queue.copy(first, second.view(3, count));
    t.same(fmt::format("write, copy and read of {} ints", count), second.view(3, count), values);
  }

  Reals values = whole_noise(67 * 41, 1, 256);
  const auto bytes = t.upload<std::uint8_t>(values);
  const CopyOptions box{.box = Extent{13, 7}, .from = {.origin = {5, 3}, .row_pitch = 67}};
  t.same("a read of a box", reals_of(t.queue.read(bytes, box)),
         tabulated(13 * 7, [&](std::size_t i) { return values[(3 + i / 13) * 67 + 5 + i % 13]; }));

  t.queue.copy(bytes.view(0, 2000), bytes.view(1, 2000));
  std::copy_backward(&values[0], &values[2000], &values[2001]);
  t.same("a copy that overlaps", bytes, values);

  for (std::uint8_t& byte : t.queue.map(bytes.view(101, 999))) byte /= 2;
  for (std::size_t i = 101; i < 1100; ++i) values[i] = std::floor(values[i] / 2);
  t.same("a mapping", bytes, values);

  const PinnedBuffer<std::uint8_t> pinned{t.context, values.size()};
  t.queue.read_async(bytes, pinned).wait();
  t.same("a read into pinned memory", Reals(pinned.begin(), pinned.end()), values);
}

/// The elements on either side must stay zero.
template <std::size_t size>
void fill_with_bytes(const Trial& t) {
  using Element = std::array<std::uint8_t, size>;
  constexpr std::size_t count = 10'007;
  Element element{};
  std::iota(element.begin(), element.end(), 1);
  const Buffer<Element> buffer{t.context, count + 2};
  t.queue.fill(buffer.view(1, count), element);
  t.same(fmt::format("a fill of {}-byte elements", size), buffer.template as<std::uint8_t>(),
         tabulated((count + 2) * size, [](std::size_t i) {
           return i < size || i / size > count ? 0 : static_cast<double>(i % size + 1);
         }));
}

void fills(const Trial& t) {
  fill_with_bytes<1>(t);
  fill_with_bytes<4>(t);
  fill_with_bytes<12>(t);
  fill_with_bytes<16>(t);
}

void images(const Trial& t) {
  t.needs(t.has().images, "images");
  const char* source = R"(
    kernel void between(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
      const int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(to, at, read_imagef(from, sampler, convert_float2(at) + (float2)(1, 0.5f)));
    })";
  constexpr std::size_t width = 67, height = 35;
  const Reals values = whole_noise(width * height * 4, 1, 256);
  const Image from{t.context, {ChannelType::unorm8, 4}, {width, height}};
  const Image to{t.context, {ChannelType::float32, 4}, {width, height}};
  t.queue.write(from, converted<std::uint8_t>(values));
  t.same("an image written and read", reals_of(t.queue.read<std::uint8_t>(from)), values);

  t.queue.launch(Program::from_source(t.context, source).kernel("between"), Range{width, height}, from,
                 Sampler{Filter::linear, Address::edge}, to);
  const Reals means = tabulated(values.size(), [&](std::size_t i) {
    return (values[i] + values[i / 4 % width == width - 1 ? i : i + 4]) / 2 / 255;
  });
  // Texture units may interpolate in the precision of the pixels.
  t.near("samples between pixels", reals_of(t.queue.read<float>(to)), means, 1.0 / 255);
}

/// For a kernel that adds up each group's values in local memory, and counts the positive ones atomically.
void check_group_sums(const Trial& t, const Kernel& kernel, const std::string& note) {
  const std::size_t groups = 37, size = std::bit_floor(std::min<std::size_t>(kernel.max_group_size(), 128));
  const Reals values = noise(groups * size, 1, 10);
  const Buffer<float> sums{t.context, groups};
  const Buffer<int> positive{t.context, 1};
  t.queue.launch(kernel, Range{values.size()}.group(size), t.upload<float>(values), sums, positive);
  Reals expected(groups), count(1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    expected[i / size] += values[i];
    count[0] += values[i] > 0;
  }
  t.same("local memory and barriers" + note, sums, expected);
  t.same("atomic additions" + note, positive, count);
}

void opencl_c(const Trial& t) {
  const Program program = Program::from_source(t.context, R"(
    kernel void group_sums(global const float* values, global float* sums, global int* positive) {
      local float part[128];
      const size_t own = get_local_id(0);
      part[own] = values[get_global_id(0)];
      if (part[own] > 0) atomic_inc(positive);
      for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < step) part[own] += part[own + step];
      }
      if (own == 0) sums[get_group_id(0)] = part[0];
    }

    typedef struct { float3 offset; bool valid; } Shift;
    Shift shift_of(float4 v) { return (Shift){v.zyx * 2, v.w > 0}; }

    kernel void vectors(global const float4* from, global float* to, float scale) {
      const size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
      const Shift shift = shift_of(from[i]);
      const float3 moved = shift.valid ? shift.offset : (float3)(1);
      to[i] = dot(moved < 0 ? -moved : moved, (float3)(1, 2, 3)) * scale;
    })");
  check_group_sums(t, program.kernel("group_sums"), "");

  constexpr std::size_t width = 67, height = 13;
  const Reals values = noise(4 * width * height, 2);
  const Buffer<float> results{t.context, width * height};
  t.queue.launch(program.kernel("vectors"), Range{width, height},
                 t.upload<float>(values).as<std::array<float, 4>>(), results, 0.5F);
  const Reals expected = tabulated(width * height, [&](std::size_t i) {
    const double* v = &values[4 * i];
    return v[3] > 0 ? std::abs(v[2]) + 2 * std::abs(v[1]) + 3 * std::abs(v[0]) : 3;
  });
  t.near("vectors and structs", results, expected, roundings<float>(8));
}

void cuda_cpp(const Trial& t) {
  const char* source = R"(
    template <class T>
    __global__ void group_sums(const T* values, T* sums, int* positive) {
      __shared__ T part[128];
      const unsigned own = threadIdx.x;
      part[own] = values[blockIdx.x * blockDim.x + own];
      if (part[own] > 0) atomicAdd(positive, 1);
      for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
        __syncthreads();
        if (own < step) part[own] += part[own + step];
      }
      if (own == 0) sums[blockIdx.x] = part[0];
    }

    __global__ void tell_clang(int* version) {
    #ifdef __clang_major__
      version[0] = __clang_major__, version[1] = __clang_minor__, version[2] = __clang_patchlevel__;
    #endif
    })";
  const Program program = Program::from_source(t.context, source, {.language = Language::cuda});
  const Buffer<int> version{t.context, 3};
  t.queue.launch(program.kernel("tell_clang"), Range{1}.group(1), version);
  const std::vector<int> clang = t.queue.read(version);
  check_group_sums(t, program.kernel("group_sums<float>"),
                   clang[0] == 0 ? "" : fmt::format(", by Clang {}.{}.{}", clang[0], clang[1], clang[2]));
}

void queues(const Trial& t) {
  const char* source = R"(
    kernel void advance(global int* x, int add) { x[get_global_id(0)] = 2 * x[get_global_id(0)] + add; })";
  const Kernel advance = Program::from_source(t.context, source).kernel("advance");
  const Range range{10'007};
  const Buffer<int> x{t.context, 10'007};
  const Queue unordered{t.context, {.out_of_order = true}};
  Event last = t.queue.fill(x, 1);
  for (const int add : {1, 2, 3}) last = unordered.launch(advance, range, LaunchOptions{{last}}, x, add);
  t.same("events between queues", reals_of(t.queue.read(x, {.after = {last}})), Reals(x.size(), 19));

  const Recording recording = t.queue.record([&](Queue& queue) { queue.launch(advance, range, x, 5); });
  t.queue.replay(recording);
  t.queue.replay(recording);
  t.same("a recording replayed", x, Reals(x.size(), 91));
}

}  // namespace

Checks runtime_checks() {
  return {{"runtime.transfers", transfers}, {"runtime.fills", fills},       {"runtime.images", images},
          {"runtime.opencl-c", opencl_c},   {"runtime.cuda-cpp", cuda_cpp}, {"runtime.queues", queues}};
}

}  // namespace kernwerk::selftest
