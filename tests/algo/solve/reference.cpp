#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kernwerk::solve_parts {
namespace {

constexpr double mark = -777;

double unit_roundoff(const detail::ElementType& element) {
  return std::ldexp(1.0, element.size == 4 ? -24 : -53);
}

std::vector<double> column_norms(const Dense& a) {
  std::vector<double> norms(a.columns);
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j < a.columns; ++j)
      norms[j] += std::isnan(a(i, j)) ? HUGE_VAL : std::abs(a(i, j));
  }
  return norms;
}

double norm(const Dense& a) { return std::ranges::max(column_norms(a)); }

/// c - a b, summed in more than double precision.
Dense difference(Dense c, const Dense& a, const Dense& b) {
  const Dense columns = transposed(b);
  for (std::size_t i = 0; i < c.rows; ++i) {
    for (std::size_t j = 0; j < c.columns; ++j) {
      long double sum = c(i, j);
      for (std::size_t k = 0; k < a.columns; ++k) sum -= static_cast<long double>(a(i, k)) * columns(j, k);
      c(i, j) = static_cast<double>(sum);
    }
  }
  return c;
}

/// Mirrors each row at a random plane.
void reflect_rows(Dense& a, std::size_t seed) {
  const std::vector<double> normal = random_dense(1, a.columns, seed).values;
  double square = 0;
  for (const double value : normal) square += value * value;
  for (std::size_t i = 0; i < a.rows; ++i) {
    double along = 0;
    for (std::size_t j = 0; j < a.columns; ++j) along += a(i, j) * normal[j];
    for (std::size_t j = 0; j < a.columns; ++j) a(i, j) -= 2 * along / square * normal[j];
  }
}

std::size_t index_of(const MatrixView& view, std::size_t matrix, std::size_t i, std::size_t j) {
  return matrix * view.batch_stride + i * view.row_step() + j * view.column_step();
}

std::vector<double> read_reals(const Queue& queue, const detail::Region& reals) {
  if (reals.element.size == sizeof(double)) return queue.read(Buffer<double>{reals});
  const std::vector<float> floats = queue.read(Buffer<float>{reals});
  return {floats.begin(), floats.end()};
}

}  // namespace

Dense::Dense(std::initializer_list<std::initializer_list<double>> lines)
    : rows{lines.size()}, columns{lines.begin()->size()} {
  for (const auto& line : lines) values.insert(values.end(), line);
}

Dense random_dense(std::size_t rows, std::size_t columns, std::size_t seed) {
  std::mt19937_64 engine{seed};
  Dense a(rows, columns);
  for (double& value : a.values) value = std::uniform_real_distribution{-1.0, 1.0}(engine);
  return a;
}

Dense conditioned(std::size_t order, double condition, bool symmetric, double norm) {
  Dense a(order, order);
  for (std::size_t i = 0; i < order; ++i) {
    a(i, i) = norm * std::pow(condition, -static_cast<double>(i) / static_cast<double>(order));
  }
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::size_t turn = 0; turn < 8; ++turn) reflect_rows(a, turn + (symmetric ? 0 : 100 * side));
    a = transposed(a);
  }
  // Without this, the largest elements would be on the diagonal already.
  if (!symmetric)
    std::rotate(a.values.begin(), a.values.begin() + static_cast<long>(order / 3 * order), a.values.end());
  return a;
}

Dense transposed(const Dense& a) {
  Dense turned(a.columns, a.rows);
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j < a.columns; ++j) turned(j, i) = a(i, j);
  }
  return turned;
}

Dense product(const Dense& a, const Dense& b) {
  Dense c = difference(Dense(a.rows, b.columns), a, b);
  for (double& value : c.values) value = -value;
  return c;
}

