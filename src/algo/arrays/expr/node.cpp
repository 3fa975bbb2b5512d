#include "algo/arrays/expr/node.hpp"

#include <algorithm>
#include <cstring>

#include "algo/arrays/kernel_text.hpp"
#include "backend/element_types.hpp"
#include "runtime/memory/shapes.hpp"
#include "support/fail.hpp"

namespace kernwerk::detail {
namespace {

/// Walking and destroying a term recurse.
constexpr std::size_t max_depth = 1000;

/// The finalizer of SplitMix64, a bijection in which every bit reaches every other.
std::uint64_t scrambled(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Each half of the hash is a weighted sum of the operands' halves, so that no step waits for another.
Term with_structure(std::shared_ptr<Node> node) {
  constexpr std::array<Structure, 4> odd_weights{{{0x9e3779b97f4a7c15, 0xd1b54a32d192ed03},
                                                  {0xc2b2ae3d27d4eb4f, 0xaef17502108ef2d9},
                                                  {0x165667b19e3779f9, 0xdb4f0b9175ae2165},
                                                  {0x85ebca77c2b2ae63, 0x8cb92ba72f3d8dd7}}};
  const auto byte = [](auto value, int position) {
    return static_cast<std::uint64_t>(value) << (8 * position);
  };
  const std::uint64_t own =
      byte(node->kind, 0) | byte(node->operation, 1) | byte(node->type.scalar, 2) | byte(node->type.lanes, 3);
  for (std::size_t half = 0; half < 2; ++half) {
    std::uint64_t sum = own * odd_weights[0][half];
    for (std::size_t i = 0; i < node->operands.size(); ++i)
      sum += node->operands[i]->structure[half] * odd_weights[i + 1][half];
    node->structure[half] = scrambled(sum);
  }
  return node;
}

}  // namespace

Structure mixed(const Structure& structure, std::uint64_t number) {
  const std::uint64_t first = scrambled((structure[0] ^ number) + 0x9e3779b97f4a7c15);
  const std::uint64_t second = scrambled(structure[1] + first + structure[0]);
  return {second, first};
}

Term array_term(const Array& array) {
  const ElementType& type = span_of(array).element;
  const bool is_vector =
      (type.lanes == 2 || type.lanes == 4) && type.scalar != Scalar::boolean && !is_half(type);
  if (type.scalar == Scalar::none || (type.lanes != 1 && !is_vector)) {
    fail(ErrorKind::unsupported,
         "the array algorithms take numbers, and vectors of 2 or 4 integers, floats or doubles, not {}",
         backend::name_of(type));
  }
  auto node = std::make_shared<ArrayNode>(array);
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

Term inner_term(Node::Kind kind, Operation operation, const ElementType& type, std::array<Term, 3> operands) {
  auto node = std::make_shared<Node>(kind, type);
  node->operation = operation;
  node->slots = std::move(operands);
  node->operands = {node->slots.begin(), std::ranges::find(node->slots, Term{})};
  for (const Term& operand : node->operands) {
    node->depth = std::max(node->depth, operand->depth + 1);
    if (node->shape.empty()) {
      node->shape = operand->shape;
      node->size = operand->size;
    } else if (!operand->shape.empty() && operand->shape != node->shape) {
      node->shape = broadcast_shape(node->shape, operand->shape);
      node->size = element_count(node->shape);
    }
  }
  if (node->depth > max_depth) {
    fail(ErrorKind::unsupported,
         "an expression is more than {} operations deep: assign a part of it to a buffer", max_depth);
  }
  return with_structure(std::move(node));
}

Term cast_term(const Term& term, const ElementType& type) {
  if (arrays::same_type(term->type, type)) return term;
  const DType from = dtype_for(term->type);
  const DType to = dtype_for(type);
  require_conversion(from, to);
  // On the host, so that a double can fill floats on a device that has no doubles.
  if (term->kind == Node::Kind::scalar)
    return scalar_term(type, Number{from, term->value.data()}.to(to).data());
  return inner_term(Node::Kind::cast, {}, type, {term});
}

Term operation_term(Operation operation, const ElementType& type, std::initializer_list<Term> operands) {
  std::array<Term, 3> slots;
  std::ranges::copy(operands, slots.begin());
  return inner_term(Node::Kind::operation, operation, type, std::move(slots));
}

std::size_t length_of(const Term& term) { return term->size; }

}  // namespace kernwerk::detail

namespace kernwerk {

DType ArrayExpression::dtype() const { return detail::dtype_for(term_->type); }

const Shape& ArrayExpression::shape() const { return term_->shape; }

}  // namespace kernwerk
