#pragma once

#include "lang/print/line_writer.hpp"
#include "lang/tree.hpp"

namespace kernwerk::lang {

/// How tightly an expression binds. The binary operators lie between `conditional` and `prefix`.
namespace precedence {
inline constexpr int comma = 1, assignment = 2, conditional = 3, prefix = 14, postfix = 15;
}

struct Code {
  std::string text;
  int precedence = precedence::postfix;

  /// The text, bracketed if it binds less tightly than `least`.
  std::string at(int least) && { return precedence < least ? '(' + text + ')' : std::move(text); }
};

/// Prints what OpenCL C and CUDA C++ have in common. Typedefs and enums are resolved, and structs move to the
/// top.
class Printer {
 public:
  explicit Printer(const Unit& unit) : unit_{unit} {}
  virtual ~Printer() = default;

 protected:
  virtual bool is_reserved(std::string_view word) const = 0;
  /// The word for a type that is neither a pointer, an array nor a record.
  virtual std::string simple_type(Type type) = 0;
  /// Each followed by a space.
  virtual std::string qualifiers(Type type) = 0;
  /// The declaration, with the type's stated alignment if it has one.
  virtual std::string aligned(const std::string& declaration, Type type) = 0;
  /// Writes the definition of a struct or union. `head` is the keyword and the tag.
  virtual void define(const Record& record, const std::string& head) = 0;
  virtual std::string list(const Expr& expr) = 0;
  /// An initialiser as an expression.
  virtual Code literal(const Expr& value) = 0;
  virtual Code expression(const Expr& expr);
  /// The expression where it is assigned to, or where a part or the address of it is taken.
  virtual Code place(const Expr& expr) { return expression(expr); }
  /// The declaration of a variable, without a semicolon.
  virtual std::string variable(const Object& object);
  virtual void statement(const Stmt& stmt);
  virtual void loop_hints(const Stmt& loop);
  /// Whether a `for` may declare its variable in its head.
  virtual bool can_declare_in_head(const Stmt& loop) const { return loop.setup->objects.size() == 1; }

  /// The user's name, or one close to it where the target reserves that.
  std::string name(std::string_view word) const {
    return is_reserved(word) ? unused_name(word) : std::string{word};
  }
  std::string unused_name(std::string_view word) const;
  std::string declare(Type type, std::string declarator);
  std::string type_text(Type type) { return declare(type, ""); }
  std::string field_name(const Record& record, std::size_t field) const;
  std::string field(const Record& record, std::size_t number);
  std::string operand(const Expr& expr, int least = precedence::assignment) {
    return expression(expr).at(least);
  }
  /// The expression with its implicit conversion written out.
  std::string converted(const Expr& expr);
  std::string arguments(const Expr& call, bool with_conversions, std::size_t first = 0);
  /// Of a function that takes the values of a call of printf.
  std::string printf_parameters(const Expr& call);
  Code cast(Type type, const Expr& value);
  Code infix(const Expr& expr, const std::string& right);
  static Code integer(std::uint64_t value, Type type, bool as_hex = false);

  /// Many compilers read no constant while they initialise another, so there its value takes its place.
  bool is_folded(const Expr& expr) const;
  Code fold(const Expr& initializer);

  void records();
  /// Opens a block, writes `prologue` and the statements, and closes it.
  void block(const Stmt& stmt, const std::vector<std::string>& prologue = {});

  const Unit& unit_;
  LineWriter out_;
  bool is_in_constant_ = false;

 private:
  Code address_of(const Expr& expr);
  Code member(const Expr& expr);
  void for_loop(const Stmt& stmt);

  std::unordered_map<const Record*, std::string> record_names_;
  int folded_ = 0;
  const Expr* addressed_ = nullptr;
};

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

}  // namespace kernwerk::lang
