#pragma once

// Options that several commands take. Only main.cpp includes this, because CLI11 is slow to compile.

#include <CLI/CLI.hpp>

#include "command/commands.hpp"
#include "command/option_values.hpp"

namespace kernwerk::classify {

using Options = std::vector<CLI::Option*>;

/// CLI11 would wrap a negative number round.
template <class T>
CLI::Option* add_count(CLI::App& command, const std::string& name, T& count, const std::string& help,
                       const char* group) {
  const auto digits = [](const std::string& text) {
    return text.find_first_not_of("0123456789") == std::string::npos
               ? ""
               : text + " is not a whole number of 0 or more";
  };
  return command.add_option(name, count, help)->type_name("N")->check(digits)->group(group);
}

inline CLI::Option* add_text(CLI::App& command, const std::string& name, std::string& text, const char* type,
                             const std::string& help, const char* group = "Options") {
  return command.add_option(name, text, help)->type_name(type)->group(group);
}

/// One word with commas, so that the images may follow it.
template <class T>
CLI::Option* add_list(CLI::App& command, const std::string& name, std::vector<T>& list,
                      const std::string& help, const char* group) {
  return command.add_option(name, list, help)
      ->type_name("LIST")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->group(group);
}

/// For a value that `read` has to make sense of.
inline CLI::Option* add_parsed(CLI::App& command, const std::string& name, const char* type,
                               const std::function<void(const std::string&)>& read, const std::string& help,
                               const char* group) {
  return command.add_option_function<std::string>(name, read, help)->type_name(type)->group(group);
}

inline Options add_scene(CLI::App& command, SceneFiles& scene) {
  const char *group = "Scene", *not_data = "What is not data";
  const std::vector<std::string> presets{mask_presets.begin(), mask_presets.end()};
  return {
      command.add_option("images", scene.images, "A stack, a file for each band, or a VRT; or a CSV table")
          ->type_name("IMAGE"),
      add_list(command, "--bands", scene.bands, "Such as 1-7, or B2,B3,B8A; by default all, or the model's",
               group),
      add_list(command, "--scale", scene.scale,
               "value = number * scale + offset; one for all bands, or one each", group),
      add_list(command, "--offset", scene.offset, "Both take the place of what the files declare", group),
      add_text(command, "--resample", scene.resample, "", "Bring all bands to the finest grid", group)
          ->transform(CLI::IsMember({"nearest", "bilinear", "cubic"}, CLI::ignore_case)),
      add_parsed(
          command, "--nodata", "V", [&](const std::string& text) { scene.nodata = read_nodata(text); },
          "In place of what the files declare; or none", not_data),
      add_text(command, "--mask", scene.mask, "FILE", "A cloud mask", not_data),
      add_count(command, "--mask-band", scene.mask_band,
                "The band of that file, or of the images, that is the mask", not_data),
      add_text(command, "--mask-preset", scene.mask_preset, "",
               "Leave out this kind of mask's clouds, shadows and fill", not_data)
          ->transform(CLI::IsMember(presets, CLI::ignore_case)),
      add_parsed(
          command, "--clear", "LIST",
          [&](const std::string& text) { scene.clear_ranges = read_ranges("--clear", text); },
          "The mask's values for pixels that count, such as 4-7,11 [0]", not_data)
          ->join(','),
      add_parsed(
          command, "--mask-bits", "LIST", [&](const std::string& text) { scene.mask_bits = read_bits(text); },
          "Leave out pixels whose mask has any of these bits set, such as 0-4", not_data)
          ->join(',')};
}

inline Options add_training(CLI::App& command, Flags& flags) {
  const char* group = "Training";
  TrainOptions& training = flags.training;
  const std::vector<std::string> names{method_names.begin(), method_names.end()};
  const auto set_method = [&training](const std::string& name) {
    training.method = static_cast<Method>(std::ranges::find(method_names, name) - method_names.begin());
  };
  return {
      command.add_option_function<std::string>("--method", set_method, "[ml]")
          ->type_name("")
          ->transform(CLI::IsMember(names, CLI::ignore_case))
          ->group(group),
      add_list(command, "--priors", flags.priors, "ml: equal, pixels, or weights such as forest=3,water=1",
               group),
      command
          .add_option("--regularise,--regularize", training.regularisation,
                      "ml: from 0 to 1; steadies small classes")
          ->group(group),
      command
          .add_option("--reject", training.reject,
                      "ml: leave pixels less likely than this unclassified, such as 0.01")
          ->group(group),
      command
          .add_flag("--standardise,--standardize", training.standardise,
                    "mindist or knn: measure each band in its standard deviations")
          ->group(group),
      add_count(command, "--k", training.k, "knn: the neighbours that vote [5]", group),
      add_count(command, "--trees", training.trees, "forest: [100]", group),
      add_count(command, "--max-depth", training.max_depth, "forest: [no limit]", group),
      add_count(command, "--min-leaf", training.min_leaf, "forest: the fewest pixels in a leaf [1]", group),
      add_count(command, "--seed", training.seed, "[0]", group)};
}

/// The help of such an option begins with its methods.
inline void refuse_other_methods_options(const Options& options, Method method) {
  for (const CLI::Option* option : options) {
    const std::string& help = option->get_description();
    const std::string owner = help.substr(0, help.find(':'));
    if (*option && owner != help &&
        owner.find(method_names.at(static_cast<std::size_t>(method))) == std::string::npos) {
      throw CLI::ValidationError{option->get_name() + " needs --method " + owner};
    }
  }
}

}  // namespace kernwerk::classify
