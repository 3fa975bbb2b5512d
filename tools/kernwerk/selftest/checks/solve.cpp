#include <fmt/core.h>

#include <kernwerk/solve.hpp>

#include "checks.hpp"

namespace kernwerk::selftest {
namespace {

enum class Form { general, symmetric, lower, upper };

/// Each row has one large element, so the systems are well conditioned. In a general matrix it lies off the
/// diagonal, so that rows must change places.
Reals matrices(Form form, std::size_t order, std::size_t count) {
  const Reals values = noise(count * order * order, 1, 8);
  return tabulated(values.size(), [&](std::size_t at) {
    const std::size_t first = at - at % (order * order), i = at / order % order, j = at % order;
    if (j == (form == Form::general ? (i + order / 3 + 1) % order : i))
      return std::ceil(4 * std::sqrt(static_cast<double>(order)));
    if ((form == Form::lower && j > i) || (form == Form::upper && j < i)) return 0.0;
    return values[form == Form::symmetric && j > i ? first + j * order + i : at];
  });
}

/// The host multiplies the solutions out. They have so few bits that a float holds the products exactly.
template <class T>
void check_solver(const Trial& t, Form form, std::size_t order, std::size_t sides, std::size_t count = 1) {
  const Reals left = matrices(form, order, count), solutions = noise(count * order * sides, 2, 6);
  const Buffer<T> right = t.upload<T>(tabulated(solutions.size(), [&](std::size_t at) {
    const std::size_t row = at / sides, first = row - row % order;
    double sum = 0;
    for (std::size_t j = 0; j < order; ++j)
      sum += left[row * order + j] * solutions[(first + j) * sides + at % sides];
    return sum;
  }));
  const Matrix<T> a = matrix(t.upload<T>(left), order, order).batch(count);
  const Matrix<T> b = matrix(right, order, sides).batch(count);
  if (form == Form::general) solve(t.queue, a, b);
  if (form == Form::symmetric) Cholesky{t.queue, a}.solve(t.queue, b);
  if (form == Form::lower) solve_lower(t.queue, a, b);
  if (form == Form::upper) solve_upper(t.queue, a, b);
  constexpr std::array titles{"LU", "Cholesky", "a lower triangle", "an upper triangle"};
  t.near(fmt::format("{} of order {}{}", titles.at(static_cast<std::size_t>(form)), order,
                     count > 1 ? ", in a batch" : ""),
         right, solutions, roundings<T>(128));
}

void triangles(const Trial& t) {
  check_solver<float>(t, Form::lower, 301, 1);
  check_solver<float>(t, Form::upper, 301, 37);
}

void batches(const Trial& t) {
  check_solver<float>(t, Form::general, 3, 1, 1031);
  check_solver<float>(t, Form::general, 37, 2, 11);
}

void systems_of_doubles(const Trial& t) {
  t.needs_float64();
  check_solver<double>(t, Form::general, 301, 3);
  check_solver<double>(t, Form::symmetric, 301, 3);
}

}  // namespace

Checks solve_checks() {
  return {{"solve.lu", [](const Trial& t) { check_solver<float>(t, Form::general, 301, 3); }},
          {"solve.cholesky", [](const Trial& t) { check_solver<float>(t, Form::symmetric, 301, 3); }},
          {"solve.triangular", triangles},
          {"solve.batches", batches},
          {"solve.double", systems_of_doubles}};
}

}  // namespace kernwerk::selftest
