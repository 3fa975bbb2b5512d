#include "algo/arrays/expr/node.hpp"

#include <algorithm>
#include <cstring>

#include "algo/arrays/kernel_text.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/fail.hpp"

namespace kernwerk::detail {
namespace {

using arrays::is_floating;
using arrays::is_signed_integer;
using arrays::type_name;

/// Walking and destroying a term recurse.
constexpr std::size_t max_depth = 1000;

std::string_view spelling_of(Operation operation) {
  static constexpr std::array names{
      "operator+",    "operator-",  "operator~",  "operator!",  "operator+", "operator-",  "operator*",
      "operator/",    "operator%",  "operator&",  "operator|",  "operator^", "operator<<", "operator>>",
      "operator&&",   "operator||", "operator==", "operator!=", "operator<", "operator<=", "operator>",
      "operator>=",   "min",        "max",        "pow",        "atan2",     "hypot",      "fmod",
      "make_complex", "abs",        "real",       "imag",       "conj",      "exp",        "expm1",
      "log",          "log1p",      "log2",       "log10",      "sqrt",      "cbrt",       "sin",
      "cos",          "tan",        "asin",       "acos",       "atan",      "sinh",       "cosh",
      "tanh",         "erf",        "floor",      "ceil",       "round",     "trunc",      "isnan",
      "isinf",        "isfinite",   "where"};
  return names.at(static_cast<std::size_t>(operation));
}

Term with_structure(std::shared_ptr<Node> node) {
  const auto byte = [](auto value, int position) {
    return static_cast<std::uint64_t>(value) << (8 * position);
  };
  node->structure = mixed({}, byte(node->kind, 0) | byte(node->operation, 1) | byte(node->type.scalar, 2) |
                                  byte(node->type.lanes, 3));
  for (const Term& operand : node->operands) {
    for (const std::uint64_t word : operand->structure) node->structure = mixed(node->structure, word);
  }
  return node;
}

Term inner_node(Node::Kind kind, Operation operation, const ElementType& type,
                std::initializer_list<Term> operands) {
  auto node = std::make_shared<Node>(kind, type);
  node->operation = operation;
  std::ranges::copy(operands, node->slots.begin());
  node->operands = std::span{node->slots}.first(operands.size());
  for (const Term& operand : operands) {
    node->shape = broadcast_shape(node->shape, operand->shape);
    node->depth = std::max(node->depth, operand->depth + 1);
  }
  node->size = element_count(node->shape);
  if (node->depth > max_depth) {
    fail(ErrorKind::unsupported,
         "an expression is more than {} operations deep: assign a part of it to a buffer", max_depth);
  }
  return with_structure(std::move(node));
}

/// The finalizer of SplitMix64, a bijection in which every bit reaches every other.
std::uint64_t scrambled(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

std::string cast_code(const ElementType& from, const ElementType& to, const std::string& a) {
  const std::string type = type_name(to);
  if (to.scalar == Scalar::boolean) return a + " != 0";
  if (to.lanes == 2)
    return fmt::format(fmt::runtime(from.lanes == 2 ? "convert_{}({})" : "({})({}, 0)"), type, a);
  // The specification makes NaN 0, but not every driver does.
  if (is_floating(from) && !is_floating(to))
    return fmt::format("isnan({1}) ? 0 : convert_{0}_sat({1})", type, a);
  return fmt::format("({}){}", type, a);
}

/// In these patterns {0} is the operands' type, and {1} and {2} are their names. Null leaves the name as it
/// is.
const char* complex_pattern(std::string_view name) {
  if (name == "*") return "product_{0}({1}, {2})";
  if (name == "/") return "quotient_{0}({1}, {2})";
  if (name == "==") return "all({1} == {2})";
  if (name == "!=") return "any({1} != {2})";
  if (name == "exp") return "exp_{0}({1})";
  if (name == "abs") return "hypot({1}.x, {1}.y)";
  if (name == "real") return "{1}.x";
  if (name == "imag") return "{1}.y";
  return name == "conj" ? "({0})({1}.x, -{1}.y)" : nullptr;
}

const char* complex_with_real_pattern(std::string_view name) {
  if (name == "+") return "({0})({1}.x + {2}, {1}.y)";
  if (name == "-") return "({0})({1}.x - {2}, {1}.y)";
  if (name == "==") return "{1}.x == {2} && {1}.y == 0";
  return name == "!=" ? "{1}.x != {2} || {1}.y != 0" : nullptr;
}

const char* real_with_complex_pattern(std::string_view name) {
  if (name == "+") return "({0}2)({1} + {2}.x, {2}.y)";
  if (name == "-") return "({0}2)({1} - {2}.x, -{2}.y)";
  if (name == "/") return "quotient_{0}2(({0}2)({1}, 0), {2})";
  if (name == "==") return "{1} == {2}.x && {2}.y == 0";
  return name == "!=" ? "{1} != {2}.x || {2}.y != 0" : nullptr;
}

const char* float_pattern(std::string_view name) {
  if (name == "min") return "{2} < {1} || isnan({2}) ? {2} : {1}";
  if (name == "max") return "{2} > {1} || isnan({2}) ? {2} : {1}";
  if (name == "make_complex") return "({0}2)({1}, {2})";
  return name == "abs" ? "fabs({1})" : nullptr;
}

const char* signed_pattern(std::string_view name, bool unary) {
  if (name == "+") return "WRAPPED({0}, {1}, +, {2})";
  if (name == "-") return unary ? "WRAPPED({0}, ({0})0, -, {1})" : "WRAPPED({0}, {1}, -, {2})";
  if (name == "*") return "WRAPPED({0}, {1}, *, {2})";
  if (name == "/") return "SIGNED_QUOTIENT({0}, {1}, {2})";
  if (name == "abs") return "{1} < 0 ? WRAPPED({0}, ({0})0, -, {1}) : {1}";
  return name == "%" ? "SIGNED_REMAINDER({1}, {2})" : nullptr;
}

const char* pattern_of(std::string_view name, std::span<const Term> operands) {
  const ElementType& type = operands.front()->type;
  const bool unary = operands.size() == 1;
  if (unary && name == "+") return "{1}";
  if (type.lanes > operands.back()->type.lanes) return complex_with_real_pattern(name);
  if (type.lanes < operands.back()->type.lanes) return real_with_complex_pattern(name);
  if (type.lanes == 2) return complex_pattern(name);
  if (name == "real" || name == "conj") return "{1}";
  if (name == "imag") return "0";
  if (is_floating(type)) return float_pattern(name);
  if (is_signed_integer(type)) return signed_pattern(name, unary);
  if (name == "/") return "{2} == 0 ? 0 : {1} / {2}";
  return name == "%" ? "{2} == 0 ? 0 : {1} % {2}" : nullptr;
}

}  // namespace

std::string code_of(const Node& node, const std::array<std::string, 3>& operands) {
  const auto& [a, b, c] = operands;
  const ElementType& type = node.operands.front()->type;
  if (node.kind == Node::Kind::cast) return cast_code(type, node.type, a);
  std::string_view name = spelling_of(node.operation);
  if (name == "where") return fmt::format("{} ? {} : {}", a, b, c);

  constexpr std::string_view prefix = "operator";
  const bool is_operator = name.starts_with(prefix);
  if (is_operator) name.remove_prefix(prefix.size());
  if (const char* pattern = pattern_of(name, node.operands))
    return fmt::format(fmt::runtime(pattern), type_name(type), a, b);
  if (node.operands.size() == 1) return fmt::format("{}({})", name, a);
  return is_operator ? fmt::format("{} {} {}", a, name, b) : fmt::format("{}({}, {})", name, a, b);
}

Structure mixed(const Structure& structure, std::uint64_t number) {
  const std::uint64_t first = scrambled((structure[0] ^ number) + 0x9e3779b97f4a7c15);
  const std::uint64_t second = scrambled(structure[1] + first + structure[0]);
  return {second, first};
}

Term array_term(const Array& array) {
  const ElementType& type = span_of(array).element;
  const bool is_number =
      type.scalar != Scalar::none && type.scalar != Scalar::f16 && type.scalar != Scalar::bf16;
  if (!is_number ||
      (type.lanes != 1 && (type.scalar == Scalar::boolean || (type.lanes != 2 && type.lanes != 4)))) {
    fail(ErrorKind::unsupported,
         "the array algorithms take integers, float, double, and 2 or 4 of them, not {}", type_name(type));
  }
  auto node = std::make_shared<Node>(Node::Kind::array, type);
  node->array = array;
  node->shape = array.shape();
  node->size = array.size();
  return with_structure(std::move(node));
}

Term scalar_term(const ElementType& type, const void* value) {
  auto node = std::make_shared<Node>(Node::Kind::scalar, type);
  std::memcpy(node->value.data(), value, type.size);
  return with_structure(std::move(node));
}

Term index_term(const Shape& shape) {
  auto node = std::make_shared<Node>(Node::Kind::index, element_type<std::uint64_t>);
  node->shape = shape;
  node->size = element_count(shape);
  return with_structure(std::move(node));
}

Term cast_term(const Term& term, const ElementType& type) {
  if (arrays::same_type(term->type, type)) return term;
  return inner_node(Node::Kind::cast, {}, type, {term});
}

Term operation_term(Operation operation, const ElementType& type, std::initializer_list<Term> operands) {
  return inner_node(Node::Kind::operation, operation, type, operands);
}

Term same_length_term(Operation operation, const ElementType& type, std::initializer_list<Term> operands) {
  const Node* first = nullptr;
  for (const Term& operand : operands) {
    if (operand->shape.empty()) continue;
    if (!first) first = operand.get();
    if (first->size != operand->size) {
      fail(ErrorKind::invalid_argument, "{}: the arrays have different lengths, {} and {}",
           spelling_of(operation), first->size, operand->size);
    }
  }
  return operation_term(operation, type, operands);
}

std::size_t length_of(const Term& term) { return term->size; }

}  // namespace kernwerk::detail

namespace kernwerk {

DType ArrayExpression::dtype() const {
  const std::size_t row = detail::dtype_row_of(term_->type);
  if (row == detail::dtype_rows.size()) {
    fail(ErrorKind::invalid_argument, "{} is not a number", arrays::type_name(term_->type));
  }
  return static_cast<DType>(row);
}

const Shape& ArrayExpression::shape() const { return term_->shape; }

}  // namespace kernwerk
