#include "io/colours.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <iterator>
#include <numeric>
#include <sstream>

#include "compute/common.hpp"

namespace kernwerk::classify {
namespace {

struct Custom {
  std::string_view words;  ///< One that ends in * stands for all that begin so.
  Colour colour;
};

/// Where a name has words of several rows, the first row counts: "forested wetland" is a wetland.
constexpr std::array<Custom, 12> customs{{
    {"shadow*", {70, 70, 85}},
    {"cloud*", {200, 200, 210}},
    {"wetland* marsh* swamp* bog bogs mangrove* peat*", {70, 175, 170}},
    {"clear* deforest* logged burn*", {200, 130, 70}},
    {"forest* rainforest* wood* tree trees conifer* broadlea* deciduous evergreen", {20, 110, 50}},
    {"snow* ice glacier*", {225, 240, 250}},
    {"water* river* lake* sea ocean reservoir* pond*", {40, 100, 200}},
    {"urban* built* building* city town* settlement* residential industrial develop* impervious road*",
     {210, 40, 40}},
    {"crop* agri* farm* arable cultivat* orchard* paddy", {240, 205, 70}},
    {"shrub* scrub* bush* heath* savanna*", {150, 160, 60}},
    {"grass* herb* pasture* meadow* rangeland* vegetat*", {160, 210, 100}},
    {"bare* barren soil* sand* rock* desert* fallow", {190, 160, 120}},
}};

std::vector<std::string> words_in(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return static_cast<unsigned char>(c) < 128 && c != '*' && (c < 'a' || c > 'z'); },
      ' ');
  std::istringstream stream{text};
  return {std::istream_iterator<std::string>{stream}, {}};
}

std::optional<Colour> customary_colour(const std::string& name) {
  std::vector<std::string> words = words_in(lowered(name));
  // What follows "non" or "not" is just what the class is not.
  words.erase(
      std::ranges::find_if(
          words, [](const std::string& word) { return word == "non" || word == "not" || word == "no"; }),
      words.end());
  for (const Custom& custom : customs) {
    for (const std::string& known : words_in(std::string{custom.words})) {
      const auto fits = [&](const std::string& word) {
        return known.ends_with('*') ? word.starts_with(known.substr(0, known.size() - 1)) : word == known;
      };
      if (std::ranges::any_of(words, fits)) return custom.colour;
    }
  }
  return {};
}

/// The squared distance to the nearest of them.
int gap_to(const std::vector<Colour>& used, const Colour& colour) {
  int gap = INT_MAX;
  for (const Colour& other : used) {
    gap = std::min(gap, std::inner_product(colour.begin(), colour.end(), other.begin(), 0, std::plus{},
                                           [](int a, int b) { return (a - b) * (a - b); }));
  }
  return gap;
}

/// The colour itself or, for a second and third kind of forest, a lighter or darker shade that is free.
std::optional<Colour> free_shade(const Colour& colour, const std::vector<Colour>& used) {
  if (std::ranges::count(used, colour) == 0) return colour;
  for (const double lightening : {0.25, -0.4, 0.5, -0.65, 0.72}) {
    Colour shade = colour;
    for (std::uint8_t& channel : shade)
      channel = static_cast<std::uint8_t>(channel + lightening * (lightening > 0 ? 255 - channel : channel));
    if (gap_to(used, shade) > 28 * 28) return shade;
  }
  return {};
}

/// Of some hundred hues at three brightnesses, the one farthest from those in use.
Colour distinct_colour(const std::vector<Colour>& used) {
  Colour best{};
  for (int step = 0, widest = -1; step < 300; ++step) {
    const double hue = 0.021 * step, middle = 105 + 35 * (step % 3);
    const auto channel = [&](double phase) {
      return static_cast<std::uint8_t>(middle + 80 * std::cos(hue - phase));
    };
    const Colour colour{channel(0), channel(2.0944), channel(4.1888)};
    const int gap = gap_to(used, colour);
    if (gap > widest) best = colour;
    widest = std::max(widest, gap);
  }
  return best;
}

}  // namespace

std::vector<Colour> colours_for(const std::vector<Class>& classes, std::vector<Colour> used) {
  for (const Class& item : classes) {
    if (item.colour) used.push_back(*item.colour);
  }
  std::vector<Colour> colours(classes.size());
  std::vector<std::size_t> colourless;
  for (std::size_t index = 0; index < classes.size(); ++index) {
    std::optional<Colour> colour = classes[index].colour;
    if (const auto custom = customary_colour(classes[index].name); custom && !colour)
      colour = free_shade(*custom, used);
    if (colour) {
      used.push_back(colours[index] = *colour);
    } else {
      colourless.push_back(index);
    }
  }
  for (const std::size_t index : colourless) used.push_back(colours[index] = distinct_colour(used));
  return colours;
}

}  // namespace kernwerk::classify
