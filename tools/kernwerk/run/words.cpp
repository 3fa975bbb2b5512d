#include "run/words.hpp"

#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "support/fail.hpp"

namespace kernwerk::command {
namespace {

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find_first_of(separators)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

/// A long double holds every 64-bit integer, but rounding twice could change a float's last bit.
template <class Real>
Real parse_real(std::string_view text) {
  std::string_view digits = text;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  if (hex) digits.remove_prefix(2);
  Real value = 0;
  const char* end = digits.data() + digits.size();
  const auto [rest, error] =
      std::from_chars(digits.data(), end, value, hex ? std::chars_format::hex : std::chars_format::general);
  if (error == std::errc::result_out_of_range) fail(ErrorKind::invalid_argument, "{} is out of range", text);
  if (error != std::errc{} || digits.starts_with('-') ||
      (rest != end && std::string_view{rest, end} != "f")) {
    fail(ErrorKind::invalid_argument, "'{}' is not a number", text);
  }
  return negative ? -value : value;
}

template <class T>
T parse_number(std::string_view text) {
  if constexpr (std::is_floating_point_v<T>) {
    return parse_real<T>(text);
  } else {
    using Limits = std::numeric_limits<T>;
    const auto value = parse_real<long double>(text == "true" ? "1" : text == "false" ? "0" : text);
    if (value != std::trunc(value)) fail(ErrorKind::invalid_argument, "{} is not a whole number", text);
    if (value < Limits::min() || value > Limits::max()) {
      fail(ErrorKind::invalid_argument, "{} is out of the range {} to {}", text, +Limits::min(),
           +Limits::max());
    }
    return static_cast<T>(value);
  }
}

template <class... Types>
std::string encode(std::string_view text, Scalar scalar) {
  std::string bytes;
  const auto store = [&](auto value) { bytes.assign(reinterpret_cast<const char*>(&value), sizeof value); };
  ((scalar == detail::scalar_of<Types>() ? store(parse_number<Types>(text)) : void()), ...);
  if (bytes.empty()) fail(ErrorKind::invalid_argument, "give a value of this type as a .npy file");
  return bytes;
}

}  // namespace

std::size_t parse_count(std::string_view text) { return parse_number<std::size_t>(text); }

std::vector<std::size_t> parse_lengths(std::string_view text) {
  const auto parts = split(text, "xX");
  try {
    std::vector<std::size_t> lengths(parts.size());
    for (std::size_t axis = 0; axis < parts.size(); ++axis) lengths[axis] = parse_count(parts[axis]);
    return lengths;
  } catch (const Error&) {
    fail(ErrorKind::invalid_argument, "'{}' is not a size such as 1000 or 640x480", text);
  }
}

std::string parse_value(std::string_view text, const detail::ElementType& type) {
  const auto parts = split(text, ",");
  if (parts.size() != 1 && parts.size() != type.lanes) {
    fail(ErrorKind::invalid_argument, "'{}' is {} numbers, not {}; the decimal sign is a point", text,
         parts.size(), type.lanes);
  }
  std::string bytes;
  for (std::size_t lane = 0; lane < type.lanes; ++lane) {
    bytes += encode<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                    std::int64_t, std::uint64_t, float, double>(parts[lane % parts.size()], type.scalar);
  }
  bytes.resize(type.size);
  return bytes;
}

detail::ElementType type_by_spelling(std::string_view text, std::size_t size) {
  const bool hex = text.find_first_of("xX") != std::string_view::npos;
  const bool real = text.find_first_of(hex ? ".pP" : ".eEfFnN") != std::string_view::npos;
  const bool negative = text.starts_with('-');
  if (real && (size == 4 || size == 8)) return {size == 4 ? Scalar::f32 : Scalar::f64, 1, size};
  if (size == 1) return {negative ? Scalar::i8 : Scalar::u8, 1, size};
  if (size == 2) return {negative ? Scalar::i16 : Scalar::u16, 1, size};
  if (size == 4) return {negative ? Scalar::i32 : Scalar::u32, 1, size};
  if (size == 8) return {negative ? Scalar::i64 : Scalar::u64, 1, size};
  return {Scalar::none, 1, size};
}

Sampler parse_sampler(std::string_view text) {
  const std::map<std::string_view, Address> addresses{{"none", Address::none},
                                                      {"edge", Address::edge},
                                                      {"border", Address::border},
                                                      {"repeat", Address::repeat},
                                                      {"mirror", Address::mirror}};
  Sampler sampler;
  for (const std::string_view word : split(text, ",")) {
    if (word == "nearest" || word == "linear") {
      sampler.filter = word == "linear" ? Filter::linear : Filter::nearest;
    } else if (word == "normalized") {
      sampler.normalized = true;
    } else if (addresses.contains(word)) {
      sampler.address = addresses.at(word);
    } else {
      fail(ErrorKind::invalid_argument,
           "'{}' is not nearest, linear, none, edge, border, repeat, mirror or normalized", word);
    }
  }
  return sampler;
}

}  // namespace kernwerk::command
