// printf. CUDA's knows no vectors and no %hh, and takes 32 arguments at most, so the format is rewritten.

#include "lang/constant.hpp"
#include "lang/print/cuda_printer.hpp"

namespace kernwerk::lang {
namespace {

constexpr std::size_t most_arguments = 32;

std::string format_of(const Expr& call) {
  const Expr* format = &call.operand();
  for (int step = 0; step < limits::nesting; ++step) {
    const bool is_table = format->kind == ExprKind::object && format->type.space == Space::constant;
    const Expr* inner = format->kind == ExprKind::convert ? format->operands[0]
                        : is_table                        ? format->object->initializer
                                                          : fixed_initializer(*format);
    if (!inner) break;
    format = inner;
  }
  std::string text{format->text};
  if (format->kind == ExprKind::list) {
    for (const Expr* character : format->operands)
      text += static_cast<char>(character ? integer_value(*character).value_or(0) : 0);
  } else if (format->kind != ExprKind::string) {
    fail_at(call.where, "printf's format must be known when the program is built");
  }
  return text.substr(0, text.find('\0'));
}

struct Conversion {
  std::string_view options;  ///< Flags, width and precision.
  int lanes = 1;
  std::string_view length;
  char letter = 0;
};

/// Removes one conversion from the front of `rest`, which starts after the percent sign.
Conversion take_conversion(std::string_view& rest, Location where) {
  const auto take = [&](std::string_view characters) {
    const std::string_view run = rest.substr(0, rest.find_first_not_of(characters));
    rest.remove_prefix(run.size());
    return run;
  };
  Conversion conversion{take("-+ #.*0123456789")};
  const bool is_vector = take("v") == "v";
  const std::string_view lanes = take("0123456789");
  conversion.length = take("hl");
  if (rest.empty() || std::string_view{"diouxXfFeEgGaAcsp%"}.find(rest[0]) == std::string_view::npos ||
      (is_vector && !is_one_of(lanes, "2 3 4 8 16"))) {
    fail_at(where, "printf's format has an invalid conversion");
  }
  if (is_vector) conversion.lanes = std::stoi(std::string{lanes});
  conversion.letter = rest[0];
  rest.remove_prefix(1);
  return conversion;
}

/// The C++ type that a value is converted to for printing; empty if the value does not fit the conversion.
std::string printed_type(const Conversion& conversion, Type type) {
  const char letter = conversion.letter;
  if (letter == 's' || letter == 'p') return type->is_pointer() ? "const char *" : "";
  if (!type->is_numeric() || type->lanes != conversion.lanes) return "";
  if (std::string_view{"fFeEgGaA"}.find(letter) != std::string_view::npos)
    return type->has_floats() ? "double" : "";
  if (type->has_floats()) return "";
  const std::string_view length = conversion.length;
  return std::string{letter == 'd' || letter == 'i' ? "signed " : "unsigned "} + (length == "hh"  ? "char"
                                                                                  : length == "h" ? "short"
                                                                                  : length.starts_with('l')
                                                                                      ? "long long"
                                                                                      : "int");
}

}  // namespace

Code CudaPrinter::print_call(const Expr& call) {
  const std::string whole = format_of(call);
  std::string body;
  std::string format;
  std::vector<std::string> values;
  const auto flush = [&] {
    body += fmt::format("::printf({}{}{}); ", quote(format), values.empty() ? "" : ", ", join(values));
    format.clear();
    values.clear();
  };
  std::size_t next = 1;
  const auto take_argument = [&] {
    if (next == call.operands.size()) fail_at(call.where, "printf's format needs more arguments");
    return next++;
  };
  for (std::string_view rest = whole; !rest.empty();) {
    format += rest[0];
    rest.remove_prefix(1);
    if (format.back() != '%') continue;
    format.pop_back();
    const Conversion conversion = take_conversion(rest, call.where);
    if (conversion.letter == '%') {
      format += "%%";
      continue;
    }
    std::vector<std::string> stars;
    for (const char c : conversion.options) {
      if (c == '*') stars.push_back(fmt::format("(int)a{}", take_argument()));
    }
    const std::size_t argument = take_argument();
    const Type type = call.operand(argument).type;
    const std::string printed = printed_type(conversion, type);
    if (printed.empty())
      fail_at(call.operand(argument).where, "printf's %{} cannot print '{}'", conversion.letter,
              to_string(type));
    for (int lane = 0; lane < conversion.lanes; ++lane) {
      if (values.size() + stars.size() >= most_arguments) flush();
      format += fmt::format("{}%{}{}{}", lane > 0 ? "," : "", conversion.options,
                            printed.ends_with("long") ? "ll" : "",
                            conversion.letter == 'F' ? 'f' : conversion.letter);
      values.insert(values.end(), stars.begin(), stars.end());
      values.push_back(
          fmt::format("({})a{}{}", printed, argument, type->is_vector() ? fmt::format(".s[{}]", lane) : ""));
    }
  }
  flush();
  std::vector<std::string> parameters;
  std::vector<std::string> given;
  for (std::size_t i = 1; i < call.operands.size(); ++i) {
    parameters.push_back(declare(call.operand(i).type.unqualified(), fmt::format("a{}", i)));
    given.push_back(operand(call.operand(i)));
  }
  return {fmt::format("([]({}) {{ {}return 0; }})({})", join(parameters), body, join(given))};
}

}  // namespace kernwerk::lang
