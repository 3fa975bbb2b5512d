#include "algo/fft/butterflies.hpp"

#include <fmt/core.h>

#include <numeric>
#include <set>

#include "algo/fft/roots.hpp"

namespace kernwerk::fft_parts {
namespace {

/// The expressions for a complex number's parts.
struct Value {
  std::string x, y;
};
using Values = std::vector<Value>;

class Writer {
 public:
  explicit Writer(bool wide) : wide_{wide} {}

  std::string function(std::size_t radix) {
    Values values;
    for (std::size_t i = 0; i < radix; ++i) {
      values.push_back(name(fmt::format("v[{}].x", i), fmt::format("v[{}].y", i)));
    }
    values = transform(values);
    for (std::size_t i = 0; i < radix; ++i) {
      body_ += fmt::format("  v[{0}].x = {1}, v[{0}].y = {2};\n", i, values[i].x, values[i].y);
    }
    return fmt::format("INLINE void butterfly{}(number* v) {{\n{}}}\n", radix, body_);
  }

 private:
  Value name(const std::string& x, const std::string& y) {
    Value value{fmt::format("x{}", names_), fmt::format("y{}", names_)};
    ++names_;
    body_ += fmt::format("  const lanes {} = {}, {} = {};\n", value.x, x, value.y, y);
    return value;
  }

  std::string constant(long double value) const {
    return wide_ ? fmt::format("{:.17e}", static_cast<double>(value))
                 : fmt::format("{:.9e}f", static_cast<float>(value));
  }

  Value sum(const Value& a, const Value& b) { return name(a.x + " + " + b.x, a.y + " + " + b.y); }
  Value difference(const Value& a, const Value& b) { return name(a.x + " - " + b.x, a.y + " - " + b.y); }
  Value times_minus_i(const Value& a) { return name(a.y, "-" + a.x); }

  Value rotated(const Value& a, std::size_t k, std::size_t n) {
    if (k % n == 0) return a;
    if (4 * k % n == 0) return rotated(times_minus_i(a), k - n / 4, n);
    const Exact twiddle = root(k, n);
    const std::string c = constant(twiddle.real()), s = constant(twiddle.imag());
    return name(fmt::format("{} * {} - {} * {}", a.x, c, a.y, s),
                fmt::format("{} * {} + {} * {}", a.x, s, a.y, c));
  }

  /// Loops, which the compiler unrolls: written out, they would be most of a cached plan's time to translate.
  Values odd_prime(const Values& in) {
    const std::size_t n = in.size();
    const int id = names_++;
    std::string x, y, cosines, sines;
    Values out;
    for (std::size_t k = 0; k < n; ++k) {
      x += in[k].x + ", ";
      y += in[k].y + ", ";
      cosines += constant(root(k, n).real()) + ", ";
      sines += constant(-root(k, n).imag()) + ", ";
      out.push_back({fmt::format("x{}[{}]", id, k), fmt::format("y{}[{}]", id, k)});
    }
    body_ += fmt::format(
        "  lanes x{0}[] = {{{1}}}, y{0}[] = {{{2}}};\n"
        "  const real cosines{0}[] = {{{3}}}, sines{0}[] = {{{4}}};\n"
        "  odd_prime(x{0}, y{0}, {5}, cosines{0}, sines{0});\n",
        id, x, y, cosines, sines, n);
    return out;
  }

  /// Transforms of length `a`, then of length `b`. If those are coprime, Good's order needs no twiddles.
  Values composite(const Values& in, std::size_t a, std::size_t b) {
    const std::size_t n = a * b;
    const bool coprime = std::gcd(a, b) == 1;
    std::vector<Values> rows(a, Values(b));
    for (std::size_t j = 0; j < b; ++j) {
      Values column;
      for (std::size_t i = 0; i < a; ++i) column.push_back(in[(i * b + j * (coprime ? a : 1)) % n]);
      column = transform(column);
      for (std::size_t i = 0; i < a; ++i) rows[i][j] = coprime ? column[i] : rotated(column[i], i * j, n);
    }
    for (Values& row : rows) row = transform(row);
    Values out;
    for (std::size_t k = 0; k < n; ++k) out.push_back(rows[k % a][coprime ? k % b : k / a]);
    return out;
  }

  Values transform(const Values& in) {
    const std::size_t n = in.size();
    if (n == 1) return in;
    if (n == 2) return {sum(in[0], in[1]), difference(in[0], in[1])};
    const std::size_t prime = prime_factors(n).front();
    if (prime == n) return odd_prime(in);
    std::size_t power = prime;
    while (n % (power * prime) == 0) power *= prime;
    const std::size_t first = power < n ? power : n % 8 == 0 ? 4 : prime;
    return composite(in, first, n / first);
  }

  bool wide_;
  int names_ = 0;
  std::string body_;
};

}  // namespace

std::string butterfly_source(const std::vector<std::size_t>& radices, bool wide) {
  std::string functions, calls;
  for (const std::size_t radix : std::set(radices.begin(), radices.end())) {
    functions += Writer{wide}.function(radix);
    calls += fmt::format("  if (radix == {0}) butterfly{0}(v);\n", radix);
  }
  return fmt::format("{}INLINE void butterfly(number* v, int radix) {{\n{}}}\n", functions, calls);
}

}  // namespace kernwerk::fft_parts
