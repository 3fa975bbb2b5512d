#include "lang/print/line_writer.hpp"

#include <algorithm>

namespace kernwerk::lang {
namespace {

/// Bytes past ASCII stay as they are: not every compiler reads escapes in a #line.
std::string quote_path(std::string_view path) {
  std::string text = "\"";
  for (const char c : path) {
    if (c == '"' || c == '\\') text += '\\';
    text += (c >= 0 && c < ' ') || c == '?' ? '_' : c;
  }
  return text + '"';
}

}  // namespace

void LineWriter::write(Location where, std::string_view code) {
  if (is_line_open_ && where.file == file_ && where.line == line_) {
    text_ += ' ';
  } else {
    end_line();
    constexpr int most_blank_lines = 2;
    if (where.file != file_) {
      text_ += fmt::format("#line {} {}\n", std::max(where.line, 1), quote_path(*where.file));
    } else if (where.line < line_ || where.line > line_ + most_blank_lines) {
      text_ += fmt::format("#line {}\n", std::max(where.line, 1));
    } else {
      text_.append(static_cast<std::size_t>(where.line - line_), '\n');
    }
    file_ = where.file;
    line_ = where.line;
    text_.append(2 * static_cast<std::size_t>(std::min(depth_, 20)), ' ');
    is_line_open_ = true;
  }
  text_ += code;
}

void LineWriter::line(std::string_view code) {
  end_line();
  text_.append(code) += '\n';
  ++line_;
}

void LineWriter::end_line() {
  if (!is_line_open_) return;
  text_ += '\n';
  ++line_;
  is_line_open_ = false;
}

std::string LineWriter::finish() {
  end_line();
  return std::move(text_);
}

}  // namespace kernwerk::lang
