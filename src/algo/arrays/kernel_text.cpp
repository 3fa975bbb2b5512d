#include "algo/arrays/kernel_text.hpp"

#include <atomic>

#include "backend/element_types.hpp"
#include "support/fail.hpp"

namespace kernwerk::arrays {
namespace {

std::atomic<std::size_t> text_count;

}  // namespace

using detail::element_type;

bool is_signed_integer(const ElementType& type) {
  using enum Scalar;
  return type.scalar == i8 || type.scalar == i16 || type.scalar == i32 || type.scalar == i64;
}

ElementType stored(const ElementType& type) {
  using enum Scalar;
  return type.scalar == boolean || type.scalar == f16 || type.scalar == bf16 ? word_of(type.size) : type;
}

ElementType word_of(std::size_t bytes) {
  if (bytes == 1) return element_type<std::uint8_t>;
  if (bytes == 2) return element_type<std::uint16_t>;
  if (bytes == 4) return element_type<std::uint32_t>;
  return bytes == 8 ? element_type<std::uint64_t> : element_type<std::array<std::uint32_t, 4>>;
}

std::string type_name(const ElementType& type) { return backend::name_of(stored(type)); }

void require_type(const Device& device, const ElementType& type, std::string_view what) {
  if (type.scalar == Scalar::f64 && !device.properties().fp64) {
    fail(ErrorKind::unsupported, "{} needs double precision, which {} lacks", what, device.id());
  }
}

KernelText& KernelText::define(std::string_view name, std::string_view value) {
  text_.append("#define ").append(name).append(" ").append(value).append("\n");
  return *this;
}

KernelText& KernelText::type(std::string_view name, const ElementType& type) {
  return define(name, type_name(type));
}

KernelText& KernelText::combine(std::string_view code, const ElementType& type) {
  text_.append("FUNCTION Value combine(Value a, Value b) { return (\n#line 1 \"operator\"\n")
      .append(code)
      .append(type.scalar == Scalar::boolean ? "\n) != 0; }\n" : "\n); }\n");
  return *this;
}

KernelSource KernelText::source(const Device& device, std::string_view file, std::string_view name) const {
  ++text_count;
  const Language language = file.ends_with(".cu") ? Language::cuda : Language::opencl_c;
  std::vector<std::string> flags;
  // So that a quotient is the host's.
  if (language == Language::opencl_c && capabilities_of(device).rounds_division_correctly) {
    flags.emplace_back("-cl-fp32-correctly-rounded-divide-sqrt");
  }
  return {.text = fmt::format("{}#include \"algo/arrays/{}\"\n", text_, file),
          .name = std::string{name},
          .options = {.flags = flags, .language = language}};
}

}  // namespace kernwerk::arrays

namespace kernwerk {

std::size_t detail::texts_written() { return arrays::text_count; }

}  // namespace kernwerk
