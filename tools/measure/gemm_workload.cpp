#include "measure/gemm_workload.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "measure/timing.hpp"
#include "support/fail.hpp"

namespace kernwerk::gemm_parts {
namespace {

using Vector = std::vector<std::complex<double>>;

constexpr std::array elements{detail::element_type<float>,
                              detail::element_type<double>,
                              detail::element_type<std::complex<float>>,
                              detail::element_type<std::complex<double>>,
                              detail::element_type<Half>,
                              detail::element_type<BFloat16>};

const detail::ElementType& element_of(Type type) { return elements[static_cast<std::size_t>(type)]; }
Type result_of(Type type) { return is_half(type) ? Type::f32 : type; }

// binary16 has the bits of a float that is 2^112 times smaller, but for 13 at the end and 3 of the exponent.
constexpr float half_shift = 0x1p112f;

void store_real(Type type, double value, std::byte* to) {
  const auto narrow = static_cast<float>(value);
  const auto bits = std::bit_cast<std::uint32_t>(type == Type::f16 ? narrow / half_shift : narrow);
  const auto half =
      static_cast<std::uint16_t>(type == Type::f16 ? (bits >> 16 & 0x8000) | bits >> 13 : bits >> 16);
  if (is_half(type)) {
    std::memcpy(to, &half, sizeof half);
  } else if (is_double(type)) {
    std::memcpy(to, &value, sizeof value);
  } else {
    std::memcpy(to, &narrow, sizeof narrow);
  }
}

template <class T>
T value_of(T number) {
  return number;
}
float value_of(BFloat16 number) { return std::bit_cast<float>(std::uint32_t{number.bits} << 16); }
float value_of(Half number) {
  return std::bit_cast<float>((number.bits & 0x8000u) << 16 | (number.bits & 0x7fffu) << 13) * half_shift;
}

/// Repeats a prime number of values: drawing them all would take longer than the product.
std::vector<std::byte> random_elements(Type type, std::size_t count, std::size_t period) {
  const detail::ElementType& element = element_of(type);
  std::vector<std::byte> bytes(count * element.size);
  const std::size_t drawn = std::min(count, period) * element.size;
  std::mt19937_64 engine{period};
  std::normal_distribution<double> normal;
  for (std::size_t at = 0; at < drawn; at += element.size / element.lanes)
    store_real(type, normal(engine), &bytes[at]);
  for (std::size_t at = drawn; at < bytes.size(); at += drawn) {
    std::memcpy(&bytes[at], bytes.data(), std::min(drawn, bytes.size() - at));
  }
  return bytes;
}

template <class T>
Vector times(const std::vector<std::byte>& bytes, Layout layout, const Vector& x) {
  using Wide = std::conditional_t<detail::element_type<T>.lanes == 2, std::complex<double>, double>;
  const auto* next = reinterpret_cast<const T*>(bytes.data());
  Vector y(bytes.size() / sizeof(T) / x.size());
  if (layout == Layout::row_major) {
    for (auto& result : y) {
      std::complex<double> sum;
      for (const auto& factor : x) sum += Wide(value_of(*next++)) * factor;
      result = sum;
    }
  } else {
    for (const auto factor : x) {
      for (auto& sum : y) sum += Wide(value_of(*next++)) * factor;
    }
  }
  return y;
}

Vector times(Type type, const std::vector<std::byte>& bytes, Layout layout, const Vector& x) {
  constexpr std::array by_type{
      &times<float>, &times<double>,  &times<std::complex<float>>, &times<std::complex<double>>,
      &times<Half>,  &times<BFloat16>};
  return by_type[static_cast<std::size_t>(type)](bytes, layout, x);
}

MatrixView matrix_on(const Context& context, Type type, std::size_t rows, std::size_t columns, Layout layout,
                     const std::byte* values) {
  return MatrixView::of(
      detail::allocate(context, detail::MemoryKind::device, element_of(type), rows * columns, false, values),
      rows, columns, {layout});
}

Buffer<std::byte> bytes_of(const MatrixView& matrix) {
  return Buffer<std::byte>{matrix.region.as(detail::element_type<std::byte>)};
}

Trial trial_of(const Queue& queue, Variant variant, const Shape& shape) {
  const Operands operands = random_operands(shape);
  return [queue, variant, checker = Checker{operands},
          work = Workload{queue.context(), operands}](const Parameters& parameters) {
    const Forced forced{"gemm", std::string{variant_names[static_cast<std::size_t>(variant)]}};
    const Forced candidate{space_of(variant, type_of(work.a)).name, "", parameters};
    work.spoil(queue);
    const double seconds =
        median_seconds({{[&] { multiply(queue, work.a, work.b, work.c); }, [&] { queue.finish(); }}}).front();
    checker.check(work.result(queue), "the candidate");
    return seconds;
  };
}

}  // namespace

Operands random_operands(const Shape& shape) {
  return {shape, random_elements(shape.type, shape.m * shape.k, 262147),
          random_elements(shape.type, shape.k * shape.n, 262151)};
}

Checker::Checker(const Operands& operands) : shape_{operands.shape}, x_(shape_.n) {
  std::mt19937_64 engine{1};
  std::uniform_real_distribution<double> angle{0, 6.283};
  for (auto& value : x_) value = std::polar(1.0, angle(engine));
  expected_ =
      times(shape_.type, operands.a, shape_.a_layout, times(shape_.type, operands.b, shape_.b_layout, x_));
}

void Checker::check(const std::vector<std::byte>& c, std::string_view who) const {
  const Vector found = times(result_of(shape_.type), c, Layout::row_major, x_);
  double error = 0, size = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    error += std::norm(found[i] - expected_[i]);
    size += std::norm(expected_[i]);
  }
  // Tensor cores truncate their sums of 16-bit products, so that error grows with k, not with its root.
  const auto k = static_cast<double>(shape_.k);
  const double roundings = 8 + 2 * std::sqrt(k) + (is_half(shape_.type) ? k / 16 : 0);
  const double allowed = roundings * (is_double(shape_.type) ? 0x1p-50 : 0x1p-24);
  if (!(std::sqrt(error / size) <= allowed)) {
    fail(ErrorKind::numerical,
         "{} gave a wrong product: its relative error is {:.2g}, and rounding explains {:.2g}", who,
         std::sqrt(error / size), allowed);
  }
}

