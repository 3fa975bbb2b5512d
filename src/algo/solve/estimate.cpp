// What a few more solves reveal about a factorisation. The vectors are on the host, and only pass through the
// device.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "algo/solve/parts.hpp"

namespace kernwerk::solve_parts {
namespace {

/// The inverse of a factored matrix, with its scales. Its range can exceed that of double.
class Inverse {
 public:
  using Vector = std::vector<long double>;

  Inverse(const Plan& plan, const detail::Factors& factors)
      : plan_{plan},
        factors_{factors},
        of_rows_{numbers<int>(factors.row_exponents)},
        of_columns_{numbers<int>(factors.column_exponents)},
        rows_{numbers<std::uint32_t>(factors.rows)} {}

  Vector times(Vector v, bool transposed) const {
    const bool backwards = transposed && factors_.method == Method::lu;
    shift(v, backwards ? of_columns_ : of_rows_);
    const long double size = std::abs(v[place_of_largest(v)]);
    std::vector<double> sides(v.size());
    for (std::size_t i = 0; i < v.size(); ++i) sides[i] = static_cast<double>(v[i] / size);
    const MatrixView b = plan_.upload(sides, 1);
    const std::vector<double> x =
        plan_.download(backwards ? substituted_backwards(b) : substituted(plan_, factors_, b));
    for (std::size_t i = 0; i < v.size(); ++i) v[backwards ? rows_[i] : i] = x[i] * size;
    shift(v, backwards ? of_rows_ : of_columns_);
    return v;
  }

  static std::size_t place_of_largest(const Vector& v) {
    const auto largest = std::ranges::max_element(v, {}, [](long double value) { return std::abs(value); });
    return static_cast<std::size_t>(largest - v.begin());
  }

  /// Infinite if it holds NaN.
  static long double norm(const Vector& v) {
    long double sum = 0;
    for (const long double value : v) sum += std::isnan(value) ? HUGE_VALL : std::abs(value);
    return sum;
  }

 private:
  template <class T>
  std::vector<T> numbers(const detail::Region& region) const {
    return region.bytes == 0 ? std::vector<T>{} : plan_.queue.read(Buffer<T>{region});
  }

  static void shift(Vector& v, const std::vector<int>& exponents) {
    for (std::size_t i = 0; i < exponents.size(); ++i) v[i] = std::ldexp(v[i], exponents[i]);
  }

  /// With the transpose of L U.
  MatrixView substituted_backwards(const MatrixView& b) const {
    const MatrixView t = (factors_.scaled.empty() ? factors_.matrix : factors_.scaled).transposed();
    MatrixView x = gather_rows(plan_, b);
    substitute(plan_, t, Triangle::lower, Diagonal::stored, x);
    substitute(plan_, t, Triangle::upper, Diagonal::unit, x);
    return x;
  }

