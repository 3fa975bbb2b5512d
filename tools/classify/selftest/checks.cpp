#include "checks.hpp"

#include <kernwerk/classify/cluster.hpp>

#include "reference/classify.hpp"

namespace kernwerk::classify {
namespace {

using selftest::Reals, selftest::reals_of, selftest::Trial;

constexpr std::size_t bands = 7, class_count = 5;

void check_method(const Trial& t, Method method) {
  const Samples samples = random_samples(400, bands, class_count, 1, 0.05);
  const Model model = train(samples, {.method = method, .trees = 13});
  const Reals pixels = random_samples(2053, bands, class_count, 2).values;
  const Verdicts expected = reference_verdicts(samples, model, pixels, 0);
  const std::size_t count = expected.classes.size();
  // Without float64, a near tie may go the other way.
  const double ties = t.has().fp64 ? 0 : 0.001;

  const Classifier classifier{t.context, model};
  const Buffer<std::uint8_t> classes{t.context, count}, confidences{t.context, count};
  classifier.predict(t.queue, t.upload<std::uint16_t>(pixels), classes);
  t.same("the classes of interleaved integers", reals_of(t.queue.read(classes)), reals_of(expected.classes),
         ties);

  const Reals planes = selftest::tabulated(
      pixels.size(), [&](std::size_t i) { return pixels[i % count * bands + i / count]; });
  t.queue.fill(classes, no_data);
  classifier.predict(t.queue, t.upload<float>(planes), classes,
                     {.layout = Layout::planar, .confidence = confidences});
  t.same("the classes of planar floats", reals_of(t.queue.read(classes)), reals_of(expected.classes), ties);
  // They are whole percents.
  t.near("the confidences", confidences, expected.confidences, 0.01);
}

void k_means(const Trial& t) {
  t.needs_float64();
  const Samples pixels = random_samples(2053, bands, class_count, 3);
  const Reals start(pixels.values.begin(), pixels.values.begin() + class_count * bands);
  t.near("the centres", cluster(t.context, pixels, {.classes = class_count, .start = start}).model.means,
         reference_centres(pixels.values, bands, start), 1e-12);
}

void majority(const Trial& t) {
  constexpr int width = 131, height = 67, side = 5;
  const auto map = selftest::converted<std::uint8_t>(selftest::whole_noise(width * height, 1, class_count));
  const Buffer<std::uint8_t> filtered{t.context, map.size()};
  MajorityFilter{t.context, side, class_count}.apply(t.queue, Buffer{t.context, map}, filtered, width);
  t.same("the commonest class of 5 x 5", filtered, reals_of(reference_majority(map, width, side)));
}

}  // namespace

selftest::Checks checks() {
  selftest::Checks all = selftest::tabulated(method_names.size(), [](std::size_t i) {
    return selftest::Check{"classify." + std::string{method_names[i]},
                           [i](const Trial& t) { check_method(t, static_cast<Method>(i)); }};
  });
  all.insert(all.end(), {{"classify.k-means", k_means}, {"classify.majority", majority}});
  return all;
}

}  // namespace kernwerk::classify
