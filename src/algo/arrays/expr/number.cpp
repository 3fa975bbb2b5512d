#include <kernwerk/number.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "algo/arrays/expr/node.hpp"

namespace kernwerk {
namespace {

/// Holds every real value of every DType, so that a conversion rounds only once.
using AnyReal = long double;
static_assert(std::numeric_limits<AnyReal>::digits >= 64);

struct HalfFormat {
  int fraction_bits;
  int least_exponent;  ///< Of a normal number.
  int infinity;
};
template <class T>
constexpr HalfFormat half_format =
    std::is_same_v<T, Half> ? HalfFormat{10, -14, 0x7c00} : HalfFormat{7, -126, 0x7f80};
constexpr int half_sign = 0x8000;

AnyReal value_of_half(int bits, const HalfFormat& format) {
  const int magnitude = bits & ~half_sign;
  // A subnormal number has the scale of the least normal one.
  const int doublings = std::max((magnitude >> format.fraction_bits) - 1, 0);
  AnyReal value = std::ldexp(static_cast<AnyReal>(magnitude - (doublings << format.fraction_bits)),
                             doublings + format.least_exponent - format.fraction_bits);
  if (magnitude == format.infinity) value = std::numeric_limits<AnyReal>::infinity();
  if (magnitude > format.infinity) value = std::numeric_limits<AnyReal>::quiet_NaN();
  return bits & half_sign ? -value : value;
}

int nearest_half_magnitude(AnyReal magnitude, const HalfFormat& format) {
  if (std::isnan(magnitude)) return half_sign - 1;
  if (std::isinf(magnitude)) return format.infinity;
  if (magnitude == 0) return 0;
  const int exponent = std::max(std::ilogb(magnitude), format.least_exponent);
  const auto units = static_cast<int>(std::lrint(std::ldexp(magnitude, format.fraction_bits - exponent)));
  // The leading unit, and a carry from rounding, add to the exponent's bits.
  return std::min(((exponent - format.least_exponent) << format.fraction_bits) + units, format.infinity);
}

template <class T>
std::complex<AnyReal> exact_value(const void* bytes) {
  T value{};
  std::memcpy(static_cast<void*>(&value), bytes, sizeof(T));
  if constexpr (detail::Complex<T>) {
    return value;
  } else if constexpr (is_half(dtype_of<T>)) {
    return value_of_half(value.bits, half_format<T>);
  } else {
    return static_cast<AnyReal>(value);
  }
}

/// `wraps` says that the value was an integer, of which another integer type keeps the low bits.
template <class T>
Number nearest_number(const std::complex<AnyReal>& value, bool wraps) {
  const AnyReal real = value.real();
  if constexpr (detail::Complex<T>) {
    return T{value};
  } else if constexpr (is_half(dtype_of<T>)) {
    return T{static_cast<std::uint16_t>((std::signbit(real) ? half_sign : 0) |
                                        nearest_half_magnitude(std::abs(real), half_format<T>))};
  } else if constexpr (is_integer(dtype_of<T>)) {
    if (wraps)
      return real < 0 ? static_cast<T>(static_cast<std::int64_t>(real))
                      : static_cast<T>(static_cast<std::uint64_t>(real));
    if (std::isnan(real)) return T{0};
    return static_cast<T>(
        std::clamp<AnyReal>(real, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  } else {
    return static_cast<T>(real);
  }
}

struct NumberCodec {
  std::complex<AnyReal> (*read)(const void* bytes);
  Number (*make)(const std::complex<AnyReal>& value, bool wraps);
};

template <std::size_t... row>
constexpr std::array<NumberCodec, sizeof...(row)> number_codecs(std::index_sequence<row...> /*rows*/) {
  return {NumberCodec{exact_value<detail::TypeOf<static_cast<DType>(row)>>,
                      nearest_number<detail::TypeOf<static_cast<DType>(row)>>}...};
}

const NumberCodec& codec_of(DType dtype) {
  static constexpr auto codecs = number_codecs(std::make_index_sequence<detail::dtype_rows.size()>{});
  return codecs.at(static_cast<std::size_t>(dtype));
}

}  // namespace

Number::Number(DType dtype, const void* value) : dtype_{dtype} {
  std::memcpy(bytes_.data(), value, size_of(dtype));
  if (dtype == DType::boolean && bytes_[0] != std::byte{0}) bytes_[0] = std::byte{1};
}

Number Number::to(DType dtype) const {
  if (dtype == dtype_) return *this;
  detail::require_conversion(dtype_, dtype);
  return codec_of(dtype).make(codec_of(dtype_).read(data()), is_integer(dtype_));
}

}  // namespace kernwerk
