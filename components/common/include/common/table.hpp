#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernwerk::tools {

/// A CSV file as people save it: UTF-8, with commas, semicolons or tabs, any line ends, quotes, empty rows, a
/// title above the header, and decimal commas. Failures are `Error`s that name the file, line and column.
class Table {
 public:
  /// The header is the row near the top that holds the most of `known`; it must hold one. With no known
  /// names, it is the first of the rows with the most words.
  Table(const std::filesystem::path& path, const std::vector<std::string>& known);

  /// Of the text that `read_text` gave for `file`.
  Table(std::string file, std::string text, const std::vector<std::string>& known);

  /// As they are written, without the spaces around them. An unused column has an empty name.
  const std::vector<std::string>& names() const { return names_; }
  std::size_t rows() const { return lines_.size(); }

  /// Names are compared by `folded`. A name that stands twice is an error.
  std::optional<std::size_t> find(std::string_view name) const;
  std::size_t column(std::string_view name) const;

  std::string_view text(std::size_t row, std::size_t column) const;

  /// Empty unless the cell is a finite number.
  std::optional<double> try_number(std::size_t row, std::size_t column) const;
  double number(std::size_t row, std::size_t column) const;

  /// "poses.csv, line 7", to begin a message with.
  std::string place(std::size_t row) const;

  /// The header and the rows as the file has them, each with more cells at its end. The only cells that
  /// change are those that a spreadsheet would run: they get an apostrophe in front.
  std::string with_columns(const std::vector<std::string>& names,
                           const std::function<std::vector<std::string>(std::size_t row)>& cells_of) const;

 private:
  void parse(const std::vector<std::string>& known);

  std::string file_;
  std::string source_;
  bool byte_order_mark_ = false;
  std::size_t header_start_ = 0;  ///< In the source.
  char separator_ = ',';
  std::vector<std::string> names_;
  std::string cells_;               ///< All of them, back to back.
  std::vector<std::size_t> ends_;   ///< Of each cell.
  std::vector<std::size_t> lines_;  ///< Of each row.
  bool decimal_comma_ = false;
};

/// In lower case, without spaces, hyphens and underscores: "Source X" is "source_x".
std::string folded(std::string_view name);

/// A text file without its byte-order mark. One that is not UTF-8 text, or is over 1 GiB, is refused.
std::string read_text(const std::filesystem::path& path);

/// Text as one field of a CSV file. If a spreadsheet would take it for a formula, it gets an apostrophe in
/// front.
std::string csv_field(std::string_view text);

/// Takes that apostrophe off again.
std::string_view without_text_mark(std::string_view cell);

}  // namespace kernwerk::tools
