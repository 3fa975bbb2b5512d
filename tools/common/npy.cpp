// NumPy's .npy format, versions 1 to 3: a magic string, the text of a Python dictionary, and the values.

#include "common/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <string_view>

#include "support/fail.hpp"

namespace kernwerk::tools {
namespace {

using detail::Scalar;
using Shape = std::vector<std::size_t>;

constexpr std::string_view magic = "\x93NUMPY";
constexpr bool host_is_little = std::endian::native == std::endian::little;
constexpr auto npos = std::string_view::npos;

struct Dtype {
  std::string_view code;
  std::string_view name;
  Scalar scalar;
  std::size_t size;  ///< Of the scalar.
  bool complex = false;
};

constexpr std::array<Dtype, 15> dtypes{{{"b1", "bool", Scalar::boolean, 1},
                                        {"i1", "int8", Scalar::i8, 1},
                                        {"u1", "uint8", Scalar::u8, 1},
                                        {"i2", "int16", Scalar::i16, 2},
                                        {"u2", "uint16", Scalar::u16, 2},
                                        {"i4", "int32", Scalar::i32, 4},
                                        {"u4", "uint32", Scalar::u32, 4},
                                        {"i8", "int64", Scalar::i64, 8},
                                        {"u8", "uint64", Scalar::u64, 8},
                                        {"f2", "float16", Scalar::f16, 2},
                                        {"V2", "bfloat16", Scalar::bf16, 2},
                                        {"f4", "float32", Scalar::f32, 4},
                                        {"f8", "float64", Scalar::f64, 8},
                                        {"c8", "complex64", Scalar::f32, 4, true},
                                        {"c16", "complex128", Scalar::f64, 8, true}}};

const Dtype& dtype_of(Scalar scalar, bool complex = false) {
  for (const Dtype& dtype : dtypes) {
    if (dtype.scalar == scalar && dtype.complex == complex) return dtype;
  }
  fail(ErrorKind::invalid_argument, "a struct has no NumPy type");
}

struct Header {
  const Dtype* dtype = nullptr;
  bool swapped = false;
  bool fortran_order = false;
  Shape shape;
};

[[noreturn]] void damaged(std::string_view what) {
  fail(ErrorKind::io, "its header has no valid '{}'", what);
}

/// The dictionary's text from the value of `key` on.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::size_t start = dictionary.find_first_not_of(": \t\"'", dictionary.find(key) + key.size());
  if (dictionary.find(key) == npos || start == npos) damaged(key);
  return dictionary.substr(start);
}

Shape parse_shape(std::string_view text) {
  if (!text.starts_with('(')) damaged("shape");
  Shape shape;
  // Python 2 wrote an L after a long.
  for (std::size_t at = 1; (at = text.find_first_not_of(", L", at)) != npos;) {
    if (text[at] == ')') return shape;
    const auto [end, error] = std::from_chars(&text[at], text.data() + text.size(), shape.emplace_back());
    if (error != std::errc{} || shape.size() > 64) break;
    at = static_cast<std::size_t>(end - text.data());
  }
  damaged("shape");
}

Header parse_header(std::string_view dictionary) {
  Header header;
  std::string_view code = value_of(dictionary, "descr");
  if (code.starts_with('[')) fail(ErrorKind::io, "it holds records; save array.view(numpy.uint8) instead");
  code = code.substr(0, code.find_first_of("'\""));
  header.swapped = code.starts_with(host_is_little ? '>' : '<');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  const auto dtype = std::ranges::find(dtypes, code, &Dtype::code);
  if (dtype == dtypes.end()) fail(ErrorKind::io, "its type '{:.20}' is none that a kernel has", code);
  header.dtype = &*dtype;

  const std::string_view order = value_of(dictionary, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) damaged("fortran_order");
  header.shape = parse_shape(value_of(dictionary, "shape"));
  return header;
}

std::string to_c_order(const std::string& fortran, const Shape& shape, std::size_t item_size) {
  Shape strides(shape.size(), item_size);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) strides[axis] = strides[axis - 1] * shape[axis - 1];
  std::string result(fortran.size(), '\0');
  Shape index(shape.size());
  for (std::size_t to = 0, from = 0; to < result.size(); to += item_size) {
    std::memcpy(&result[to], &fortran[from], item_size);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return result;
}

/// Takes the header off the front of `bytes`.
Header take_header(std::string& bytes) {
  if (bytes.starts_with("PK")) fail(ErrorKind::io, "it is a .npz archive; save each array with numpy.save");
  if (!bytes.starts_with(magic.substr(0, bytes.size()))) fail(ErrorKind::io, "it is not a .npy file");
  if (bytes.size() < 12) fail(ErrorKind::io, "it is cut short inside its header");
  const int version = static_cast<unsigned char>(bytes[6]);
  if (version < 1 || version > 3) fail(ErrorKind::io, "its format version, {}, is unknown", version);
  const std::size_t start = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t at = start; at-- > 8;) length = length << 8 | static_cast<unsigned char>(bytes[at]);
  if (bytes.size() - start < length) fail(ErrorKind::io, "it is cut short inside its header");
  Header header = parse_header(std::string_view{bytes}.substr(start, length));
  bytes.erase(0, start + length);
  return header;
}

/// Takes the bytes over.
HostArray decode(std::string& bytes) {
  const Header header = take_header(bytes);
  const Dtype& dtype = *header.dtype;
  const std::size_t item_size = dtype.complex ? 2 * dtype.size : dtype.size;
  if (const std::size_t expected = product(header.shape, item_size); bytes.size() != expected) {
    fail(ErrorKind::io, "it is {}: its shape needs {} bytes of values, and it has {}",
         bytes.size() < expected ? "cut short" : "too long", expected, bytes.size());
  }
  if (header.swapped) {
    for (std::size_t at = 0; at < bytes.size(); at += dtype.size) {
      std::reverse(&bytes[at], &bytes[at] + dtype.size);
    }
  }
  if (header.fortran_order) bytes = to_c_order(bytes, header.shape, item_size);
  HostArray array{dtype.scalar, header.shape, std::move(bytes), dtype.complex};
  if (dtype.complex) array.shape.push_back(2);
  return array;
}

}  // namespace

std::size_t size_of(Scalar scalar) { return dtype_of(scalar).size; }

std::string numpy_name(Scalar scalar) { return std::string{dtype_of(scalar).name}; }

std::size_t product(const Shape& shape, std::size_t unit) {
  for (const std::size_t length : shape) {
    if (__builtin_mul_overflow(unit, length, &unit))
      fail(ErrorKind::invalid_argument, "the shape is too large");
  }
  return unit;
}

HostArray parse_npy(std::string bytes, const std::string& path) {
  try {
    return decode(bytes);
  } catch (const Error& error) {
    fail(ErrorKind::io, "cannot read {}: {}", path, error.what());
  }
}

std::string npy_header(const HostArray& array) {
  const Shape lengths{array.shape.begin(), array.shape.end() - (array.complex ? 1 : 0)};
  const std::string shape = fmt::format("{}{}", fmt::join(lengths, ", "), lengths.size() == 1 ? "," : "");
  const char order = size_of(array.scalar) == 1 ? '|' : host_is_little ? '<' : '>';
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}", order,
                                   dtype_of(array.scalar, array.complex).code, shape);
  // The values start at a multiple of 64 bytes.
  header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
  std::string file{magic};
  file += {1, 0, static_cast<char>(header.size() & 255), static_cast<char>(header.size() >> 8)};
  return file + header;
}

}  // namespace kernwerk::tools
