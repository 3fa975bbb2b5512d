#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include <kernwerk/classify/assess.hpp>
#include <kernwerk/classify/cluster.hpp>

#include "algo/common/forced.hpp"
#include "compute/device_model.hpp"
#include "compute/training.hpp"
#include "reference/classify.hpp"
#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

using namespace classify;
using classify::Layout;
using Bytes = std::vector<std::uint8_t>;
using testing::HasSubstr;

/// What a chi-squared variable of 7 degrees exceeds one time in 20.
constexpr double chi_squared_7_at_5_percent = 14.067140449340169;

struct Trial {
  TrainOptions training;
  std::size_t bands = 7;  // As in the tests of files, which then find their kernels built.
  std::size_t classes = 5;
  std::size_t samples = 300;
  double noise = 0;
  Layout layout = Layout::planar;
  std::vector<std::size_t> sizes{0, 1, 17, 257, 4099};
};

class Classify : public DeviceTest {
 protected:
  template <class T>
  Bytes predict(const Classifier& classifier, const std::vector<double>& rows, std::size_t bands,
                const PredictOptions& options = {}) {
    const std::size_t count = rows.size() / bands;
    std::vector<T> values(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      values[options.layout == Layout::planar ? i % bands * count + i / bands : i] = static_cast<T>(rows[i]);
    }
    // At an odd offset, between guards.
    const Buffer<std::uint8_t> guarded{context(), Bytes(count + 2, 99)};
    classifier.predict(queue(), Buffer<T>{context(), values}, guarded.view(1, count), options);
    const Bytes result = queue().read(guarded);
    EXPECT_TRUE(result.front() == 99 && result.back() == 99);
    return {result.begin() + 1, result.end() - 1};
  }

  /// First plainly; then with nodata, NaN, a mask and confidences.
  template <class T>
  void expect_reference(const Trial& trial) {
    const Samples samples = random_samples(trial.samples, trial.bands, trial.classes, 1, trial.noise);
    const Model model = model_from_json(to_json(train(samples, trial.training)));
    std::vector<double> nodata(trial.bands, NAN);
    nodata[1] = 255;
    const auto shared_device = std::make_shared<SharedDevice>(context());
    const Classifier plain = make_classifier(shared_device, model, {}),
                     careful = make_classifier(shared_device, model, {nodata});
    for (const std::size_t count : trial.sizes) {
      SCOPED_TRACE(fmt::format("{} on {} pixels",
                               method_names[static_cast<std::size_t>(trial.training.method)], count));
      std::vector<double> pixels = random_samples(count, trial.bands, trial.classes, 2).values;
      auto [classes, confidences] = reference_verdicts(samples, model, pixels, chi_squared_7_at_5_percent);
      ASSERT_EQ(predict<T>(plain, pixels, trial.bands, {.layout = trial.layout}), classes);

      Bytes mask(count);
      for (std::size_t pixel = 3; pixel < count; pixel += 7) {
        if (pixel % 3 == 0) mask[pixel] = 4;
        if (pixel % 3 != 0) pixels[pixel * trial.bands + 1] = 255;
        if (pixel % 3 == 2 && std::is_floating_point_v<T>)
          pixels[pixel * trial.bands + 1] = pixel % 2 ? std::nan("") : -HUGE_VAL;
        confidences[pixel] = classes[pixel] = no_data;
      }
      const Buffer<std::uint8_t> confidence{context(), count};
      ASSERT_EQ(predict<T>(careful, pixels, trial.bands, {{}, trial.layout, {context(), mask}, confidence}),
                classes);
      const Bytes percents = queue().read(confidence);
      for (std::size_t pixel = 0; pixel < count; ++pixel)
        ASSERT_NEAR(percents[pixel], confidences[pixel], 0.51) << pixel;
    }
  }

  void expect_majority(int width, int height, int side) {
    std::mt19937 engine{5};
    Bytes map(static_cast<std::size_t>(width) * static_cast<std::size_t>(height));
    for (std::uint8_t& index : map) index = static_cast<std::uint8_t>(engine() % (side == 15 ? 3 : 6) - 2);
    const Buffer<std::uint8_t> filtered{context(), map.size()};
    classify::MajorityFilter{context(), side, 4}.apply(queue(), {context(), map}, filtered, width);
    EXPECT_EQ(queue().read(filtered), reference_majority(map, width, side)) << width;
  }

  bool has_doubles() const { return device().properties().fp64; }
};

