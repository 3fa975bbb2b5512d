#include "command/accuracy.hpp"

#include <kernwerk/output_file.hpp>

#include "command/area_report.hpp"
#include "command/report.hpp"
#include "common/overwrite.hpp"
#include "common/progress.hpp"
#include "common/ranks.hpp"
#include "compute/common.hpp"

namespace kernwerk::classify {
namespace {

/// Of the model's bands, on the labelled pixels, with nothing held out.
Assessment assess_as_it_is(const Context& context, Model model, const Samples& samples, bool accept_unlike) {
  model.seen.clear();
  model.ground = {};
  Assessment result = assess(context, model, samples, {.accept_unlike = accept_unlike});
  result.procedure = "nothing held out";
  return result;
}

Assessment assess_samples(Flags& flags, const AssessFlags& own) {
  std::optional<Model> model;
  if (!flags.model.empty()) model = load_model(flags.model);
  const Samples samples = samples_of(flags, model ? &*model : nullptr);
  flags.training.priors = priors_of(flags.priors, samples);
  const Context context = open_context(flags);
  if (own.holdout == "none")
    return assess_as_it_is(context, model ? *model : train(samples, flags.training), samples,
                           flags.scene.accept_unlike);

  std::optional<tools::Progress> progress;
  const auto advance = [&](std::size_t, std::size_t folds) {
    (progress ? *progress : progress.emplace("folds", folds)).advance();
  };
  const ValidationOptions options{own.holdout == "pixels" ? Holdout::pixels : Holdout::polygons, own.folds,
                                  advance, flags.scene.accept_unlike};
  return model ? assess(context, *model, samples, options)
               : cross_validate(context, samples, flags.training, options);
}

}  // namespace

void run_assess(Flags flags, const AssessFlags& own) {
  if (!tools::leads()) return;
  find_labels(flags);
  std::optional<OutputFile> output;
  if (!flags.output.empty()) {
    protect_inputs(flags, flags.output);
    tools::refuse_to_overwrite(own.map, flags.output);
    require_ending(flags.output, {".json"});
    output.emplace(flags.output);
  }
  const auto report = [&](const Assessment& counts, const std::string& text, const std::string& json) {
    say(counts.notices);
    if (output) {
      output->write(json);
      output->commit();
    }
    fmt::print("{}", flags.json ? json : text);
  };
  if (own.area) {
    const AreaEstimates result = assess_areas(own.map, flags.labels);
    return report(result.counts, areas_text(result), areas_json(result));
  }
  const Assessment result = own.map.empty() ? assess_samples(flags, own) : assess_map(own.map, flags.labels);
  report(result, assessment_text(result), assessment_json(result));
}

void run_sample(const Flags& flags, const SampleFlags& own) {
  if (!tools::leads()) return;
  const std::vector<Stratum> strata = write_sample(own.map, flags.output, own.options);
  fmt::print("{}", flags.json
                       ? strata_json(strata)
                       : fmt::format("{}wrote {}: give each point its true class in the field 'class'\n",
                                     strata_text(strata), flags.output));
}

}  // namespace kernwerk::classify
