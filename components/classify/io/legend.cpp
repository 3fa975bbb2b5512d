#include "io/legend.hpp"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <stb_easy_font.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/colours.hpp"

namespace kernwerk::classify {
namespace {

/// The font has only ASCII, so accents are dropped.
std::string plain_letters(const std::string& text) {
  constexpr std::string_view from_0xc0 = "AAAAAAACEEEEIIIIDNOOOOOxOUUUUYPsaaaaaaaceeeeiiiidnooooo/ouuuuypy";
  const GdalMessages quiet;
  char* latin = CPLRecode(text.c_str(), CPL_ENC_UTF8, CPL_ENC_ISO8859_1);
  std::string plain = std::string{latin}.substr(0, 48);
  CPLFree(latin);
  for (char& c : plain) {
    const auto code = static_cast<unsigned char>(c);
    if (code < ' ' || code > '~') c = code >= 0xc0 ? from_0xc0[code - 0xc0U] : '?';
  }
  return plain;
}

class Canvas {
 public:
  static constexpr int text_scale = 2;

  Canvas(int width, int height) : all_{0, 0, width, height}, pixels_(all_.pixels(), Colour{255, 255, 255}) {}

  void fill(const Window& box, const Colour& colour) {
    const auto [x, y, width, height] = box.within(all_);
    for (int row = y; row < y + height && width > 0; ++row)
      std::fill_n(&pixels_[all_.index(x, row)], width, colour);
  }

  void print(int x, int y, std::string text) {
    // Each stroke is a rectangle of four vertices, and a vertex has x, y and two more words.
    std::vector<std::array<float, 16>> strokes(16 * text.size());
    const int bytes = static_cast<int>(strokes.size() * sizeof strokes[0]);
    strokes.resize(
        static_cast<std::size_t>(stb_easy_font_print(0, 0, text.data(), nullptr, strokes.data(), bytes)));
    const auto scaled = [](float units) { return static_cast<int>(units) * text_scale; };
    for (const auto& stroke : strokes) {
      fill({x + scaled(stroke[0]), y + scaled(stroke[1]), scaled(stroke[8] - stroke[0]),
            scaled(stroke[9] - stroke[1])},
           {});
    }
  }

  std::string png() const {
    std::string bytes;
    const auto append = [](void* to, void* data, int size) {
      static_cast<std::string*>(to)->append(static_cast<char*>(data), static_cast<std::size_t>(size));
    };
    if (!stbi_write_png_to_func(append, &bytes, all_.width, all_.height, 3, pixels_.data(), 0))
      throw std::bad_alloc{};
    return bytes;
  }

 private:
  Window all_;
  std::vector<Colour> pixels_;
};

std::vector<int> even_steps(int size, double scale) {
  std::vector<int> steps(static_cast<std::size_t>(std::max(std::lround(size * scale), 1L)));
  for (std::size_t i = 0; i < steps.size(); ++i) {
    steps[i] = static_cast<int>((2 * i + 1) * static_cast<std::size_t>(size) / (2 * steps.size()));
  }
  return steps;
}

}  // namespace

Legend::Legend(const std::vector<Class>& classes) : class_count{classes.size()} {
  const std::int32_t lowest = classes.front().code, highest = classes.back().code;
  type = lowest < 0 || highest >= UINT16_MAX - 1 ? GDT_Int32
         : highest >= UINT8_MAX - 1              ? GDT_UInt16
                                                 : GDT_Byte;
  if (lowest <= INT32_MIN + 1) refuse("the class code {} is too low for a map", lowest);
  codes[no_data] = type == GDT_Int32 ? INT32_MIN : type == GDT_UInt16 ? UINT16_MAX : UINT8_MAX;
  codes[unclassified] = codes[no_data] + (type == GDT_Int32 ? 1 : -1);
  names[unclassified] = "unclassified";
  colours[no_data] = {255, 255, 255};
  std::ranges::copy(colours_for(classes, {colours[unclassified], colours[no_data]}), colours.begin());
  for (std::size_t index = 0; index < class_count; ++index) {
    const Class& item = classes[index];
    codes[index] = item.code;
    names[index] = item.name.empty() ? std::to_string(item.code) : item.name;
  }
}

std::vector<std::size_t> Legend::shown(bool any_unclassified) const {
  std::vector<std::size_t> indices(class_count);
  std::iota(indices.begin(), indices.end(), 0);
  if (any_unclassified) indices.push_back(unclassified);
  return indices;
}

QuickLook::QuickLook(const Window& map) {
  double scale = 1000.0 / std::max(map.width, map.height);
  if (scale > 1) scale = std::floor(scale);
  columns_ = even_steps(map.width, scale);
  rows_ = even_steps(map.height, scale);
  classes_.assign(columns_.size() * rows_.size(), no_data);
}

void QuickLook::add(const Window& window, const std::uint8_t* classes) {
  const auto first_from = [](const std::vector<int>& steps, int start) {
    return static_cast<std::size_t>(std::ranges::lower_bound(steps, start) - steps.begin());
  };
  const std::size_t left = first_from(columns_, window.x),
                    right = first_from(columns_, window.x + window.width);
  for (std::size_t y = first_from(rows_, window.y); y < first_from(rows_, window.y + window.height); ++y) {
    for (std::size_t x = left; x < right; ++x)
      classes_[y * columns_.size() + x] = classes[window.index(columns_[x], rows_[y])];
  }
}

std::string QuickLook::png(const Legend& legend, bool any_unclassified) const {
  constexpr int margin = 16, line = 28, swatch = 20, lines_in_column = 34;
  const std::vector<std::size_t> shown = legend.shown(any_unclassified);
  std::vector<std::string> captions;
  int column_width = 0;
  for (const std::size_t index : shown) {
    const std::string code = std::to_string(legend.codes[index]);
    captions.push_back(plain_letters(legend.names[index] == code ? code : code + "  " + legend.names[index]));
    column_width = std::max(column_width,
                            Canvas::text_scale * stb_easy_font_width(captions.back().data()) + line + margin);
  }
  const Window map{0, 0, static_cast<int>(columns_.size()), static_cast<int>(rows_.size())};
  const int count = static_cast<int>(shown.size());
  Canvas canvas{map.width + margin + ((count - 1) / lines_in_column + 1) * column_width,
                std::max(map.height, 2 * margin + std::min(count, lines_in_column) * line)};
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) canvas.fill({x, y, 1, 1}, legend.colours[classes_[map.index(x, y)]]);
  }
  for (int entry = 0; entry < count; ++entry) {
    const int x = map.width + margin + entry / lines_in_column * column_width,
              y = margin + entry % lines_in_column * line;
    canvas.fill({x, y, swatch, swatch}, legend.colours[shown[static_cast<std::size_t>(entry)]]);
    canvas.print(x + line, y + 3, captions[static_cast<std::size_t>(entry)]);
  }
  return canvas.png();
}

}  // namespace kernwerk::classify