TEST_P(Classify, MaximumLikelihood) {
  expect_reference<std::int16_t>({});
  expect_reference<std::int16_t>({{.priors = {5, 1, 0.1, 2, 1}, .reject = 0.05}});
  expect_reference<std::int16_t>({.classes = max_classes, .samples = 20 * max_classes, .sizes = {300}});
}

TEST_P(Classify, ManyBands) {
  expect_reference<float>({.bands = 37, .samples = 600, .layout = Layout::interleaved, .sizes = {131}});
}

TEST_P(Classify, MinimumDistance) { expect_reference<std::uint8_t>({{Method::mindist}, 3}); }

TEST_P(Classify, SpectralAngle) { expect_reference<std::int16_t>({{Method::angle}}); }

TEST_P(Classify, NeighboursWithManyTies) {
  expect_reference<std::int16_t>({.training = {Method::knn}, .noise = 0.5, .sizes = {1, 1031}});
  expect_reference<std::uint16_t>({.training = {.method = Method::knn, .k = 12},
                                   .bands = 2,
                                   .layout = Layout::interleaved,
                                   .sizes = {67}});
}

TEST_P(Classify, ForestsOfSmallAndLargeTrees) {
  expect_reference<float>({{.method = Method::forest, .trees = 20}, 3});
  expect_reference<std::int16_t>(
      {.training = {.method = Method::forest, .trees = 31}, .samples = 2000, .noise = 0.6});
  expect_reference<float>(
      {.training = {.method = Method::forest, .trees = 1, .min_leaf = 1000}, .bands = 3, .sizes = {5}});
}

TEST_P(Classify, ADeviceWithoutDoubles) {
  const Forced forced{"classify", "", {{"fp64", 0}}};
  expect_reference<std::int16_t>({.sizes = {257}});
}

TEST_P(Classify, ForestsOrderNegativeValuesAndBothZeros) {
  Samples samples{{std::vector<Band>(3), {{1}, {2}, {3}}}};
  for (int copy = 0; copy < 30; ++copy) {
    samples.values.insert(samples.values.end(), {-7, 0, 0, -1, 0, 0, 1, 0, 0});
    samples.classes.insert(samples.classes.end(), {0, 1, 2});
  }
  std::vector<double> pixels;
  for (const double value : {-3e38, -4.0, -3.9, -0.0, 0.0, 1e-30, 3e38})
    pixels.insert(pixels.end(), {value, 0, 0});
  const Classifier classifier{context(), train(samples, {Method::forest})};
  EXPECT_EQ(predict<float>(classifier, pixels, 3, {.layout = Layout::planar}), (Bytes{0, 0, 1, 1, 1, 2, 2}));
}

TEST_P(Classify, PixelsOnABorderAreDecidedAsInDoublesAtAnyScale) {
  if (!has_doubles()) GTEST_SKIP() << "the device has no float64";
  std::optional<Classifier> classifier;
  for (const auto& [scale, offset] : {std::pair{1.0, 0.0}, {1e-40, 0.0}, {1e12, 0.0}, {1.0, 1e5}}) {
    Samples samples = random_samples(300, 3, 5, 3);
    for (double& value : samples.values) value = value * scale + offset;
    const Model model = train(samples);
    classifier = classifier ? classifier->with(model) : Classifier{context(), model};
    // Bisection brings pairs of pixels closer than floats can tell apart, on the two sides of a border.
    std::vector<double> near(&samples.values[0], &samples.values[600]),
        far(&samples.values[30], &samples.values[630]);
    const Bytes own = reference_verdicts(samples, model, near, 0).classes;
    for (int step = 0; step < 22; ++step) {
      std::vector<double> middle = near;
      for (std::size_t i = 0; i < middle.size(); ++i) middle[i] = (near[i] + far[i]) / 2;
      const Bytes found = reference_verdicts(samples, model, middle, 0).classes;
      for (std::size_t i = 0; i < middle.size(); ++i)
        (found[i / 3] == own[i / 3] ? near : far)[i] = middle[i];
    }
    near.insert(near.end(), far.begin(), far.end());
    EXPECT_EQ(predict<double>(*classifier, near, 3), reference_verdicts(samples, model, near, 0).classes)
        << scale << ' ' << offset;
  }
}

