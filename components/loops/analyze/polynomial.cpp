#include "loops/analyze/polynomial.hpp"

#include <algorithm>

namespace kernwerk::loops {
namespace {

using Monomial = Polynomial::Monomial;
using Term = std::pair<const Monomial, Number>;

const Term& leading_term(const Polynomial& polynomial) {
  return *std::ranges::max_element(polynomial.terms, [](const Term& a, const Term& b) {
    return a.first.size() != b.first.size() ? a.first.size() < b.first.size() : a.first < b.first;
  });
}

std::optional<Monomial> without(const Monomial& atoms, const Monomial& part) {
  if (!std::ranges::includes(atoms, part)) return {};
  Monomial rest;
  std::ranges::set_difference(atoms, part, std::back_inserter(rest));
  return rest;
}

}  // namespace

Polynomial::Polynomial(Number constant) {
  if (constant != 0) terms[{}] = constant;
}

Polynomial Polynomial::of(Monomial atoms, Number factor) {
  Polynomial result;
  std::ranges::sort(atoms);
  if (factor != 0) result.terms[std::move(atoms)] = factor;
  return result;
}

std::optional<Number> Polynomial::constant() const {
  if (degree() > 0) return {};
  return terms.empty() ? 0 : terms.begin()->second;
}

std::size_t Polynomial::degree() const { return terms.empty() ? 0 : leading_term(*this).first.size(); }

std::optional<int> Polynomial::lone_atom() const {
  if (terms.size() != 1 || degree() != 1 || terms.begin()->second != 1) return {};
  return terms.begin()->first[0];
}

Polynomial Polynomial::coefficient(int atom) const { return divide(of({atom})).first; }

Number Polynomial::content() const {
  Number divisor = 0;
  for (const Term& term : terms) divisor = common_divisor(divisor, term.second);
  return divisor != 0 && leading_term(*this).second < 0 ? -divisor : divisor;
}

std::pair<Polynomial, Polynomial> Polynomial::divide(const Polynomial& divisor) const {
  const Term& lead = leading_term(divisor);
  Polynomial quotient;
  Polynomial remainder;
  for (Polynomial rest = *this; rest != 0;) {
    const Monomial atoms = leading_term(rest).first;
    if (const std::optional<Monomial> other = without(atoms, lead.first)) {
      const Polynomial part = of(*other, rest.terms[atoms] / lead.second);
      quotient = quotient + part;
      rest = rest - part * divisor;
    }
    remainder.terms.insert(rest.terms.extract(atoms));
  }
  return {quotient, remainder};
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [atoms, factor] : b.terms) {
    if ((a.terms[atoms] += factor) == 0) a.terms.erase(atoms);
  }
  return a;
}

Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * -1; }

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const Term& x : a.terms) {
    for (const Term& y : b.terms) {
      Monomial atoms = x.first;
      atoms.insert(atoms.end(), y.first.begin(), y.first.end());
      product = std::move(product) + Polynomial::of(std::move(atoms), x.second * y.second);
    }
  }
  return product;
}

bool operator<(const Polynomial& a, const Polynomial& b) { return a.terms < b.terms; }

Condition Condition::negated() const {
  if (kind == Kind::not_negative) return at_most(value, -1);
  Condition opposite{kind == Kind::all ? Kind::any : Kind::all};
  for (const Condition& part : parts) opposite.parts.push_back(part.negated());
  return opposite;
}

Condition at_most(const Polynomial& small, const Polynomial& large) {
  return {Condition::Kind::not_negative, large - small};
}

Condition both(Condition a, Condition b) { return {Condition::Kind::all, 0, {std::move(a), std::move(b)}}; }

Condition either(Condition a, Condition b) { return {Condition::Kind::any, 0, {std::move(a), std::move(b)}}; }

Number common_divisor(Number a, Number b) { return b != 0 ? common_divisor(b, a % b) : a < 0 ? -a : a; }

Number floor_quotient(Number dividend, Number positive_divisor) {
  return dividend / positive_divisor - (dividend % positive_divisor < 0 ? 1 : 0);
}

}  // namespace kernwerk::loops
