#pragma once

#include <string>
#include <string_view>

#include "lang/basics.hpp"

namespace kernwerk::lang {

/// Lays code out so that a compiler sees each piece on the line that the user wrote it on.
class LineWriter {
 public:
  /// Writes `code` as part of the source line `where`.
  void write(Location where, std::string_view code);
  /// Goes on with the current line.
  void append(std::string_view code) { text_ += code; }
  /// Writes a whole line that belongs to no source line.
  void line(std::string_view code);

  void indent() { ++depth_; }
  void outdent() { --depth_; }
  std::string finish();

 private:
  void end_line();

  std::string text_;
  const std::string* file_ = nullptr;
  int line_ = 0;
  int depth_ = 0;
  bool is_line_open_ = false;
};

}  // namespace kernwerk::lang