Workload::Workload(const Context& context, const Operands& operands) {
  const Shape& shape = operands.shape;
  a = matrix_on(context, shape.type, shape.m, shape.k, shape.a_layout, operands.a.data());
  b = matrix_on(context, shape.type, shape.k, shape.n, shape.b_layout, operands.b.data());
  c = matrix_on(context, result_of(shape.type), shape.m, shape.n, Layout::row_major, nullptr);
}

void Workload::spoil(const Queue& queue) const { queue.fill(bytes_of(c), std::byte{0xff}); }

std::vector<std::byte> Workload::result(const Queue& queue) const { return queue.read(bytes_of(c)); }

std::vector<Tunable> tunables(const Queue& queue) {
  const Device& device = queue.context().device();
  const bool cpu = device.kind() == DeviceKind::cpu;
  // Short of whole tiles in every direction, so that the edges are checked too.
  const std::size_t edge = cpu ? 1020 : device.properties().compute_units < 40 ? 2040 : 4088;
  std::vector<Tunable> all;
  const auto offer = [&](Variant variant, Type type) {
    if (!offers(device, variant, type)) return;
    const std::size_t n = is_complex(type) ? edge / 8 * 4 : edge;
    all.push_back({&space_of(variant, type), [=] { return trial_of(queue, variant, {n, n, n, type}); }});
  };
  for (const Type type : {Type::f32, Type::f16, Type::f64}) offer(tensor_variant(device, type), type);
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64}) {
    offer(cpu ? Variant::packed : Variant::large, type);
  }
  return all;
}

}  // namespace kernwerk::gemm_parts