TEST_P(Classify, ATieGoesToTheLowestCodeAndZeroHasNoAngle) {
  const Samples samples{{std::vector<Band>(3), {{1}, {2}}}, {9, 1, 1, 1, 9, 1}, {1, 0}};
  const PredictOptions planar{.layout = Layout::planar};
  EXPECT_EQ(
      predict<std::uint8_t>({context(), train(samples, {Method::mindist})}, {5, 5, 7, 6, 5, 7}, 3, planar),
      (Bytes{0, 1}));
  const Classifier by_angle{context(), train(random_samples(50, 7, 2, 1), {Method::angle})};
  EXPECT_EQ(predict<std::int16_t>(by_angle, std::vector<double>(7), 7, planar), Bytes{unclassified});
}

TEST_P(Classify, FromHostMemory) {
  if (!has_doubles()) GTEST_SKIP() << "the device has no float64";
  const Samples samples = random_samples(300, 3, 5, 4);
  const Model model = train(samples);
  const Bytes expected = reference_verdicts(samples, model, samples.values, 0).classes;
  std::vector<double> pixels;
  Bytes repeated;
  for (int copy = 0; copy < 1500; ++copy) {
    pixels.insert(pixels.end(), samples.values.begin(), samples.values.end());
    repeated.insert(repeated.end(), expected.begin(), expected.end());
  }
  Bytes classes(repeated.size());
  const Classifier classifier{context(), model};
  classifier.predict(pixels, classes);
  EXPECT_TRUE(classes == repeated);
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"7 values", "3 bands"}, [&] {
    classifier.predict(queue(), Buffer<double>{context(), 7}, {context(), 2});
  }));
}

TEST_P(Classify, MajorityFilter) {
  for (const auto& [width, height, side] : {std::array{1, 1, 3}, {53, 7, 3}, {16, 19, 5}, {35, 18, 15}}) {
    expect_majority(width, height, side);
  }
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"odd"}, [&] {
    classify::MajorityFilter{context(), 4, 2};
  }));
}

TEST_P(Classify, KMeansIsLloydsAndRepeats) {
  const Samples pixels = random_samples(1500, 7, 5, 6);
  std::vector<double> start(&pixels.values[0], &pixels.values[28]);
  start.resize(35, 9000);
  const Clustering result = cluster(context(), pixels, {.classes = 5, .start = start});
  EXPECT_TRUE(result.converged);
  EXPECT_EQ(result.model.means, reference_centres(pixels.values, 7, start));

  {
    const Forced without_doubles{"classify", "", {{"fp64", 0}}};
    EXPECT_EQ(cluster(context(), pixels, {.classes = 5, .start = start}).model.means, result.model.means);
  }

  const auto drawn = [&](std::uint64_t seed) {
    return cluster(context(), pixels, {.seed = seed, .iterations = 0}).model.means;
  };
  EXPECT_EQ(drawn(1), drawn(1));
  EXPECT_NE(drawn(1), drawn(2));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"only 2 different"}, [&] {
    cluster(context(), {{std::vector<Band>(3)}, {1, 1, 1, 2, 2, 2, 1, 1, 1}}, {.classes = 3});
  }));
}

// Small enough for a simulator.
TEST_P(Classify, KernelsShapedForAGpu) {
  if (device().name().find("Oclgrind") == std::string::npos) GTEST_SKIP() << "runs under Oclgrind";
  const Forced forced{"classify", "gpu"};
  for (const TrainOptions& training :
       {TrainOptions{.reject = 0.05}, {Method::knn}, {.method = Method::forest, .trees = 7}}) {
    expect_reference<std::int16_t>({.training = training, .classes = 3, .samples = 30, .sizes = {139}});
  }
  expect_majority(19, 3, 3);
}

KERNWERK_ON_EVERY_DEVICE(Classify);

TEST(ClassifyRaces, OclgrindFindsNone) {
  if (!std::filesystem::exists(OCLGRIND_ICD)) GTEST_SKIP() << "Oclgrind is not installed";
  const ScratchFolder vendors;
  vendors.write("oclgrind.icd", OCLGRIND_ICD "\n");
  // Oclgrind miscounts in optimised sums of vector comparisons.
  const Outcome outcome = run_program(
      {built_program("test_classify"), "--gtest_filter=*.KernelsShapedForAGpu/*"},
      {"OCL_ICD_VENDORS=" + vendors.path().string(), "KERNWERK_DEVICE=opencl:0", "OCLGRIND_DATA_RACES=1",
       "KERNWERK_CACHE_DIR=/dev/null", "OCLGRIND_BUILD_OPTIONS=-cl-opt-disable"});
  EXPECT_THAT(outcome.out, HasSubstr("[  PASSED  ] 1 test"));
  EXPECT_EQ(outcome.err, "");
}

