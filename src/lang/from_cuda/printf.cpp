// OpenCL's printf takes its format and its strings only as literals, and knows fewer lengths than C's.

#include <fmt/format.h>

#include "lang/from_cuda/writer.hpp"
#include "lang/preprocess/lexer.hpp"

namespace kernwerk::lang::from_cuda {
namespace {

std::string_view up_to_zero(std::string_view text, std::size_t start) {
  text.remove_prefix(std::min(start, text.size()));
  return text.substr(0, text.find('\0'));
}

std::string_view take(std::string_view& rest, std::string_view characters) {
  const std::string_view run = rest.substr(0, rest.find_first_not_of(characters));
  rest.remove_prefix(run.size());
  return run;
}

}  // namespace

void Writer::for_each_text(const Operand& pointer, const std::function<void(std::string_view)>& known,
                           const std::function<void()>& otherwise) {
  bool is_open = false;
  for (const std::size_t object : origins_.of(pointer).objects) {
    const std::optional<std::string>& text = kernel_.objects[object].text;
    if (!text) continue;
    if (pointer.is_address()) return known(up_to_zero(*text, pointer.bits));
    const Operand start{Operand::Kind::address, pointer_type, object};
    put(fmt::format("{}if ({} == {}) {{", std::exchange(is_open, true) ? "else " : "", as_integer(pointer),
                    as_integer(start)));
    known(up_to_zero(*text, 0));
    put("}");
  }
  put(is_open ? "else {" : "{");
  otherwise();
  put("}");
}

void Writer::write_print(const Instruction& call) {
  constexpr std::string_view unknown = "a printf format that is not a string literal";
  bool has_literal = false;
  const auto print = [&](std::string_view format) {
    has_literal = true;
    print_format(call, format, 1, {});
  };
  for_each_text(call.operands[0], print, [&] {
    if (!has_literal) refuse(where_, unknown);
    write({.op = Op::fault,
           .text = fmt::format("{}:{}: {}", *where_.file, where_.line, unknown),
           .where = where_});
  });
}

void Writer::print_format(const Instruction& call, std::string_view rest, std::size_t next, Printed done) {
  const auto argument = [&]() -> const Operand& {
    if (next == call.operands.size()) fail_at(where_, "printf's format needs more arguments");
    return call.operands[next++];
  };
  const auto flush = [&] {
    if (!done.format.empty()) put(fmt::format("printf({}{});", quote(done.format), done.values));
  };
  while (!rest.empty()) {
    const std::size_t plain = rest.starts_with("%%") ? 2 : rest[0] == '%' ? 0 : 1;
    done.format += rest.substr(0, plain);
    rest.remove_prefix(std::max<std::size_t>(plain, 1));
    if (plain > 0) continue;
    const std::string_view options = take(rest, "-+ #.*0123456789"), length = take(rest, "hlztjL");
    if (rest.empty() || std::string_view{"diouxXfFeEgGaAcsp"}.find(rest[0]) == npos)
      fail_at(where_, "printf's format has an invalid conversion");
    const char letter = rest[0];
    rest.remove_prefix(1);
    Printed with = done;
    with.format.append("%").append(options);
    for (const char c : options) {
      if (c == '*') with.values += ", (int)" + value(argument());
    }
    const Operand& printed = argument();
    const bool wants_real = std::string_view{"fFeEgGaA"}.find(letter) != npos;
    if (wants_real != printed.type.is_real() || (letter == 's' && !printed.type.is_pointer()))
      fail_at(where_, "printf's %{} does not fit the type of value {}", letter, next - 1);
    if (letter == 's') {
      const auto with_literal = [&](std::string_view text) {
        print_format(call, rest, next, {with.format + 's', with.values + ", " + quote(text)});
      };
      return for_each_text(printed, with_literal, [&] {
        flush();
        print_string(printed, options);
        print_format(call, rest, next, {});
      });
    }
    const bool is_long = letter == 'p' || (!length.empty() && length[0] != 'h');
    const std::string_view type = is_long          ? "long"
                                  : length == "hh" ? "char"
                                  : length == "h"  ? "short"
                                                   : "int";
    done = std::move(with);
    done.format += wants_real      ? fmt::format("{}", letter == 'F' ? 'f' : letter)
                   : letter == 'p' ? "#lx"
                                   : fmt::format("{}{}", is_long ? "l" : "", letter);
    done.values +=
        wants_real ? ", " : fmt::format(", ({}{})", letter == 'd' || letter == 'i' ? "" : "u", type);
    done.values += value(printed);
  }
  flush();
}

/// A string in memory goes out a character at a time.
void Writer::print_string(const Operand& pointer, std::string_view options) {
  if (options.find('*') != npos) refuse(where_, "printf's * with a string that is not a literal");
  const bool is_left = take(options, "-+ #0").find('-') != npos;
  const std::string_view width = take(options, "0123456789");
  const std::string most = take(options, ".").empty()
                               ? "INT_MAX"
                               : std::to_string(std::stoi(fmt::format("0{}", options.substr(0, 9))));
  through(pointer, [&](std::string_view, const std::string& address) {
    const std::string padding =
        fmt::format(R"(for (int i = n; i < {}; ++i) printf(" ");)", width.empty() ? "0" : width);
    return fmt::format(
        R"(int n = 0; while (n < {0} && ({1})[n]) ++n; {2} for (int i = 0; i < n; ++i) printf("%c", ({1})[i]); {3})",
        most, address, is_left ? "" : padding, is_left ? padding : "");
  });
}

}  // namespace kernwerk::lang::from_cuda
