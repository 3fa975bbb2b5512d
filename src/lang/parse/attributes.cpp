// __attribute__((...)) and _Alignas.

#include <algorithm>
#include <bit>

#include "lang/parse/parser.hpp"
#include "lang/preprocess/macros.hpp"

namespace kernwerk::lang {
namespace {

void align(std::uint16_t& alignment, std::uint64_t bytes, Location where) {
  if (!std::has_single_bit(bytes)) fail_at(where, "an alignment must be a power of 2");
  alignment = std::max(alignment, static_cast<std::uint16_t>(bytes));
}

}  // namespace

void Parser::alignment_specifier(Attributes& found) {
  const Location where = take().where;
  expect("(");
  const std::uint64_t bytes =
      starts_type(peek()) ? alignment_of(type_name()) : constant("an alignment", 1, 1 << 15);
  align(found.alignment, bytes, where);
  expect(")");
}

void Parser::attributes(Attributes& found) {
  while (accept("__attribute__") || accept("__attribute")) {
    expect("(");
    expect("(");
    do {
      if (!peek().is(")")) attribute(found);
    } while (accept(","));
    expect(")");
    expect(")");
  }
}

void Parser::attribute(Attributes& found) {
  if (peek().kind != TokenKind::identifier) fail_expected("an attribute");
  const std::size_t start = position_;
  const Token& token = take();
  const std::string_view word = bare(token.text);
  const bool has_operands = accept("(");
  const auto count = [&](std::int64_t most) { return constant(word, 1, most); };
  if (word == "aligned") {
    align(found.alignment, has_operands ? count(1 << 15) : 16, token.where);
  } else if (word == "reqd_work_group_size" || word == "work_group_size_hint") {
    std::array<std::size_t, 3> size{};
    for (std::size_t i = 0; i < size.size(); ++i) {
      if (i > 0) expect(",");
      size[i] = count(1 << 20);
    }
    if (word == "reqd_work_group_size") found.required_group = size;
    found.hints.push_back(fmt::format("{}({}, {}, {})", word, size[0], size[1], size[2]));
  } else if (word == "vec_type_hint") {
    const Type type = type_name();
    if (!type->is_numeric() || type->scalar == Scalar::boolean)
      fail_at(token.where, "vec_type_hint needs a vector's type or that of its components");
    found.hints.push_back(fmt::format("vec_type_hint({})", simple_name(type)));
  } else if (word == "kernwerk_min_groups") {
    found.min_groups = count(1 << 10);
  } else if (word == "opencl_unroll_hint") {
    found.unroll = has_operands ? count(INT32_MAX) : 0;
  } else if (word == "ext_vector_type") {
    found.lanes = static_cast<int>(count(16));
  } else if (is_one_of(word, "vector_size mode cleanup address_space alias transparent_union") ||
             word.ends_with("sub_group_size")) {
    fail_at(token.where, "the attribute '{}' is not supported", word);
  } else {
    found.is_packed |= word == "packed";
    found.is_overloadable |= word == "overloadable";
    found.always_inline |= word == "always_inline";
    found.never_inline |= word == "noinline";
    for (int open = 0; has_operands && (open > 0 || !peek().is(")")); take()) {
      if (peek().kind == TokenKind::end) fail_expected("')'");
      open += peek().is("(") ? 1 : peek().is(")") ? -1 : 0;
    }
    if (word.starts_with("amdgpu_"))
      found.hints.push_back(
          spell(std::span{tokens_}.subspan(start, position_ + (has_operands ? 1 : 0) - start)));
  }
  if (has_operands) expect(")");
}

}  // namespace kernwerk::lang
