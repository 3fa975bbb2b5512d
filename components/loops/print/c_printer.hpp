#pragma once

#include "lang/print/printer.hpp"
#include "loops/print/definitions.hpp"

namespace kernwerk::loops {

/// Prints a routine's expressions and statements: as OpenCL C, or for messages as the user spelled them.
/// Statements come as whole lines.
class CPrinter : public lang::Printer {
 public:
  /// With `marks_lines`, a #line before each statement lets the bounds checks name its place in the C file.
  CPrinter(const lang::Unit& unit, bool is_for_device, bool marks_lines = false);

  std::string text(const Expr& expr) { return expression(expr).text; }
  /// The structs of the file, and then the definitions.
  std::string file_scope(const Definitions& definitions);

 protected:
  static std::string braced(const std::string& head, std::string_view body, std::string_view tail = "");

  std::string lines(const Stmt& stmt);
  std::string contents(const Stmt& block);
  /// All of a loop but its body, which `body` prints.
  std::string loop_around(const Stmt& loop, const std::function<std::string()>& body);
  /// What comes before a line of the user's.
  std::string origin(lang::Location where) const;

  /// With no semicolon.
  virtual std::string declaration(const Object& object) { return variable(object); }
  /// A `return`, or a `break` or `continue` whose loop is not printed.
  virtual std::string outward_jump(const Stmt& jump);

  lang::Code expression(const Expr& expr) override;
  std::string simple_type(Type type) override { return simple_name(type); }

  int loops_ = 0;  ///< How many are open in the output.

 private:
  bool is_reserved(std::string_view word) const override;
  std::string qualifiers(Type type) override;
  std::string aligned(const std::string& declaration, Type type) override;
  void define(const lang::Record& record, const std::string& head) override;
  std::string list(const Expr& expr) override;
  lang::Code literal(const Expr& value) override;
  std::string definition(const lang::Function& helper);

  bool is_for_device_;
  bool marks_lines_;
  std::string record_definitions_;
  int switches_ = 0;
};

}  // namespace kernwerk::loops
