#include <CLI/CLI.hpp>

#include "command/commands.hpp"
#include "common/ranks.hpp"

namespace kernwerk::classify {
namespace {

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

CLI::Option* add_text(CLI::App& command, const std::string& name, std::string& text, const char* type,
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

Options add_scene(CLI::App& command, SceneFiles& scene) {
  const char* group = "Scene";
  return {
      command.add_option("images", scene.images, "A stack, a file for each band, or a VRT; or a CSV table")
          ->type_name("IMAGE"),
      add_list(command, "--bands", scene.bands, "Such as 1-7, or B2,B3,B8A; by default all, or the model's",
               group),
      add_text(command, "--mask", scene.mask, "FILE", "A cloud mask", group),
      add_count(command, "--mask-band", scene.mask_band,
                "The band of that file, or of the images, that is the mask", group),
      add_list(command, "--clear", scene.clear, "The mask's values for pixels that count [0]", group),
      command
          .add_option_function<double>(
              "--nodata", [&](double value) { scene.nodata = value; }, "In place of what the files declare")
          ->group(group),
      add_text(command, "--resample", scene.resample, "", "Bring all bands to the finest grid", group)
          ->transform(CLI::IsMember({"nearest", "bilinear", "cubic"}, CLI::ignore_case))};
}

void add_labels(CLI::App& command, LabelFiles& labels) {
  const char* group = "Labels";
  add_text(command, "--labels", labels.path, "FILE", "Polygons, points, a raster of classes, or a CSV table",
           group);
  add_text(command, "--field", labels.field, "NAME", "The field that holds the classes [class]", group);
  add_text(command, "--names", labels.names, "NAME", "A field that holds names for class codes", group);
  add_text(command, "--layer", labels.layer, "NAME", "The layer, if the file has several", group);
  add_text(command, "--group", labels.group, "NAME", "In a table, the column that tells polygons apart",
           group);
  add_count(command, "--max-pixels", labels.max_pixels, "The most pixels to take of a class [1000000]",
            group);
}

Options add_training(CLI::App& command, Flags& flags) {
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
      add_count(command, "--k", training.k, "knn: the neighbours that vote [5]", group),
      add_count(command, "--trees", training.trees, "forest: [100]", group),
      add_count(command, "--max-depth", training.max_depth, "forest: [no limit]", group),
      add_count(command, "--min-leaf", training.min_leaf, "forest: the fewest pixels in a leaf [1]", group),
      add_count(command, "--seed", training.seed, "[0]", group)};
}

/// The help of such an option begins with its method.
void refuse_other_methods_options(const Options& options, Method method) {
  for (const CLI::Option* option : options) {
    const std::string& help = option->get_description();
    const std::string owner = help.substr(0, help.find(':'));
    if (*option && owner != help && owner != method_names.at(static_cast<std::size_t>(method))) {
      throw CLI::ValidationError{option->get_name() + " needs --method " + owner};
    }
  }
}

void add_map(CLI::App& command, Flags& flags) {
  const char* group = "Map";
  add_text(command, "-o,--output", flags.output, "FILE.tif", "The map to write")->required();
  command.add_flag("--cog", flags.map.cog, "Write a Cloud Optimized GeoTIFF")->group(group);
  command.add_flag("--confidence", flags.map.confidence, "Add a band of confidences, from 0 to 100")
      ->group(group);
  add_count(command, "--majority", flags.map.majority, "Take the commonest class of N x N pixels, such as 3",
            group);
  add_text(command, "--quick-look", flags.map.quick_look, "FILE.png", "Also write a picture with a legend",
           group);
}

int dispatch(int argc, char** argv) {
  Flags flags{.clustering = {.classes = 0}};
  CLI::App app{"Maps from multiband scenes.", "kernwerk classify"};
  app.set_version_flag("--version", "kernwerk classify " KERNWERK_VERSION);
  app.require_subcommand(1);
  app.get_formatter()->column_width(34);

  CLI::App& training = *app.add_subcommand("train", "Make a model from labelled pixels");
  add_text(training, "-o,--output", flags.output, "FILE.json", "The model to write")->required();
  add_scene(training, flags.scene);
  add_labels(training, flags.labels);
  training.callback([&, options = add_training(training, flags)] {
    refuse_other_methods_options(options, flags.training.method);
    run_train(flags);
  });

  CLI::App& predicting = *app.add_subcommand("predict", "Make a map with a model");
  add_text(predicting, "--model", flags.model, "FILE.json", "From 'train'")->required();
  add_scene(predicting, flags.scene).front()->required();
  add_map(predicting, flags);
  predicting.callback([&] { run_predict(flags); });

  CLI::App& assessing = *app.add_subcommand("assess", "Measure the accuracy of a method, a model or a map");
  CLI::Option* model =
      add_text(assessing, "--model", flags.model, "FILE.json", "A model to assess, in place of a method");
  CLI::Option* map =
      add_text(assessing, "--map", flags.assessed_map, "FILE", "A map to assess, in place of images")
          ->excludes(model);
  add_text(assessing, "--holdout", flags.holdout, "", "What is kept out of training [polygons]")
      ->transform(CLI::IsMember({"polygons", "pixels", "none"}, CLI::ignore_case))
      ->excludes(map);
  add_count(assessing, "--folds", flags.folds, "By default one for each of up to 50 polygons, and else 10",
            "Options")
      ->excludes(map);
  add_text(assessing, "-o,--output", flags.output, "FILE.json", "Also write the results to a file");
  for (CLI::Option* option : add_scene(assessing, flags.scene)) option->excludes(map);
  add_labels(assessing, flags.labels);
  const Options settings = add_training(assessing, flags);
  for (CLI::Option* option : settings) option->excludes(model)->excludes(map);
  assessing.callback([&] {
    refuse_other_methods_options(settings, flags.training.method);
    run_assess(flags);
  });

  CLI::App& clustering = *app.add_subcommand("cluster", "Make a map without labels, by k-means");
  add_count(clustering, "--classes", flags.clustering.classes, "The number of clusters", "Options");
  add_text(clustering, "--start", flags.model, "FILE.json",
           "Start at this model's class means, and not at random");
  add_count(clustering, "--seed", flags.clustering.seed, "[0]", "Options");
  add_count(clustering, "--iterations", flags.clustering.iterations, "The most iterations in memory [1000]",
            "Options");
  add_count(clustering, "--passes", flags.passes, "The most iterations over all of a large scene [10]",
            "Options");
  add_text(clustering, "--save-model", flags.saved_model, "FILE.json", "Also write the centres, as a model");
  add_scene(clustering, flags.scene).front()->required();
  add_map(clustering, flags);
  clustering.callback([&] { run_cluster(flags); });

  for (CLI::App* command : {&predicting, &assessing, &clustering}) {
    command
        ->add_flag("--by-position", flags.scene.by_position,
                   "Take the bands as the model's, whatever their names")
        ->group("Scene");
    command->add_flag("--json", flags.json, "Print the results as JSON");
    add_text(*command, "--device", flags.device, "ID",
             command == &assessing ? "An id from 'kernwerk devices'" : "Ids from 'kernwerk devices', or all");
  }
  // So that one set of options serves all the commands of a script.
  add_text(training, "--device", flags.device, "ID", "Has no effect: training runs on the host");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return 0;
}

}  // namespace
}  // namespace kernwerk::classify

int main(int argc, char** argv) {
  return kernwerk::tools::run_rank("kernwerk classify",
                                   [&] { return kernwerk::classify::dispatch(argc, argv); });
}