  const Plan& plan_;
  const detail::Factors& factors_;
  std::vector<int> of_rows_, of_columns_;
  std::vector<std::uint32_t> rows_;
};

/// Hager's method, with Higham's extra vector: it climbs from column to column of the inverse towards the
/// largest.
long double inverse_norm(const Inverse& inverse, std::size_t order) {
  constexpr int most_steps = 5;
  const auto n = static_cast<long double>(order);
  Inverse::Vector x(order, 1 / n);
  long double best = 0;
  for (int step = 0; step < most_steps; ++step) {
    Inverse::Vector y = inverse.times(x, false);
    if (Inverse::norm(y) <= best) break;
    best = Inverse::norm(y);
    for (long double& value : y) value = value < 0 ? -1 : 1;
    const std::size_t steepest = Inverse::place_of_largest(inverse.times(y, true));
    if (x[steepest] == 1) break;
    std::ranges::fill(x, 0);
    x[steepest] = 1;
  }
  for (std::size_t i = 0; i < order; ++i)
    x[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<long double>(i) / n);
  return std::max(best, Inverse::norm(inverse.times(x, false)) / Inverse::norm(x));
}

MatrixView magnitudes(const Plan& plan, const MatrixView& a) {
  std::vector<double> values = plan.download(a);
  for (double& value : values) value = std::abs(value);
  return plan.upload(values, a.columns);
}

/// Infinite for a column that holds NaN.
std::vector<double> largest_of_columns(const Plan& plan, const MatrixView& a) {
  const std::vector<double> values = plan.download(a);
  std::vector<double> largest(a.columns);
  for (std::size_t i = 0; i < values.size(); ++i) {
    double& own = largest[i % a.columns];
    own = std::isnan(values[i]) ? HUGE_VAL : std::max(own, std::abs(values[i]));
  }
  return largest;
}

}  // namespace

double estimated_condition(const Plan& plan, const detail::Factors& factors) {
  const std::size_t order = factors.matrix.rows;
  const std::vector<double> parts = plan.download(factors.column_sums);
  Inverse::Vector sums(order);
  for (std::size_t i = 0; i < parts.size(); ++i) sums[i % order] += 64.0L * parts[i];
  return static_cast<double>(std::ranges::max(sums) * inverse_norm({plan, factors}, order));
}

// Solves for the right-hand sides of random solutions, and then for those of their errors. Errors point where
// the matrix is weakest, and so do the solutions of most right-hand sides.
double measured_error(const Plan& plan, const detail::Factors& factors, const MatrixView& a) {
  constexpr std::size_t width = PROBE_COUNT, rounds = 3;
  constexpr double negligible = 1e-4;
  std::vector<double> x(a.rows * width);
  const auto rounded = [&](double value) { return plan.single() ? static_cast<float>(value) : value; };
  // They have all their digits, or products with small integers would not be rounded.
  std::mt19937_64 engine{1};
  for (double& value : x) value = rounded(std::normal_distribution{}(engine));

  const MatrixView b = MatrixView::of(plan.temporary(x.size()), a.rows, width);
  double worst = 0;
  for (std::size_t round = 0; round < rounds; ++round) {
    multiply(plan.queue, a, plan.upload(x, width), b, {.arithmetic = Arithmetic::plain});
    const std::vector<double> found = plan.download(substituted(plan, factors, b));
    std::array<double, width> sizes{}, errors{};
    for (std::size_t i = 0; i < x.size(); ++i) {
      sizes[i % width] += x[i] * x[i];
      errors[i % width] += (found[i] - x[i]) * (found[i] - x[i]);
    }
    const double error =
        std::sqrt(std::reduce(errors.begin(), errors.end()) / std::reduce(sizes.begin(), sizes.end()));
    if (!std::isfinite(error)) return HUGE_VAL;
    worst = std::max(worst, error);
    if (worst < negligible || worst > 1) break;
    for (std::size_t i = 0; i < x.size(); ++i) {
      // The columns become parallel. With lengths that differ, they are still rounded differently.
      const double length = 0.83 + 0.11 * static_cast<double>(i % width + round), squares = errors[i % width];
      if (squares > 0) x[i] = rounded((found[i] - x[i]) * length / std::sqrt(squares));
    }
  }
  return worst;
}

// Substitution errs as if each equation were off by a roundoff of its terms' magnitudes. Such errors are
// solved for, with random signs; several times, since they may cancel.
bool withstands_rounding(const Plan& plan, const detail::Factors& factors, const MatrixView& t,
                         const MatrixView& x) {
  constexpr int rounds = 4;
  constexpr double largest_error = 0.02;
  const MatrixView terms = MatrixView::of(plan.temporary(x.rows * x.columns), x.rows, x.columns);
  multiply(plan.queue, magnitudes(plan, t), magnitudes(plan, x), terms, {.arithmetic = Arithmetic::plain});
  const std::vector<double> sums = plan.download(terms), sizes = largest_of_columns(plan, x);
  std::mt19937_64 engine{1};
  std::normal_distribution<double> random;
  for (int round = 0; round < rounds; ++round) {
    // In roundoffs, so that they do not underflow.
    std::vector<double> sides = sums;
    for (double& side : sides) side *= random(engine);
    const std::vector<double> errors =
        largest_of_columns(plan, substituted(plan, factors, plan.upload(sides, x.columns)));
    for (std::size_t j = 0; j < x.columns; ++j) {
      if (errors[j] * plan.roundoff() > largest_error * sizes[j]) return false;
    }
  }
  return true;
}

}  // namespace kernwerk::solve_parts
