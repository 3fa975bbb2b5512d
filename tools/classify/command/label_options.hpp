#pragma once

// The options for labels, and the commands that measure accuracy.

#include "command/accuracy.hpp"
#include "command/options.hpp"

namespace kernwerk::classify {

inline void add_labels(CLI::App& command, LabelFiles& labels) {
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

inline CLI::App& add_assess_command(CLI::App& app, Flags& flags) {
  const auto own = std::make_shared<AssessFlags>();
  CLI::App& assessing = *app.add_subcommand("assess", "Measure the accuracy of a method, a model or a map");
  CLI::Option* model =
      add_text(assessing, "--model", flags.model, "FILE.json", "A model to assess, in place of a method");
  CLI::Option* map =
      add_text(assessing, "--map", own->map, "FILE", "A map to assess, in place of images")->excludes(model);
  assessing.add_flag("--area", own->area, "Estimate areas, from points that 'sample' drew on the map")
      ->needs(map);
  add_text(assessing, "--holdout", own->holdout, "", "What is kept out of training [polygons]")
      ->transform(CLI::IsMember({"polygons", "pixels", "none"}, CLI::ignore_case))
      ->excludes(map);
  add_count(assessing, "--folds", own->folds, "By default one for each of up to 50 polygons, and else 10",
            "Options")
      ->excludes(map);
  add_text(assessing, "-o,--output", flags.output, "FILE.json", "Also write the results to a file");
  for (CLI::Option* option : add_scene(assessing, flags.scene)) option->excludes(map);
  add_labels(assessing, flags.labels);
  assessing
      .add_flag("--same-codes", flags.labels.same_codes,
                "The labels are the codes that the model or map gave to its text labels")
      ->group("Labels");
  const Options settings = add_training(assessing, flags);
  for (CLI::Option* option : settings) option->excludes(model)->excludes(map);
  assessing.callback([&flags, own, settings] {
    refuse_other_methods_options(settings, flags.training.method);
    run_assess(flags, *own);
  });
  return assessing;
}

inline void add_sample_command(CLI::App& app, Flags& flags) {
  const auto own = std::make_shared<SampleFlags>();
  CLI::App& sampling = *app.add_subcommand("sample", "Draw random points on a map, to estimate its areas");
  add_text(sampling, "map", own->map, "MAP", "A map of classes", "Positionals")->required();
  add_count(sampling, "--count", own->options.count, "The number of points", "Options")->required();
  add_count(sampling, "--min-per-class", own->options.min_per_class,
            "The fewest points in a class [50, or less for a small count]", "Options");
  add_count(sampling, "--seed", own->options.seed, "[0]", "Options");
  add_text(sampling, "-o,--output", flags.output, "FILE.gpkg", "The points to write; or .geojson or .csv")
      ->required();
  sampling.add_flag("--json", flags.json, "Print the results as JSON");
  sampling.callback([&flags, own] { run_sample(flags, *own); });
}

}  // namespace kernwerk::classify
