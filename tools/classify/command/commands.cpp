#include "command/commands.hpp"

#include <malloc.h>

#include <algorithm>
#include <charconv>
#include <future>

#include "command/report.hpp"
#include "common/output.hpp"
#include "common/progress.hpp"
#include "common/ranks.hpp"
#include "compute/scoring.hpp"
#include "compute/training.hpp"
#include "io/labels.hpp"

namespace kernwerk::classify {
namespace {

void say(const std::vector<std::string>& notices) {
  for (const std::string& notice : notices) fmt::print(stderr, "kernwerk classify: {}\n", notice);
}

Context open_context(const Flags& flags) {
  return Context{flags.device.empty() ? default_device() : find_device(flags.device)};
}

void require_ending(const std::string& path, const std::vector<std::string>& endings) {
  if (std::ranges::none_of(endings,
                           [&](const std::string& ending) { return lowered(path).ends_with(ending); })) {
    refuse("{} does not end in {}", path, endings.front());
  }
}

void protect_inputs(const Flags& flags, const std::string& output) {
  for (const std::string& image : flags.scene.images) tools::refuse_to_overwrite(image, output);
  for (const std::string& input : {flags.labels.path, flags.scene.mask, flags.model, flags.assessed_map}) {
    tools::refuse_to_overwrite(input, output);
  }
}

/// A table may stand in the place of the images.
void find_labels(Flags& flags) {
  if (flags.labels.path.empty() && flags.scene.images.size() == 1 && is_table(flags.scene.images.front())) {
    flags.labels.path = std::exchange(flags.scene.images, {}).front();
  }
  if (flags.labels.path.empty()) refuse("--labels is required, unless the input is a table of samples");
}

Samples samples_of(const Flags& flags, const Model* model = nullptr) {
  Labelled labelled = read_samples(flags.scene, flags.labels, model);
  say(labelled.notices);
  return std::move(labelled.samples);
}

std::vector<double> priors_of(const std::vector<std::string>& words, const Samples& samples) {
  if (words.empty() || words == std::vector<std::string>{"equal"}) return {};
  const std::vector<std::size_t> sizes = class_sizes(samples);
  if (words == std::vector<std::string>{"pixels"}) return {sizes.begin(), sizes.end()};
  const std::vector<Class>& classes = samples.schema.classes;
  if (words.size() != classes.size()) {
    refuse("--priors takes 'equal', 'pixels', or a weight for each of the {} classes, and has {}",
           classes.size(), words.size());
  }
  std::vector<double> priors(classes.size());
  for (std::size_t place = 0; place < words.size(); ++place) {
    const std::string& word = words[place];
    const std::size_t split = word.rfind('=');
    std::size_t index = place;
    if (split != std::string::npos) {
      const std::string label = lowered(word.substr(0, split));
      const auto is_meant = [&](const Class& item) {
        return lowered(item.name) == label || std::to_string(item.code) == label;
      };
      index = static_cast<std::size_t>(std::ranges::find_if(classes, is_meant) - classes.begin());
    }
    if (index == classes.size() || priors[index] != 0)
      refuse("in --priors, '{}' names no class, or one that has a prior", word);
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data() + (split + 1), end, priors[index]).ptr != end)
      refuse("in --priors, '{}' is no weight", word);
  }
  return priors;
}

/// Of the model's bands, on the labelled pixels, with nothing held out.
Assessment assess_as_it_is(const Context& context, Model model, const Samples& samples) {
  model.seen.clear();
  Assessment result = assess(context, model, samples);
  result.procedure = "nothing held out";
  return result;
}

Assessment assess_samples(Flags& flags) {
  std::optional<Model> model;
  if (!flags.model.empty()) model = load_model(flags.model);
  const Samples samples = samples_of(flags, model ? &*model : nullptr);
  flags.training.priors = priors_of(flags.priors, samples);
  const Context context = open_context(flags);
  if (flags.holdout == "none")
    return assess_as_it_is(context, model ? *model : train(samples, flags.training), samples);

  std::optional<tools::Progress> progress;
  const auto advance = [&](std::size_t, std::size_t folds) {
    (progress ? *progress : progress.emplace("folds", folds)).advance();
  };
  const ValidationOptions options{flags.holdout == "pixels" ? Holdout::pixels : Holdout::polygons,
                                  flags.folds, advance};
  return model ? assess(context, *model, samples, options)
               : cross_validate(context, samples, flags.training, options);
}

void check_map_names(const Flags& flags) {
  require_ending(flags.output, {".tif", ".tiff", ".gtif"});
  if (!flags.map.quick_look.empty()) require_ending(flags.map.quick_look, {".png"});
}

