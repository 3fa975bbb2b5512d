#include "command/label_options.hpp"
#include "command/options.hpp"
#include "common/command.hpp"
#include "selftest/checks.hpp"

namespace kernwerk::classify {
namespace {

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

  CLI::App& assessing = add_assess_command(app, flags);
  add_sample_command(app, flags);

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
    command
        ->add_flag("--accept-unlike", flags.scene.accept_unlike,
                   "Go on even if the units or the sensor are not the model's")
        ->group("Scene");
    command->add_flag("--no-mask", flags.scene.no_mask, "Go without the mask that the model was trained with")
        ->group("What is not data");
    command->add_flag("--json", flags.json, "Print the results as JSON");
    add_text(*command, "--device", flags.device, "ID",
             command == &assessing ? "An id from 'kernwerk devices'" : "Ids from 'kernwerk devices', or all");
  }
  // So that one set of options serves all the commands of a script.
  add_text(training, "--device", flags.device, "ID", "Has no effect: training runs on the host");
  tools::agree_on_commands(app,
                           {{"predict", {"images", "--mask", "--model"}}, {"cluster", {"images", "--mask"}}});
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
  if (kernwerk::selftest::is_worker(argc, argv))
    return kernwerk::selftest::serve(kernwerk::classify::checks(), argc, argv);
  return kernwerk::tools::run_rank("kernwerk classify",
                                   [&] { return kernwerk::classify::dispatch(argc, argv); });
}
