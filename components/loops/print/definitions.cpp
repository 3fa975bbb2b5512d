#include "loops/print/definitions.hpp"

#include <algorithm>
#include <iterator>

#include "loops/read/c_file.hpp"

namespace kernwerk::loops {

Definitions definitions_for(const Routine& routine, const std::set<const Expr*>& expressions) {
  Definitions found;
  std::set<const Object*> constants;
  std::set<const lang::Function*> helpers;
  const auto add = [&](const Expr& expr) { found.expressions.push_back(&expr); };
  const auto follow = [&](const Expr& expr) {
    const bool calls_helper = expr.kind == ExprKind::call && math_name(*expr.function).empty();
    if (calls_helper && helpers.insert(expr.function).second) for_each_expression(*expr.function->body, add);
    const bool is_constant =
        expr.kind == ExprKind::object && std::ranges::count(routine.constants, expr.object) > 0;
    if (is_constant && constants.insert(expr.object).second && expr.object->initializer)
      for_each_expression(*expr.object->initializer, add);
  };
  for (const Expr* expr : expressions) follow(*expr);
  // The list grows while it is followed.
  for (std::size_t i = 0; i < found.expressions.size(); ++i) follow(*found.expressions[i]);

  std::ranges::copy_if(routine.constants, std::back_inserter(found.constants),
                       [&](const Object* constant) { return constants.contains(constant); });
  std::ranges::copy_if(routine.helpers, std::back_inserter(found.helpers),
                       [&](const lang::Function* helper) { return helpers.contains(helper); });
  return found;
}

}  // namespace kernwerk::loops
