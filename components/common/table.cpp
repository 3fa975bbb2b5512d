#include "common/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <locale>

#include <kernwerk/error.hpp>

namespace kernwerk::tools {
namespace {

constexpr std::size_t max_rows_above_header = 50;
constexpr std::ptrdiff_t max_names_shown = 10;
constexpr std::size_t max_text_bytes = std::size_t{1} << 30;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

[[noreturn]] void refuse(const std::string& message) { throw Error{ErrorKind::io, message}; }

/// Steps through the rows that hold something.
struct Reader {
  std::string_view rest;
  char separator = ',';
  std::size_t next_line = 1;
  std::size_t line = 0;
  std::vector<std::string> fields;
  std::vector<std::string_view> written;  ///< The fields with their quotes and spaces.
  std::string_view line_end;
  std::size_t width = 0;  ///< Up to the last field that is not empty.
  bool open_quote = false;

  bool next() {
    for (width = 0; width == 0 && !rest.empty();) {
      line = next_line;
      fields.clear();
      written.clear();
      do {
        const char* start = rest.data();
        fields.push_back(field());
        written.emplace_back(start, rest.data());
        if (!fields.back().empty()) width = fields.size();
      } while (take(separator));
      const char* end = rest.data();
      take('\r');
      take('\n');
      line_end = {end, rest.data()};
      ++next_line;
    }
    return width > 0;
  }

  bool take(char character) {
    if (!rest.starts_with(character)) return false;
    rest.remove_prefix(1);
    return true;
  }

  std::string field() {
    while (take(' ')) {
    }
    std::string text;
    for (open_quote = take('"'); open_quote && !rest.empty();) {
      if (take('"') && !rest.starts_with('"')) {
        open_quote = false;
      } else {
        next_line += rest.front() == '\n';
        text += rest.front();
        rest.remove_prefix(1);
      }
    }
    const auto ends = [&](char c) { return c == separator || c == '\n' || c == '\r'; };
    const auto plain = static_cast<std::size_t>(std::ranges::find_if(rest, ends) - rest.begin());
    text += rest.substr(0, plain);
    rest.remove_prefix(plain);
    text.erase(text.find_last_not_of(" \t") + 1);
    return text.erase(0, text.find_first_not_of(" \t"));
  }
};

std::optional<double> parse_plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) return {};
  return value;
}

std::optional<double> parse_number(std::string_view text, bool decimal_comma) {
  if (const auto value = decimal_comma ? std::nullopt : parse_plain_number(text)) return value;
  constexpr std::string_view minus_sign = "\xE2\x88\x92";
  std::string plain{text.substr(text.starts_with('+') && !text.starts_with("+-"))};
  if (plain.starts_with(minus_sign)) plain.replace(0, minus_sign.size(), "-");
  if (decimal_comma) {
    // Beside decimal commas, a point may well part thousands.
    if (plain.find('.') != std::string::npos) return {};
    std::ranges::replace(plain, ',', '.');
  }
  return parse_plain_number(plain);
}

/// A reader that has just read the header, or one of no width.
Reader find_header(std::string_view text, std::vector<std::string> known) {
  std::ranges::transform(known, known.begin(), folded);
  Reader best;
  std::pair<std::ptrdiff_t, std::ptrdiff_t> best_score{known.empty() ? 0 : 1, 0};
  for (const char separator : {',', ';', '\t'}) {
    Reader reader{text, separator};
    for (std::size_t row = 0; row <= max_rows_above_header && reader.next(); ++row) {
      const auto is_known = [&](const std::string& name) {
        return std::ranges::count(known, folded(name)) > 0;
      };
      const auto is_name = [](const std::string& name) {
        return !name.empty() && !parse_number(name, false);
      };
      const std::pair score{std::ranges::count_if(reader.fields, is_known),
                            std::ranges::count_if(reader.fields, is_name)};
      if (score > best_score) {
        best = reader;
        best_score = score;
      }
    }
  }
  return best;
}

/// Spreadsheets take a cell that starts with one of these for a formula, unless it is a number.
bool starts_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && first + 1 < text.size() &&
         std::string_view{"=+-@"}.find(text[first]) != std::string_view::npos;
}

/// Unlike "-5 m" or "+49 30 1234", which a spreadsheet can only misread.
bool would_run(std::string_view cell) {
  return starts_like_formula(cell) && cell.find_first_of("=@(|!") != std::string_view::npos;
}

/// The offset of the first byte that is not UTF-8, or the text's size.
std::size_t valid_utf8_length(std::string_view text) {
  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const auto* start = reinterpret_cast<const char8_t*>(text.data());
  std::mbstate_t state{};
  return static_cast<std::size_t>(utf8.length(state, start, start + text.size(), text.size()));
}

