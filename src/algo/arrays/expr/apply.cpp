// The rules of type_rules.hpp at run time.

#include "algo/arrays/expr/node.hpp"
#include "support/fail.hpp"

namespace kernwerk {
namespace detail {
namespace {

static_assert([] {
  for (std::size_t row = 0; row < operation_rules.size(); ++row) {
    if (operation_rules.at(row).operation != static_cast<Operation>(row)) return false;
  }
  return true;
}());

const OperationRule& checked_rule(Operation operation) {
  if (static_cast<std::size_t>(operation) >= operation_rules.size()) {
    fail(ErrorKind::invalid_argument, "there is no operation {}", static_cast<int>(operation));
  }
  return rule_of(operation);
}

void require_operand_count(Operation operation, std::size_t count) {
  const OperationRule& rule = checked_rule(operation);
  if (count != rule.operand_count) {
    fail(ErrorKind::invalid_argument, "{}: the number of operands is {}, but must be {}", rule.name, count,
         rule.operand_count);
  }
}

OperationTypes checked_types(Operation operation, std::span<const OperandType> operands) {
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const OperationRule::Domain domain = domain_of(operation, i);
    if (is_in(domain, operands[i].dtype)) continue;
    fail(ErrorKind::invalid_argument, "{}: operand {} is {}, but must be {}", name_of(operation), i + 1,
         name_of(operands[i].dtype), domain == OperationRule::Domain::integers ? "an integer" : "real");
  }
  return types_of(operation, operands);
}

Term converted_operand(const ArrayOperand& operand, DType dtype) {
  if (term_of(operand)) return cast_term(term_of(operand), element_of(dtype));
  return scalar_term(element_of(dtype), number_of(operand).to(dtype).data());
}

Term applied(Operation operation, std::span<const ArrayOperand> operands) {
  require_operand_count(operation, operands.size());
  std::array<OperandType, 3> given;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Term& term = term_of(operands[i]);
    given[i] = {term ? dtype_for(term->type) : number_of(operands[i]).dtype(), !term};
  }
  const OperationTypes types = checked_types(operation, std::span{given}.first(operands.size()));
  std::array<Term, 3> terms;
  for (std::size_t i = 0; i < operands.size(); ++i)
    terms[i] = converted_operand(operands[i], types.operands[i]);
  return inner_term(Node::Kind::operation, operation, element_of(types.result), std::move(terms));
}

}  // namespace

void require_conversion(DType from, DType to) {
  if (!converts(from, to)) {
    fail(ErrorKind::invalid_argument,
         "{} does not convert to {}: take its real part, its imaginary part or its absolute value",
         name_of(from), name_of(to));
  }
}

Term apply_to_one_length(Operation operation, std::initializer_list<ArrayOperand> operands) {
  const Node* first = nullptr;
  for (const ArrayOperand& operand : operands) {
    const Node* node = term_of(operand).get();
    if (!first) first = node;
    if (node && node->size != first->size) {
      fail(ErrorKind::invalid_argument, "{}: the arrays have different lengths, {} and {}",
           name_of(operation), first->size, node->size);
    }
  }
  return applied(operation, operands);
}

}  // namespace detail

std::string_view name_of(Operation operation) { return detail::checked_rule(operation).name; }

std::size_t operand_count(Operation operation) { return detail::checked_rule(operation).operand_count; }

DType result_type(Operation operation, std::span<const OperandType> operands) {
  detail::require_operand_count(operation, operands.size());
  return detail::checked_types(operation, operands).result;
}

ArrayExpression apply(Operation operation, std::span<const ArrayOperand> operands) {
  return ArrayExpression{detail::applied(operation, operands)};
}

}  // namespace kernwerk
