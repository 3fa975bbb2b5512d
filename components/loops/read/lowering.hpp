#pragma once

#include <set>
#include <span>

#include "lang/parse/typing.hpp"
#include "loops/print/c_printer.hpp"
#include "loops/read/routine.hpp"

namespace kernwerk::loops {

/// Copies a parsed function into a Routine. Its parts lie in the files that the headings name.
class Lowering {
 public:
  explicit Lowering(Routine& routine);
  void entry(const lang::Function& function);

 private:
  using Location = lang::Location;
  using Statements = std::vector<Stmt*>;

  /// Where a pointer points: into a buffer or an array, or at a lone variable or member.
  struct Pointer {
    const Expr* base = nullptr;
    Expr* offset = nullptr;  ///< Null for 0.

    bool is_in_buffer() const { return base->type->is_pointer(); }
  };

  /// The value that a pointer variable has in a stretch of the program.
  struct Alias {
    const Object* name = nullptr;
    Pointer pointer;
    int block = 0;
    int loops = 0;
    Alias* copied_from = nullptr;
    int uses = 0;
    int most_uses = INT32_MAX;  ///< Less once its buffer is swapped under another name.
  };

  /// The function whose statements are being copied.
  struct Frame {
    const lang::Function* function = nullptr;
    Object* result = nullptr;
    bool is_inlined = false;
  };

  // statements.cpp
  /// `tail` is the jump that would do no more than reaching the block's end, if there is one.
  Stmt* block(std::span<Stmt* const> statements, Location where, StmtKind tail = StmtKind::empty,
              bool has_cases = false);
  void sequence(std::span<Stmt* const> statements, StmtKind tail);
  void statement(const Stmt& stmt, StmtKind tail);
  void branch(const Stmt& stmt, std::span<Stmt* const> rest, StmtKind tail);
  void loop(const Stmt& stmt);
  void turn_into_for(Stmt& loop);
  void leave(const Stmt& stmt, StmtKind tail);
  void evaluate(const Expr& expr);
  void declare(const Object& object);
  Object* variable(std::string_view name, Type type, Location where, Expr* initializer);
  Expr* inline_call(const Expr& call);
  lang::Function* helper(const lang::Function& function, Location where);
  void enter(const Frame& frame, Location where);

  // expressions.cpp
  Expr* value(const Expr& expr);
  /// For a part of an expression before which no statement can be put.
  Expr* value_in_place(const Expr* expr);
  Expr* argument(const Expr& expr);
  Expr* call(const Expr& expr);
  Expr* substitute_call(const Expr& call, const Expr& result);
  Object* constant(const Expr& name);
  Expr* copy(const Expr& lowered);
  Expr* node_like(const Expr& expr, std::vector<Expr*> operands);

  // pointers.cpp
  Pointer pointer(const Expr& expr);
  Pointer address(const Expr& place, bool is_accessed);
  Pointer advance(const Pointer& from, Type element, std::string_view op, Expr* steps);
  Expr* element(const Expr& place);
  Expr* length(Type array);
  std::vector<const Expr*> fix_lengths(Type type);
  Object* buffer(const Object& object, Type array);
  Expr* fixed(Expr* value, std::string_view name);
  Expr* fixed_place(const Expr& place, std::string_view name);
  Alias* find_alias(const Object* name);
  void bind(const Object& name, const Pointer& target, Alias* copied_from = nullptr);
  void assign_pointer(const Object& name, const Expr& from, Location where);
  /// Returns how many statements it took.
  std::size_t swap(std::span<Stmt* const> statements);
  void check_swaps() const;

  Routine& routine_;
  lang::Unit& unit_;
  lang::Typing typing_;
  CPrinter speller_;
  std::vector<Frame> frames_;
  Statements* output_ = nullptr;
  int block_ = 0;  ///< How many enclose the output; negative where case labels lead into it.
  int loops_ = 0;
  int depth_ = 0;
  std::size_t nodes_ = 0;

  std::map<const Object*, const Expr*> values_;
  std::map<const Expr*, const Expr*> lengths_;
  std::map<const lang::Function*, lang::Function*> helpers_;
  std::set<const Object*> assigned_;
  std::deque<Alias> aliases_;
  std::vector<Alias*> visible_;
};

}  // namespace kernwerk::loops