/// With its byte-order mark, if it has one.
std::string read_utf8(const std::filesystem::path& path) {
  std::ifstream file{path, std::ios::binary};
  std::string text;
  std::array<char, 1 << 16> block;
  unsigned char bits_used = 0;
  while (const auto count = static_cast<std::size_t>(file.read(block.data(), block.size()).gcount())) {
    if (std::memchr(block.data(), 0, count))
      refuse(path.string() + " is not UTF-8 text, but UTF-16 or no text at all; save it as UTF-8");
    if (text.append(block.data(), count).size() > max_text_bytes) refuse(path.string() + " is over 1 GiB");
    for (std::size_t i = 0; i < count; ++i) bits_used |= static_cast<unsigned char>(block[i]);
  }
  if (!file.eof()) {
    const int cause = errno;
    throw Error{cause == ENOENT ? ErrorKind::not_found : ErrorKind::io,
                fmt::format("cannot read {}: {}", path.string(), std::strerror(cause))};
  }
  const bool is_ascii = bits_used < 0x80;
  if (const std::size_t valid = is_ascii ? text.size() : valid_utf8_length(text); valid < text.size()) {
    refuse(fmt::format(
        "{}, line {}: the text is not UTF-8. Its encoding may be Windows-1252, in which Excel saves a plain "
        "CSV; save it as 'CSV UTF-8'",
        path.string(), std::ranges::count(std::string_view{text}.substr(0, valid), '\n') + 1));
  }
  return text;
}

}  // namespace

Table::Table(const std::filesystem::path& path, const std::vector<std::string>& known)
    : file_{path}, source_{read_utf8(path)}, byte_order_mark_{source_.starts_with(byte_order_mark)} {
  if (byte_order_mark_) source_.erase(0, byte_order_mark.size());
  parse(known);
}

Table::Table(std::string file, std::string text, const std::vector<std::string>& known)
    : file_{std::move(file)}, source_{std::move(text)} {
  parse(known);
}

void Table::parse(const std::vector<std::string>& known) {
  Reader reader = find_header(source_, known);
  if (reader.width == 0) {
    if (!Reader{source_}.next()) refuse(file_ + " is empty");
    const std::vector shown(known.begin(),
                            known.begin() + std::min<std::ptrdiff_t>(std::ssize(known), max_names_shown));
    refuse(fmt::format("{} has no header that names a column such as: {}", file_, fmt::join(shown, ", ")));
  }
  names_ = reader.fields;
  separator_ = reader.separator;
  header_start_ = static_cast<std::size_t>(reader.written.front().data() - source_.data());
  const std::size_t named = reader.width;
  while (reader.next()) {
    lines_.push_back(reader.line);
    if (reader.open_quote) refuse(place(rows() - 1) + ": a quote is never closed");
    if (reader.width > named) {
      refuse(fmt::format("{} has {} fields, but the header has {}", place(rows() - 1), reader.width, named));
    }
    reader.fields.resize(names_.size());
    for (const std::string& field : reader.fields) {
      ends_.push_back((cells_ += field).size());
      decimal_comma_ |=
          reader.separator != ',' && field.find(',') != std::string::npos && parse_number(field, true);
    }
  }
}

std::optional<std::size_t> Table::find(std::string_view name) const {
  std::optional<std::size_t> found;
  for (std::size_t column = 0; column < names_.size(); ++column) {
    if (folded(names_[column]) != folded(name)) continue;
    if (found) refuse(fmt::format("{} has two columns named '{}'", file_, name));
    found = column;
  }
  return found;
}

std::size_t Table::column(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  refuse(fmt::format("{} has no column '{}'; it has: {}", file_, name, fmt::join(names_, ", ")));
}

std::string_view Table::text(std::size_t row, std::size_t column) const {
  const std::size_t cell = row * names_.size() + column, begin = cell == 0 ? 0 : ends_[cell - 1];
  return std::string_view{cells_}.substr(begin, ends_[cell] - begin);
}

std::optional<double> Table::try_number(std::size_t row, std::size_t column) const {
  return parse_number(text(row, column), decimal_comma_);
}

double Table::number(std::size_t row, std::size_t column) const {
  if (const auto value = try_number(row, column)) return *value;
  const std::string_view cell = text(row, column);
  if (cell.empty()) refuse(fmt::format("{}: column '{}' is empty", place(row), names_[column]));
  refuse(fmt::format("{}: '{}' in column '{}' is not a number like {}", place(row), cell.substr(0, 60),
                     names_[column],
                     decimal_comma_ ? "-1234,5 (other cells have decimal commas)" : "-1234.5"));
}

std::string Table::place(std::size_t row) const { return fmt::format("{}, line {}", file_, lines_[row]); }

std::string Table::with_columns(const std::vector<std::string>& names,
                                const std::function<std::vector<std::string>(std::size_t)>& cells_of) const {
  std::string text{byte_order_mark_ ? byte_order_mark : ""};
  Reader reader{std::string_view{source_}.substr(header_start_), separator_};
  std::string_view line_end = "\n";
  for (std::size_t done = 0; reader.next(); ++done) {
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (column > 0) text += separator_;
      if (column >= reader.fields.size()) continue;
      if (would_run(reader.fields[column])) {
        text += csv_field(reader.fields[column]);
      } else {
        text += reader.written[column];
      }
    }
    for (const std::string& cell : done == 0 ? names : cells_of(done - 1))
      (text += separator_) += csv_field(cell);
    if (!reader.line_end.empty()) line_end = reader.line_end;
    text += line_end;
  }
  return text;
}

std::string folded(std::string_view name) {
  std::string result;
  for (const char c : name) {
    if (c != ' ' && c != '-' && c != '_')
      result += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return result;
}

std::string read_text(const std::filesystem::path& path) {
  std::string text = read_utf8(path);
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

std::string csv_field(std::string_view text) {
  std::string field = starts_like_formula(text) && !parse_number(text, false) ? "'" : "";
  if (text.find_first_of(",;\t\"\r\n") == std::string_view::npos) return field += text;
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return '"' + field + '"';
}

std::string_view without_text_mark(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') && starts_like_formula(cell.substr(1)));
}

}  // namespace kernwerk::tools