/// GDAL frees a chunk's blocks and asks for them again. Giving them back to the system in between costs a
/// tenth of the time in page faults.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

void report_map(const Flags& flags, const Model& model, const MapSummary& summary) {
  if (!tools::leads()) return;
  say(summary.notices);
  fmt::print("{}", flags.json ? map_json(model, summary)
                              : map_text(model, summary) + fmt::format("wrote {}\n", flags.output));
}

}  // namespace

void run_train(Flags flags) {
  if (!tools::leads()) return;
  find_labels(flags);
  protect_inputs(flags, flags.output);
  require_ending(flags.output, {".json"});
  tools::Output output{flags.output};
  const Samples samples = samples_of(flags);
  // Before training, which may refuse a class for its size.
  fmt::print("{}", samples_text(samples));
  std::fflush(stdout);
  flags.training.priors = priors_of(flags.priors, samples);
  const Model model = train(samples, flags.training);
  for (const Band& band : model.schema.bands) {
    if (band.least == band.greatest)
      say({describe(band) + " is constant in the samples; --bands can leave it out"});
  }
  output.write(to_json(model));
  output.commit();
  fmt::print("wrote {}: {}\n", flags.output, model_text(model));
}

void run_predict(const Flags& flags) {
  keep_freed_memory();
  protect_inputs(flags, flags.output);
  // The devices' drivers start while GDAL's do, and while the model is read.
  auto devices = std::async(std::launch::async, tools::devices_of_rank, flags.device);
  const GdalMessages started;
  const Model model = load_model(flags.model);
  if (flags.scene.images.size() == 1 && is_table(flags.scene.images.front())) {
    require_ending(flags.output, {".csv"});
    if (flags.map.cog || flags.map.majority > 0 || !flags.map.quick_look.empty()) {
      refuse("--cog, --majority and --quick-look are for maps, and the input is a table");
    }
    if (!tools::leads()) return;
    return report_map(
        flags, model,
        classify_table(open_context(flags), model, flags.scene, flags.output, flags.map.confidence));
  }
  check_map_names(flags);
  report_map(flags, model, write_map(devices.get(), model, flags.scene, flags.output, flags.map));
}

void run_assess(Flags flags) {
  if (!tools::leads()) return;
  find_labels(flags);
  std::optional<tools::Output> output;
  if (!flags.output.empty()) {
    protect_inputs(flags, flags.output);
    require_ending(flags.output, {".json"});
    output.emplace(flags.output);
  }
  const Assessment result =
      flags.assessed_map.empty() ? assess_samples(flags) : assess_map(flags.assessed_map, flags.labels);
  say(result.notices);
  if (output) {
    output->write(assessment_json(result));
    output->commit();
  }
  fmt::print("{}", flags.json ? assessment_json(result) : assessment_text(result));
}

void run_cluster(const Flags& flags) {
  keep_freed_memory();
  protect_inputs(flags, flags.output);
  check_map_names(flags);
  std::optional<tools::Output> saved;
  if (tools::leads()) tools::Output{flags.output};  // A bad path is found before the work.
  if (!flags.saved_model.empty() && tools::leads()) {
    protect_inputs(flags, flags.saved_model);
    require_ending(flags.saved_model, {".json"});
    saved.emplace(flags.saved_model);
  }
  std::optional<Model> start;
  if (!flags.model.empty()) start = load_model(flags.model);
  if (start && flags.clustering.classes != 0 && flags.clustering.classes != start->schema.classes.size()) {
    refuse("--classes is {}, but {} has {}", flags.clustering.classes, flags.model,
           start->schema.classes.size());
  }
  if (!start && flags.clustering.classes == 0) refuse("--classes or --start is required");

  // Every rank finds the same centres, and then they share the map.
  const std::vector<Device> devices = tools::devices_of_rank(flags.device);
  const Clustering result = cluster(Context{devices.front()}, flags.scene, flags.clustering, flags.passes,
                                    start ? &*start : nullptr, tools::leads());
  if (tools::leads()) {
    say({fmt::format(
        "after {} iterations, {}", result.iterations,
        result.converged ? "no pixel moved" : "pixels still moved; --iterations and --passes allow more")});
  }
  if (saved) saved->write(to_json(result.model));
  const MapSummary summary = write_map(devices, result.model, flags.scene, flags.output, flags.map);
  if (saved) saved->commit();
  report_map(flags, result.model, summary);
}

}  // namespace kernwerk::classify