TEST(Training, ASingularCovarianceNamesItsCauseAndTheWayOut) {
  const Samples sound = random_samples(200, 6, 2, 7);
  const auto refused = [](const Samples& samples, const std::vector<std::string>& parts) {
    return fails_with(ErrorKind::numerical, parts, [&] { train(samples); });
  };
  Samples constant = sound, in_class = sound, dependent = sound, few = sound;
  for (std::size_t sample = 0; sample < 200; ++sample) {
    constant.values[sample * 6 + 2] = 0.1;
    if (sound.classes[sample] == 1) in_class.values[sample * 6 + 3] = 0.1;
    dependent.values[sample * 6 + 4] = sound.values[sample * 6] - sound.values[sample * 6 + 1] / 3;
    few.classes[sample] = sample < 5;
  }
  EXPECT_TRUE(refused(constant, {"band 3 is constant", "--bands"}));
  EXPECT_TRUE(refused(in_class, {"class 2", "band 4 is constant", "--regularise"}));
  EXPECT_TRUE(refused(dependent, {"class 1", "band 5 follows from"}));
  EXPECT_TRUE(refused(few, {"class 2 has 5 pixels", "at least 7", "--regularise"}));
  for (const Samples& samples : {in_class, dependent, few})
    EXPECT_NO_THROW(train(samples, {.regularisation = 0.1}));
}

TEST(Training, RegularisationBlendsInThePooledVariances) {
  const Samples samples{{std::vector<Band>(2), {{1}, {2}}}, {0, 0, 2, 4, 10, 10, 14, 10}, {0, 0, 1, 1}};
  // The covariances are {2, 4, 4, 8} and {8, 0, 0, 0}; the pooled variances, 5 and 4.
  EXPECT_EQ(train(samples, {.regularisation = 0.5}).covariances,
            (std::vector<double>{3.5, 2, 2, 6, 6.5, 0, 0, 2}));
}

TEST(Training, ChiSquaredLimitsAreThoseOfTheTables) {
  EXPECT_NEAR(chi_squared_limit(0.05, 1), 3.841, 1e-3);
  EXPECT_NEAR(chi_squared_limit(0.01, 2), 9.210, 1e-3);
  EXPECT_NEAR(chi_squared_limit(0.01, 7), 18.475, 1e-3);
  EXPECT_NEAR(chi_squared_limit(0.001, 100), 149.449, 1e-3);
}

TEST(Training, TheSeedAloneDecidesAForest) {
  const Samples samples = random_samples(200, 4, 3, 8, 0.2);
  const auto grown = [&](std::uint64_t seed) {
    return train(samples, {.method = Method::forest, .trees = 9, .seed = seed});
  };
  EXPECT_EQ(to_json(grown(1)), to_json(grown(1)));
  Model other = grown(2);
  other.options.seed = 1;
  EXPECT_NE(to_json(other), to_json(grown(1)));
  for (const auto& tree : train(samples, {.method = Method::forest, .max_depth = 2}).trees)
    EXPECT_LE(tree.size(), 7);
}

TEST(Models, KeepEverythingAndRefuseDamage) {
  Samples samples = random_samples(60, 2, 2, 9, 0.3);
  samples.schema.classes[1] = {584, "a \"quoted\"\nR\xc3\xado", Colour{1, 2, 3}};
  std::mt19937 engine{10};
  for (const Method method : {Method::ml, Method::knn, Method::forest}) {
    const std::string text = to_json(train(samples, {.method = method, .trees = 2}));
    EXPECT_EQ(to_json(model_from_json(text)), text);
    EXPECT_EQ(model_from_json(text).schema.classes[1].name, samples.schema.classes[1].name);
    EXPECT_TRUE(
        fails_with(ErrorKind::io, {"damaged"}, [&] { model_from_json(text.substr(0, text.size() / 2)); }));
    for (int trial = 0; trial < 300; ++trial) {
      std::string damaged = text;
      damaged[engine() % text.size()] = "0189-.e,[]"[engine() % 10];
      try {
        check(model_from_json(damaged));
      } catch (const Error& error) {
        EXPECT_NE(error.kind(), ErrorKind::invalid_argument) << error.what();
      }
    }
  }
  EXPECT_TRUE(fails_with(ErrorKind::unsupported, {"version 3"},
                         [] { model_from_json(R"({"format": "kernwerk-classify-model", "version": 3})"); }));
  Model looping = train(samples, {.method = Method::forest, .trees = 1});
  looping.trees[0][0].next = 0;
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"damaged"}, [&] { check(looping); }));
}

}  // namespace
}  // namespace kernwerk::test
