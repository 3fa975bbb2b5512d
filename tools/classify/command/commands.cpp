#include "command/commands.hpp"

#include <malloc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <future>
#include <numeric>

#include <kernwerk/output_file.hpp>

#include "command/report.hpp"
#include "common/overwrite.hpp"
#include "common/ranks.hpp"
#include "compute/training.hpp"
#include "compute/units.hpp"
#include "io/labels.hpp"
#include "io/shared_map.hpp"

namespace kernwerk::classify {
namespace {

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

std::vector<std::string> advice_on(const Model& model, const Samples& samples) {
  std::vector<std::string> advice;
  const std::vector<Band>& bands = model.schema.bands;
  for (const Band& band : bands) {
    if (band.least == band.greatest)
      advice.push_back(describe(band) + " is constant in the samples; --bands can leave it out");
  }
  if (const std::size_t zeros = count_zero_pixels(samples); zeros > 0 && !model.schema.exclusions.nodata) {
    advice.push_back(
        fmt::format("{} samples are 0 in every band, so maps will give such pixels a class. If they are "
                    "fill, add --nodata 0",
                    zeros));
  }
  if (const double least = bands.front().least;
      is_fill_marker(least) && std::ranges::count(bands, least, &Band::least) == std::ssize(bands)) {
    advice.push_back(fmt::format("every band has samples of {0}. If that is fill, add --nodata={0}", least));
  }
  const Method method = model.options.method;
  if ((method != Method::mindist && method != Method::knn) || bands.size() < 3) return advice;
  std::vector<double> variances = deviations(samples);
  for (std::size_t i = 0; i < bands.size(); ++i)
    variances[i] = std::pow(variances[i] * weight_of(model, i), 2);
  const auto widest = std::ranges::max_element(variances);
  if (*widest > 0.95 * std::accumulate(variances.begin(), variances.end(), 0.0)) {
    advice.push_back(describe(bands[static_cast<std::size_t>(widest - variances.begin())]) +
                     " varies so much that the other bands hardly count; --standardise weighs them alike");
  }
  return advice;
}

void report_map(const Flags& flags, const Model& model, const MapSummary& summary) {
  if (!tools::leads()) return;
  say(summary.notices);
  fmt::print("{}", flags.json ? map_json(model, summary)
                              : map_text(model, summary) + fmt::format("wrote {}\n", flags.output));
}

}  // namespace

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
  for (const std::string& input : {flags.labels.path, flags.scene.mask, flags.model}) {
    tools::refuse_to_overwrite(input, output);
  }
}

void find_labels(Flags& flags) {
  if (flags.labels.path.empty() && flags.scene.images.size() == 1 && is_table(flags.scene.images.front())) {
    flags.labels.path = std::exchange(flags.scene.images, {}).front();
  }
  if (flags.labels.path.empty()) refuse("--labels is required, unless the input is a table of samples");
}

Samples samples_of(const Flags& flags, const Model* model) {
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

void run_train(Flags flags) {
  if (!tools::leads()) return;
  find_labels(flags);
  protect_inputs(flags, flags.output);
  require_ending(flags.output, {".json"});
  OutputFile output{flags.output};
  const Samples samples = samples_of(flags);
  // Before training, which may refuse a class for its size.
  fmt::print("{}", samples_text(samples));
  std::fflush(stdout);
  flags.training.priors = priors_of(flags.priors, samples);
  const Model model = train(samples, flags.training);
  say(advice_on(model, samples));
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
    tools::ranks().agree([&] {
      return tools::Facts{{"the model", tools::digest_of(to_json(model))},
                          {"the table", tools::digest_of_file(flags.scene.images.front())}};
    });
    if (!tools::leads()) return;
    return report_map(
        flags, model,
        classify_table(open_context(flags), model, flags.scene, flags.output, flags.map.confidence));
  }
  check_map_names(flags);
  report_map(flags, model,
             write_map(tools::ranks(), devices.get(), model, flags.scene, flags.output, flags.map));
}

void run_cluster(const Flags& flags) {
  keep_freed_memory();
  protect_inputs(flags, flags.output);
  check_map_names(flags);
  std::optional<OutputFile> saved;
  if (tools::leads()) OutputFile{flags.output};  // A bad path is found before the work.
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

  // Unlike devices would find slightly different centres, so all ranks map with those of the leading one.
  const std::vector<Device> devices = tools::devices_of_rank(flags.device);
  Clustering result;
  if (tools::leads()) {
    result = cluster(Context{devices.front()}, flags.scene, flags.clustering, flags.passes,
                     start ? &*start : nullptr, true);
    say({fmt::format(
        "after {} iterations, {}", result.iterations,
        result.converged ? "no pixel moved" : "pixels still moved; --iterations and --passes allow more")});
  }
  const std::string centres = tools::ranks().from_leader(tools::leads() ? to_json(result.model) : "");
  if (!tools::leads()) result.model = model_from_json(centres);
  if (saved) saved->write(centres);
  SceneFiles scene = flags.scene;
  scene.accept_unlike = true;  // The centres come from this very scene.
  const MapSummary summary = write_map(tools::ranks(), devices, result.model, scene, flags.output, flags.map);
  if (saved) saved->commit();
  report_map(flags, result.model, summary);
}

}  // namespace kernwerk::classify
