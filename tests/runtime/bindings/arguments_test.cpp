#include <gmock/gmock.h>

#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

using testing::ElementsAre;

constexpr std::string_view mixing_source = R"(
typedef struct { int times; float plus; } Step;
kernel __attribute__((reqd_work_group_size(2, 1, 1)))
void mixed(global float* out, constant float2* in, local int* scratch, Step step, int3 v, short n,
           global const void* maybe) {
  const size_t i = get_global_id(0);
  scratch[i] = v.z + n + (maybe != 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = in[i].y * step.times + step.plus + scratch[1 - i];
})";

struct Step {
  int times;
  float plus;
};

class ArgumentLists : public DeviceTest {
 protected:
  /// With these, the kernel writes 2 * {2, 4} + 0.5 + 30 + 7.
  std::vector<Argument> typed_arguments(const Buffer<float>& out) const {
    return {out,
            Buffer<float>{context(), std::vector{1.F, 2.F, 3.F, 4.F}},
            Local<int>{2},
            Step{2, 0.5F},
            std::array{10, 20, 30, 0},
            7.0,
            nullptr};
  }
};

TEST_P(ArgumentLists, TheSignatureDescribesEachParameter) {
  using Kind = KernelParameter::Kind;
  using Space = KernelParameter::AddressSpace;
  const Signature signature = build(mixing_source).signature();
  EXPECT_EQ(signature.name, "mixed");
  EXPECT_THAT(signature.required_group.value(), ElementsAre(2, 1, 1));
  using Row = std::tuple<std::string, Kind, Space, bool, std::optional<DType>, std::size_t, std::size_t>;
  std::vector<Row> rows;
  for (const KernelParameter& p : signature.parameters)
    rows.emplace_back(p.name, p.kind, p.address_space, p.read_only, p.dtype, p.width, p.size);
  const std::vector<Row> expected{{"out", Kind::pointer, Space::global, false, DType::float32, 1, 4},
                                  {"in", Kind::pointer, Space::constant, true, DType::float32, 2, 8},
                                  {"scratch", Kind::pointer, Space::local, false, DType::int32, 1, 4},
                                  {"step", Kind::value, Space::none, false, std::nullopt, 0, 8},
                                  {"v", Kind::value, Space::none, false, DType::int32, 3, 16},
                                  {"n", Kind::value, Space::none, false, DType::int16, 1, 2},
                                  {"maybe", Kind::pointer, Space::global, true, std::nullopt, 0, 0}};
  EXPECT_EQ(rows, expected);
}

TEST_P(ArgumentLists, TypedAndRawArgumentsOutliveWhatTheyWereMadeFrom) {
  const Kernel kernel = build(mixing_source);
  const Buffer<float> out{context(), 2};
  std::vector<Argument> arguments = typed_arguments(out);
  queue().launch_with(kernel, Range{2}, arguments);
  EXPECT_THAT(queue().read(out), ElementsAre(41.5, 45.5));

  {
    const Step step{3, 1};
    const std::array v{0, 0, 100, 0};
    const std::int64_t n = -4;
    const Buffer<float> in{context(), std::vector{0.F, 0.F, 5.F, 0.F, 6.F}};
    arguments = {Array{out}.reshaped({1, 2}),
                 Argument::raw_buffer(in.view(1, 4).as<std::byte>()),  // Not aligned for float2.
                 Argument::local(DType::int32, 2),
                 Argument::raw_value(std::as_bytes(std::span{&step, 1})),
                 Argument::value(DType::int32, v.data(), 4),
                 Argument::value(DType::int64, &n),
                 Array{context(), DType::complex64, {1}}};
  }
  queue().launch_with(kernel, Range{2}, arguments);
  EXPECT_THAT(queue().read(out), ElementsAre(113, 116));

  const short n = 6;
  queue().launch(kernel, Range{2}, Array{out}, arguments[1], Argument::raw_local(8), arguments[3],
                 arguments[4], Argument::raw_value(std::as_bytes(std::span{&n, 1})), Argument{});
  EXPECT_THAT(queue().read(out), ElementsAre(122, 125));
}

TEST_P(ArgumentLists, AreCheckedAsOtherArgumentsAre) {
  const Kernel kernel = build(mixing_source);
  const Buffer<float> out{context(), 4};
  const auto refuses = [&](std::size_t index, const Argument& wrong, const std::vector<std::string>& words) {
    std::vector<Argument> arguments = typed_arguments(out);
    arguments.resize(std::max(arguments.size(), index + 1));
    arguments[index] = wrong;
    return fails_with(ErrorKind::invalid_argument, words,
                      [&] { queue().launch_with(kernel, Range{2}, arguments); });
  };
  const std::array<std::byte, 12> twelve{};
  EXPECT_TRUE(refuses(0, Array{out}.slice(0, {.step = 2}), {"parameter 1", "not contiguous", "assign"}));
  EXPECT_TRUE(refuses(0, Array{out}.as(DType::int32), {"parameter 1", "a buffer of int"}));
  EXPECT_TRUE(refuses(0, Argument::raw_value(twelve), {"parameter 1", "a value of 12 bytes"}));
  EXPECT_TRUE(refuses(2, Argument::local(DType::float64, 2), {"scratch", "local memory of double"}));
  EXPECT_TRUE(refuses(3, Argument::raw_value(twelve), {"step", "12 bytes", "has 8"}));
  EXPECT_TRUE(refuses(5, 2.5, {"2.5 is not a whole number"}));
  EXPECT_TRUE(refuses(5, 40000, {"out of the range of short"}));
  EXPECT_TRUE(refuses(5, Argument::raw_buffer(out.as<std::byte>()), {"got a buffer"}));
  EXPECT_TRUE(refuses(7, 1, {"takes 7 arguments, but got 8"}));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"no bytes"}, [] { Argument::raw_value({}); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::invalid_argument, {"null"}, [] { Argument::value(DType::int8, nullptr); }));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"not 0"},
                         [&] { Argument::value(DType::int8, twelve.data(), 0); }));
}

TEST_P(ArgumentLists, TakeImagesButNoLinearSamplerForIntegers) {
  if (!device().properties().images) GTEST_SKIP() << "the device has no images";
  const Kernel pick = build(R"(kernel void pick(read_only image2d_t in, sampler_t how, global int* out) {
    *out = read_imagei(in, how, (float2)(1.5f, 0.5f)).x;
  })");
  const std::vector<KernelParameter> parameters = pick.signature().parameters;
  EXPECT_TRUE(parameters[0].image_type == KernelParameter::ImageType::d2 && parameters[0].read_only);
  EXPECT_EQ(parameters[1].kind, KernelParameter::Kind::sampler);

  const Image image{context(), {ChannelType::int32}, {2, 1}};
  queue().write(image, std::vector{8, 9});
  const Buffer<int> out{context(), 1};
  queue().launch_with(pick, Range{1}, std::vector<Argument>{image, Sampler{}, out});
  EXPECT_THAT(queue().read(out), ElementsAre(9));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"how", "cannot be filtered"},
                         [&] { queue().launch(pick, Range{1}, image, Sampler{Filter::linear}, out); }));
}

KERNWERK_ON_EVERY_DEVICE(ArgumentLists);

}  // namespace
}  // namespace kernwerk::test
