#include <cmath>

#include "compute/training.hpp"

namespace kernwerk::classify {
namespace {

/// Sums of the products of deviations from the class's mean.
std::vector<double> scatter_matrices(const Samples& samples, const std::vector<double>& means) {
  const std::size_t bands = samples.schema.bands.size();
  std::vector<double> scatter(means.size() * bands), deviation(bands);
  for (std::size_t sample = 0; sample < samples.classes.size(); ++sample) {
    const std::size_t first = samples.classes[sample] * bands;
    for (std::size_t i = 0; i < bands; ++i)
      deviation[i] = samples.values[sample * bands + i] - means[first + i];
    for (std::size_t i = 0; i < bands; ++i) {
      for (std::size_t j = 0; j < bands; ++j) scatter[(first + i) * bands + j] += deviation[i] * deviation[j];
    }
  }
  return scatter;
}

double chi_squared_tail(double value, std::size_t degrees) {
  const double half = value / 2;
  double tail = degrees % 2 == 1 ? std::erfc(std::sqrt(half)) : 0;
  // Logarithms, because the terms of many degrees start below the smallest double.
  double log_term = degrees % 2 == 1 ? std::log(std::sqrt(half) / std::tgamma(1.5)) - half : -half;
  for (std::size_t done = degrees % 2; done < degrees; done += 2) {
    tail += std::exp(log_term);
    log_term += std::log(value / static_cast<double>(done + 2));
  }
  return tail;
}

}  // namespace

std::size_t samples_needed(const TrainOptions& options, std::size_t bands) {
  return options.method == Method::ml && options.regularisation == 0 ? bands + 1 : 1;
}

std::vector<double> covariances(const Samples& samples, const Model& model) {
  const std::vector<Band>& bands = model.schema.bands;
  const std::vector<Class>& classes = model.schema.classes;
  const std::size_t n = bands.size();
  const std::vector<std::size_t> sizes = class_sizes(samples);
  for (const Band& band : bands) {
    if (band.least != band.greatest) continue;
    fail(ErrorKind::numerical, "{} is constant: it is {} in every sample. Leave it out with --bands",
         describe(band), band.least);
  }
  for (std::size_t index = 0; index < classes.size(); ++index) {
    if (sizes[index] >= samples_needed(model.options, n)) continue;
    fail(
        ErrorKind::numerical,
        "{} has {} pixels, and maximum likelihood on {} bands needs at least {}. Label more of it, use fewer "
        "--bands, add --regularise 0.1, or use another --method",
        describe(classes[index]), sizes[index], n, n + 1);
  }

  std::vector<double> result = scatter_matrices(samples, model.means), pooled(n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t index = 0; index < classes.size(); ++index) pooled[i] += result[(index * n + i) * n + i];
    pooled[i] /= static_cast<double>(std::max<std::size_t>(samples.classes.size() - classes.size(), 1));
    // A band that only differs between classes still needs a width.
    pooled[i] = std::max(pooled[i], std::pow((bands[i].greatest - bands[i].least) * 1e-6, 2));
  }
  const double share = model.options.regularisation;
  for (std::size_t index = 0; index < classes.size(); ++index) {
    const auto divisor = static_cast<double>(std::max<std::size_t>(sizes[index] - 1, 1));
    for (std::size_t cell = 0; cell < n * n; ++cell) {
      double& value = result[index * n * n + cell];
      value = (1 - share) * (value / divisor) + (cell % (n + 1) == 0 ? share * pooled[cell / n] : 0);
    }
  }
  return result;
}

Gaussian factorise(const Model& model, std::size_t index) {
  const std::size_t n = model.schema.bands.size();
  const double* covariance = &model.covariances[index * n * n];
  Gaussian gaussian{std::vector<double>(n * n), std::vector<double>(n * n)};
  auto& [factor, whitening, log_determinant] = gaussian;
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double rest = covariance[i * n + j];
      for (std::size_t k = 0; k < j; ++k) rest -= factor[i * n + k] * factor[j * n + k];
      factor[i * n + j] = j < i ? rest / factor[j * n + j] : std::sqrt(rest);
    }
    // The mean of a constant is off by its rounding, which leaves a trace of variance.
    const double deviation = std::sqrt(covariance[i * n + i]);
    const bool constant = !(deviation > 1e-11 * std::abs(model.means[index * n + i]));
    if (constant || !(factor[i * n + i] > 1e-6 * deviation)) {
      fail(ErrorKind::numerical,
           "in {}, {} {}, so the covariance is singular. Leave the band out with --bands, or add "
           "--regularise 0.1",
           describe(model.schema.classes[index]), describe(model.schema.bands[i]),
           constant ? "is constant" : "follows from the bands before it");
    }
    log_determinant += 2 * std::log(factor[i * n + i]);
    whitening[i * n + i] = 1;
    for (std::size_t k = 0; k < i; ++k) {
      for (std::size_t j = 0; j <= k; ++j) whitening[i * n + j] -= factor[i * n + k] * whitening[k * n + j];
    }
    for (std::size_t j = 0; j <= i; ++j) whitening[i * n + j] /= factor[i * n + i];
  }
  return gaussian;
}

double chi_squared_limit(double probability, std::size_t degrees) {
  double low = 0, high = 1e5;
  for (int step = 0; step < 100; ++step) {
    const double middle = (low + high) / 2;
    (chi_squared_tail(middle, degrees) > probability ? low : high) = middle;
  }
  return high;
}

}  // namespace kernwerk::classify
