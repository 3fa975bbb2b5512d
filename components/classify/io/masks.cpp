#include "io/masks.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "compute/common.hpp"
#include "io/bands.hpp"

namespace kernwerk::classify {
namespace {

struct MaskRule {
  std::vector<Interval> clear;  ///< If empty, only the bits decide.
  std::uint32_t bits = 0;
  double highest_class = 255;  ///< Between this and the fill value 255, such a mask has no values.
};

/// Presets hide fill, clouds and their shadows. They keep snow and water, which are covers to be mapped.
MaskRule rule_of(const Exclusions& exclusions) {
  const std::string& preset = exclusions.mask_preset;
  if (preset.empty()) {
    const bool plain = exclusions.clear.empty() && exclusions.mask_bits == 0;
    return {plain ? std::vector{Interval{0, 0}} : exclusions.clear, exclusions.mask_bits};
  }
  // 0 no data, 1 defective, 2 dark, 3 cloud shadow, 4 vegetation, 5 bare, 6 water, 7 unclassified,
  // 8 and 9 cloud, 10 cirrus, 11 snow.
  if (preset == "scl") return {.clear = {{2, 2}, {4, 7}, {11, 11}}, .highest_class = 11};
  // Collection 2. Bit 0 fill, 1 dilated cloud, 2 cirrus, 3 cloud, 4 cloud shadow.
  if (preset == "qa_pixel") return {.bits = 0b11111};
  // 0 land, 1 water, 2 cloud shadow, 3 snow, 4 cloud, 255 fill.
  if (preset == "fmask") return {.clear = {{0, 1}, {3, 3}}, .highest_class = 4};
  // Bit 1 cloud, 2 next to cloud or shadow, 3 cloud shadow. Fill has all bits set.
  if (preset == "hls") return {.bits = 0b1110};
  refuse("there is no mask preset '{}', only {}", preset, listed({mask_presets.begin(), mask_presets.end()}));
}

bool has_mask(const SceneFiles& files) { return !files.mask.empty() || files.mask_band > 0; }

bool has_values_or_bits(const SceneFiles& files) {
  return !files.clear.empty() || !files.clear_ranges.empty() || files.mask_bits != 0;
}

/// Without its folders, and without a URL's query, which may hold a key.
std::string bare_name(const std::string& path) {
  return std::filesystem::path{path.substr(0, path.find('?'))}.filename();
}

std::filesystem::path beside(const std::string& image, const std::string& name) {
  return std::filesystem::path{image}.replace_filename(bare_name(name));
}

/// Takes the mask that training had, if it belongs to this scene too.
void take_mask(const Schema& model, SceneFiles& files, const std::vector<Band>& available,
               std::size_t alphas) {
  const Exclusions& trained = model.exclusions;
  if (!trained.mask.empty()) {
    const std::filesystem::path mask = beside(files.images.front(), trained.mask);
    if (std::error_code no_file; bare_name(files.images.front()) == trained.image && exists(mask, no_file)) {
      files.mask = mask;
      files.mask_band = trained.mask_band;
    }
  } else if (const auto index = find_name(available, trained.mask_name)) {
    files.mask_band = *index + 1;
  } else if (available.size() - alphas == model.bands_in_source && trained.mask_band <= available.size() &&
             (trained.mask_name.empty() || available[trained.mask_band - 1].name.empty() ||
              files.by_position)) {
    files.mask_band = trained.mask_band;
  }
  if (has_mask(files)) return;
  refuse("the model was trained with {}. Give this scene's mask with --mask or --mask-band, or add --no-mask",
         describe_mask(trained));
}

}  // namespace

SceneFiles with_settings_of(const Schema& model, SceneFiles files, const std::vector<Band>& available,
                            std::size_t alphas, std::vector<std::string>& notices) {
  const Exclusions& trained = model.exclusions;
  if (!files.nodata && trained.nodata) {
    files.nodata = trained.nodata;
    notices.push_back("as in training: --nodata " +
                      (std::isnan(*trained.nodata) ? "none" : fmt::format("{}", *trained.nodata)));
  }
  if (trained.mask_band == 0 || files.no_mask) return files;
  const bool own_mask = has_mask(files), own_rule = has_values_or_bits(files) || !files.mask_preset.empty();
  if (!own_mask) take_mask(model, files, available, alphas);
  if (!files.mask.empty() && !trained.mask.empty() && files.mask_band == 0 && trained.mask_band > 1)
    files.mask_band = trained.mask_band;
  if (!own_rule) {
    files.clear_ranges = trained.clear;
    files.mask_bits = trained.mask_bits;
    files.mask_preset = trained.mask_preset;
  }
  if (!own_mask || !own_rule)
    notices.push_back("with the mask settings of training: " +
                      describe_mask(exclusions_of(files, available)));
  return files;
}

Exclusions exclusions_of(const SceneFiles& files, const std::vector<Band>& available) {
  Exclusions exclusions{.nodata = files.nodata};
  if (!has_mask(files)) {
    if (has_values_or_bits(files) || !files.mask_preset.empty()) {
      refuse("{} says what a mask's values mean, but there is no mask. Give one with --mask or --mask-band",
             !files.mask_preset.empty() ? "--mask-preset"
             : files.mask_bits != 0     ? "--mask-bits"
                                        : "--clear");
    }
    return exclusions;
  }
  if (files.no_mask) refuse("--no-mask does not go with --mask or --mask-band");
  if (has_values_or_bits(files) && !files.mask_preset.empty())
    refuse("--mask-preset takes the place of --clear and --mask-bits; give one or the others");
  exclusions.mask_band = std::max<std::size_t>(files.mask_band, 1);
  if (!files.mask.empty()) {
    exclusions.mask = bare_name(files.mask);
    if (std::error_code no_file; equivalent(beside(files.images.front(), files.mask), files.mask, no_file))
      exclusions.image = bare_name(files.images.front());
  } else if (files.mask_band <= available.size()) {
    exclusions.mask_name = available[files.mask_band - 1].name;
  }
  exclusions.clear = files.clear_ranges;
  for (const double value : files.clear) exclusions.clear.push_back({value, value});
  exclusions.mask_bits = files.mask_bits;
  exclusions.mask_preset = files.mask_preset;
  rule_of(exclusions);  // An unknown preset is found before the work.
  return exclusions;
}

void apply_mask(const Exclusions& exclusions, std::span<const double> values, std::uint8_t* masked) {
  const MaskRule rule = rule_of(exclusions);
  const auto hides = [&](double value) {
    if (value > rule.highest_class && value < 255) {
      refuse(
          "the mask holds the value {}, so it is not of the kind that --mask-preset {} reads. The presets "
          "are {}",
          value, exclusions.mask_preset, listed({mask_presets.begin(), mask_presets.end()}));
    }
    const auto holds = [=](const Interval& range) { return value >= range[0] && value <= range[1]; };
    if (!rule.clear.empty() && std::ranges::none_of(rule.clear, holds)) return true;
    return rule.bits != 0 &&
           (!(std::abs(value) < 0x1p62) || (static_cast<std::int64_t>(value) & rule.bits) != 0);
  };
  // Masks have long runs of one value.
  double last = NAN;
  bool hidden = true;
  for (const double value : values) {
    if (value != last) hidden = hides(last = value);
    *masked++ = hidden;
  }
}

std::string describe_mask(const Exclusions& exclusions) {
  if (exclusions.mask_band == 0) return "";
  std::string text = exclusions.mask.empty() ? "" : "--mask " + exclusions.mask;
  if (text.empty() || exclusions.mask_band > 1)
    text += fmt::format("{}--mask-band {}", text.empty() ? "" : " ", exclusions.mask_band);
  if (!exclusions.mask_preset.empty()) return text + " --mask-preset " + exclusions.mask_preset;
  const MaskRule rule = rule_of(exclusions);
  for (const char* lead = " --clear "; const auto& [first, last] : rule.clear) {
    text += fmt::format("{}{}", std::exchange(lead, ","), first);
    if (last != first) text += fmt::format("-{}", last);
  }
  const char* lead = " --mask-bits ";
  for (unsigned bit = 0; bit < 32; ++bit) {
    if (rule.bits >> bit & 1) text += fmt::format("{}{}", std::exchange(lead, ","), bit);
  }
  return text;
}

}  // namespace kernwerk::classify
