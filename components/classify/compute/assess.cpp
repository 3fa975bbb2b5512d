#include <algorithm>
#include <map>
#include <numeric>

#include "compute/ground.hpp"
#include "compute/scoring.hpp"
#include "compute/training.hpp"
#include "compute/units.hpp"

namespace kernwerk::classify {
namespace {

double share(std::size_t part, std::size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::size_t row_total(const Assessment& assessment, std::size_t row) {
  return std::accumulate(assessment.confusion[row].begin(), assessment.confusion[row].end(), std::size_t{0});
}

std::size_t column_total(const Assessment& assessment, std::size_t column) {
  std::size_t total = 0;
  for (const std::vector<std::size_t>& row : assessment.confusion) total += row[column];
  return total;
}

std::vector<std::uint8_t> predict_samples(const Classifier& classifier, const Samples& samples) {
  const Queue queue{classifier.context()};
  const Buffer<std::uint8_t> classes{queue.context(), samples.classes.size()};
  classifier.predict(queue, upload_rows(queue.context(), samples.values), classes);
  return queue.read(classes);
}

std::uint8_t index_of(const std::vector<Class>& classes, std::int32_t code) {
  return static_cast<std::uint8_t>(std::ranges::find(classes, code, &Class::code) - classes.begin());
}

struct Folds {
  std::size_t units = 0;
  std::size_t count = 0;
  std::vector<std::size_t> of_sample;
};

/// Each class's units are shuffled and dealt round, so that every fold has its share of them.
Folds deal_folds(const Samples& samples, bool by_polygon, std::size_t wanted, std::uint64_t seed) {
  const auto unit_of = [&](std::size_t sample) { return by_polygon ? samples.groups[sample] : sample; };
  std::map<std::uint64_t, std::size_t> fold_of_unit;
  std::vector<std::vector<std::uint64_t>> units(samples.schema.classes.size());
  for (std::size_t sample = 0; sample < samples.classes.size(); ++sample) {
    if (fold_of_unit.emplace(unit_of(sample), 0).second)
      units[samples.classes[sample]].push_back(unit_of(sample));
  }
  Folds folds{fold_of_unit.size()};
  folds.count = std::min(folds.units, wanted > 0                        ? wanted
                                      : by_polygon && folds.units <= 50 ? folds.units
                                                                        : 10);
  if (folds.count < 2) refuse("holding samples out needs at least two folds");
  Random random{seed};
  std::size_t dealt = 0;
  for (std::vector<std::uint64_t>& of_class : units) {
    for (std::size_t left = of_class.size(); left > 0; --left) {
      std::swap(of_class[left - 1], of_class[random.below(left)]);
      fold_of_unit[of_class[left - 1]] = dealt++ % folds.count;
    }
  }
  for (std::size_t sample = 0; sample < samples.classes.size(); ++sample) {
    folds.of_sample.push_back(fold_of_unit[unit_of(sample)]);
  }
  return folds;
}

/// Trains on those samples. A class with too few of them is left out, and `lacking` counts that.
Model train_without(const Samples& samples, std::vector<bool> used, TrainOptions options,
                    std::vector<std::size_t>& lacking) {
  std::vector<std::size_t> sizes(lacking.size());
  for (std::size_t sample = 0; sample < used.size(); ++sample) sizes[samples.classes[sample]] += used[sample];
  const std::size_t needed = samples_needed(options, samples.schema.bands.size());
  for (std::size_t sample = 0; sample < used.size(); ++sample) {
    if (sizes[samples.classes[sample]] < needed) used[sample] = false;
  }
  const std::vector<double> priors = std::exchange(options.priors, {});
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    lacking[index] += sizes[index] < needed;
    if (sizes[index] >= needed && !priors.empty()) options.priors.push_back(priors[index]);
  }
  return train(subset(samples, used), options);
}

Assessment score_model(const Context& context, const Model& model, const Samples& samples) {
  return compare(samples, model.schema, predict_samples(Classifier{context, model}, samples));
}

/// For samples that all lie where the model was trained.
Assessment assess_on_training_ground(const Context& context, const Model& model, const Samples& samples,
                                     const TrainingOverlap& known, const ValidationOptions& options) {
  std::optional<Assessment> as_it_is;
  if (!known.same_values) as_it_is = score_model(context, model, samples);
  Assessment result;
  try {
    result = cross_validate(context, {samples.schema, samples.values, samples.classes, known.groups},
                            model.options, options);
  } catch (const Error& error) {
    fail(error.kind(),
         "the model was trained on these samples or their polygons, so only its settings can be scored, and "
         "that "
         "fails: {}. Give labels from other places",
         error.what());
  }
  // On another date, models that are trained afresh may do far better than this one.
  if (as_it_is && as_it_is->overall() < result.overall()) {
    as_it_is->procedure = "other pixel values on the ground that the model was trained on; nothing held out";
    as_it_is->notices.push_back(
        fmt::format("the model may do worse on other ground. Trained on these values, its settings score "
                    "{:.2f}%, with {}",
                    100 * result.overall(), result.procedure));
    return *as_it_is;
  }
  result.notices.emplace_back(
      "the model was trained on these samples or their polygons, so its settings were cross-validated "
      "instead");
  return result;
}

Assessment assess_in_model_units(const Context& context, const Model& model, const Samples& samples,
                                 const ValidationOptions& options) {
  const TrainingOverlap known = find_seen(model, samples);
  std::vector<bool> unseen = known.seen;
  unseen.flip();
  const Samples fresh = subset(samples, unseen);
  if (fresh.classes.empty()) return assess_on_training_ground(context, model, samples, known, options);
  Assessment result = score_model(context, model, fresh);
  result.procedure = known.unseen;
  result.notices.insert(result.notices.end(), known.notices.begin(), known.notices.end());
  if (const std::size_t seen = samples.classes.size() - fresh.classes.size()) {
    result.notices.push_back(fmt::format(
        "{} pixels are left out, because the model was trained on them or on their polygons", seen));
  }
  return result;
}

}  // namespace

std::size_t Assessment::samples() const {
  std::size_t total = 0;
  for (std::size_t row = 0; row < confusion.size(); ++row) total += row_total(*this, row);
  return total;
}

std::size_t Assessment::correct() const {
  std::size_t total = 0;
  for (std::size_t row = 0; row < confusion.size(); ++row) total += confusion[row][row];
  return total;
}

double Assessment::overall() const { return share(correct(), samples()); }

double Assessment::kappa() const {
  const std::size_t total = samples();
  double chance = 0;
  for (std::size_t index = 0; index < confusion.size(); ++index) {
    chance += share(row_total(*this, index), total) * share(column_total(*this, index), total);
  }
  return (overall() - chance) / (1 - chance);
}

double Assessment::producers(std::size_t index) const {
  return share(confusion.at(index)[index], row_total(*this, index));
}

double Assessment::users(std::size_t index) const {
  return share(confusion.at(index)[index], column_total(*this, index));
}

double Assessment::f1(std::size_t index) const {
  return share(2 * confusion.at(index)[index], row_total(*this, index) + column_total(*this, index));
}

Pixels upload_rows(const Context& context, const std::vector<double>& values) {
  if (context.device().properties().fp64) return Buffer<double>{context, values};
  return Buffer<float>{context, std::vector<float>(values.begin(), values.end())};
}

Assessment cross_validate(const Context& context, const Samples& samples, const TrainOptions& training,
                          const ValidationOptions& options) {
  // What is wrong with all of the samples is reported as such, and not as a fold's.
  TrainOptions quick = training;
  quick.max_depth = 1;
  const Classifier first{context, train(samples, quick)};

  const bool by_polygon = options.holdout == Holdout::polygons && !samples.groups.empty();
  const Folds folds = deal_folds(samples, by_polygon, options.folds, training.seed);
  const std::vector<Class>& classes = samples.schema.classes;
  std::vector<std::size_t> lacking(classes.size());
  std::vector<std::uint8_t> predicted(samples.classes.size());
  for (std::size_t fold = 0; fold < folds.count; ++fold) try {
      std::vector<bool> held;
      for (const std::size_t other : folds.of_sample) held.push_back(other == fold);
      std::vector<bool> rest = held;
      rest.flip();
      const Model model = train_without(samples, rest, training, lacking);
      const std::vector<std::uint8_t> results = predict_samples(first.with(model), subset(samples, held));
      for (std::size_t sample = 0, taken = 0; sample < held.size(); ++sample) {
        if (!held[sample]) continue;
        const std::uint8_t index = results[taken++];
        predicted[sample] =
            index < unclassified ? index_of(classes, model.schema.classes[index].code) : index;
      }
      if (options.progress) options.progress(fold + 1, folds.count);
    } catch (const Error& error) {
      fail(error.kind(), "with fold {} of {} held out, {}", fold + 1, folds.count, error.what());
    }

  Assessment result = compare(samples, samples.schema, predicted);
  const char* units = by_polygon ? "polygons" : "samples";
  result.procedure =
      folds.count == folds.units
          ? fmt::format("each of {} {} held out in turn", folds.units, units)
          : fmt::format("{} {} held out at random, in {} folds", folds.units, units, folds.count);
  if (!by_polygon)
    result.notices.emplace_back("samples from one polygon resemble each other, so this flatters the model");
  for (std::size_t index = 0; index < classes.size(); ++index) {
    if (lacking[index] == 0) continue;
    result.notices.push_back(
        fmt::format("in {} of the folds, too little of {} was left to train on; it needs more {}",
                    lacking[index], describe(classes[index]), units));
  }
  return result;
}

Assessment assess(const Context& context, const Model& model, const Samples& samples,
                  const ValidationOptions& options) {
  check(samples);
  if (samples.classes.empty()) refuse("there are no samples to assess");
  if (samples.schema.bands.size() != model.schema.bands.size()) {
    refuse("the samples have {} bands, and the model {}", samples.schema.bands.size(),
           model.schema.bands.size());
  }
  Samples converted = samples;
  std::vector<std::string> notices;
  adopt_units(model, converted.schema.bands, converted.values, options.accept_unlike, notices);
  Assessment result = assess_in_model_units(context, model, converted, options);
  result.notices.insert(result.notices.begin(), notices.begin(), notices.end());
  return result;
}

}  // namespace kernwerk::classify
