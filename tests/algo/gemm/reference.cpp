#include "reference.hpp"

#include <cmath>

namespace kernwerk::gemm_parts {

Reference::Reference(const std::vector<float>& a, const std::vector<float>& b, std::size_t k) {
  const std::size_t m = a.size() / k, n = b.size() / k;
  exact.resize(m * n);
  absolute.resize(m * n);
  plain.resize(m * n);
  for (std::size_t i = 0; i < m; ++i) {
    for (std::size_t l = 0; l < k; ++l) {
      for (std::size_t j = 0; j < n; ++j) {
        const double term = double{a[i * k + l]} * b[l * n + j];
        exact[i * n + j] += term;
        absolute[i * n + j] += std::abs(term);
        plain[i * n + j] = static_cast<float>(term + plain[i * n + j]);
      }
    }
  }
}

double Reference::norm_error(const std::vector<float>& c) const {
  double error = 0, size = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    error += (c[i] - exact[i]) * (c[i] - exact[i]);
    size += exact[i] * exact[i];
  }
  return std::sqrt(error / size);
}

double Reference::largest_error(const std::vector<float>& c) const {
  double largest = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    if (std::isnan(c[i])) return NAN;
    if (c[i] != exact[i]) largest = std::fmax(largest, std::abs(c[i] - exact[i]) / absolute[i]);
  }
  return largest;
}

}  // namespace kernwerk::gemm_parts