double exact_condition(const Dense& a) {
  const std::size_t n = a.rows;
  // Each row is followed by that of the identity, and divided by its size so that scales choose no pivots.
  std::vector rows(n, std::vector<long double>(2 * n));
  for (std::size_t i = 0; i < n; ++i) {
    const double size = std::sqrt(std::abs(a(i, 0) * a(i, n - 1))) + std::numeric_limits<double>::min();
    for (std::size_t j = 0; j < n; ++j) rows[i][j] = a(i, j) / static_cast<long double>(size);
    rows[i][n + i] = 1 / static_cast<long double>(size);
  }
  for (std::size_t k = 0; k < n; ++k) {
    const auto magnitude = [k](const std::vector<long double>& row) { return std::abs(row[k]); };
    std::swap(rows[k],
              *std::ranges::max_element(rows.begin() + static_cast<long>(k), rows.end(), {}, magnitude));
    for (std::size_t i = 0; i < n; ++i) {
      const long double factor = i == k ? 0 : rows[i][k] / rows[k][k];
      for (std::size_t j = k; j < 2 * n; ++j) rows[i][j] -= factor * rows[k][j];
    }
  }
  Dense inverse(n, n);
  for (std::size_t i = 0; i < n * n; ++i)
    inverse.values[i] = static_cast<double>(rows[i / n][n + i % n] / rows[i / n][i / n]);
  return norm(a) * norm(inverse);
}

Dense triangle_of(const Dense& a, Triangle triangle, double outside) {
  Dense part = a;
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j < i; ++j) (triangle == Triangle::lower ? part(j, i) : part(i, j)) = outside;
  }
  return part;
}

Dense with_diagonal(Dense a, double value) {
  for (std::size_t i = 0; i < a.rows; ++i) a(i, i) = value;
  return a;
}

double solution_residual(const Dense& a, const Dense& x, const Dense& b, const detail::ElementType& element) {
  const std::vector<double> residuals = column_norms(difference(b, a, x)), sizes = column_norms(x);
  const double a_norm = norm(a);
  double worst = 0;
  for (std::size_t j = 0; j < x.columns; ++j) {
    if (!std::isfinite(sizes[j])) return HUGE_VAL;
    worst = std::max(worst, residuals[j] / a_norm / sizes[j] / unit_roundoff(element));
  }
  return worst;
}

double factor_residual(const Dense& l, const Dense& u, const Dense& a, const detail::ElementType& element) {
  return norm(difference(a, l, u)) / static_cast<double>(a.rows) / norm(a) / unit_roundoff(element);
}

std::vector<Dense> download(const Queue& queue, const MatrixView& view) {
  const std::vector<double> all = read_reals(queue, view.region);
  std::vector batch(view.count, Dense(view.rows, view.columns));
  for (std::size_t m = 0; m < view.count; ++m) {
    for (std::size_t i = 0; i < view.rows; ++i) {
      for (std::size_t j = 0; j < view.columns; ++j) batch[m](i, j) = all[index_of(view, m, i, j)];
    }
  }
  return batch;
}

Placed::Placed(const Queue& queue, const detail::ElementType& element, const std::vector<Dense>& batch,
               Layout layout)
    : queue_{queue} {
  const std::size_t rows = batch[0].rows, columns = batch[0].columns;
  const std::size_t stride = (layout == Layout::row_major ? columns : rows) + 3;
  const std::size_t step = (layout == Layout::row_major ? rows : columns) * stride + 5;
  std::vector<double> all(1 + batch.size() * step, mark);
  all_ = detail::allocate(queue.context(), detail::MemoryKind::device, element, all.size(), false);
  view =
      MatrixView::of(all_.view(1, all.size() - 1), rows, columns, {layout, stride}).batch(batch.size(), step);
  for (std::size_t m = 0; m < batch.size(); ++m) {
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j) all[1 + index_of(view, m, i, j)] = batch[m](i, j);
    }
  }
  if (element.size == sizeof(double)) {
    queue.write(Buffer<double>{all_}, all);
  } else {
    queue.write(Buffer<float>{all_}, std::vector<float>(all.begin(), all.end()));
  }
}

std::vector<Dense> Placed::read() const {
  const std::vector<double> all = read_reals(queue_, all_);
  EXPECT_EQ(std::ranges::count(all, mark), all.size() - view.count * view.rows * view.columns)
      << "a gap was written";
  return download(queue_, view);
}

}  // namespace kernwerk::solve_parts
