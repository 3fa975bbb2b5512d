#pragma once

// A C function in the form that the analysis takes. It has no pointers but its buffers, which are subscripted
// once, by the element's distance from their start. Calls that pass pointers are written out. A declaration
// declares one variable, in the smallest block that needs it, under a name that hides no other. No node of
// the tree is shared, and the `text` of a variable, element or member is what the user wrote for it.

#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "lang/translate.hpp"
#include "lang/tree.hpp"

namespace kernwerk::loops {

using lang::bits_of;
using lang::Expr;
using lang::ExprKind;
using lang::is_signed;
using lang::Object;
using lang::Scalar;
using lang::Stmt;
using lang::StmtKind;
using lang::Type;

struct Routine {
  lang::Unit unit;
  lang::KernelSignature signature;
  std::vector<Object*> parameters;
  Object* result = nullptr;  ///< Assigned in place of each `return`, if there is a value.
  Stmt* body = nullptr;
  std::vector<const Object*> constants;
  std::vector<const lang::Function*> helpers;  ///< They take and give values; callees come first.

  /// The lengths of an array parameter, or of a local array of variable length, which is a buffer too.
  std::map<const Object*, std::vector<const Expr*>> shapes;
  /// For a subscript that C confines to a row, the row's length.
  std::map<const Expr*, const Expr*> row_lengths;
  /// How many elements the rows and planes of a buffer have, where its type says so in constants.
  std::map<const Object*, std::set<std::uint64_t>> fixed_strides;
};

void read_routine(Routine& routine, const lang::Source& source, const std::string& name);

/// Moves declarations inward, as far as no value is lost, and gives variables their names.
void localize_variables(Routine& routine);

/// An exchange of the two buffers in `objects`.
inline bool is_swap(const Stmt& stmt) { return stmt.kind == StmtKind::pragma; }

/// What an assignment, ++ or -- changes; null for any other expression.
const Expr* target_of(const Expr& expr);

/// The variable of which the expression is a part; null if there is none.
const Object* root_of(const Expr& place);

/// The number or struct of which a buffer or variable consists.
inline Type element_of(const Object& object) {
  return innermost(object.type->is_pointer() ? object.type->element : object.type).unqualified();
}

bool has_side_effects(const Expr& expr);
const Expr& without_conversions(const Expr& expr);

/// lang::walk, compiled once.
void for_each_expression(const Expr& expr, const std::function<void(const Expr&)>& visit);
void for_each_expression(const Stmt& stmt, const std::function<void(const Expr&)>& visit);

}  // namespace kernwerk::loops
