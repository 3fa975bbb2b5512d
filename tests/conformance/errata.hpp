#pragma once

// Mistakes in piglit's own files. Its tester does not notice them, but an exact comparison does.

#include <array>
#include <cmath>
#include <string_view>

namespace kernwerk::conformance {

struct Erratum {
  std::string_view file;  ///< A part of its name.
  std::string_view note;
  double right_value = NAN;  ///< Also accepted where the file expects NaN or infinity.
  bool needs_groups_of_one = false;
};

inline Erratum erratum_of(std::string_view file_name) {
  constexpr std::string_view race =
      "erratum: work-items race for one local variable, so each gets its own group";
  constexpr std::array<Erratum, 12> errata{
      {{"float-copysign-", "erratum: copysign(-4, NaN) is 4", 4},
       {"float-fmod-", "erratum: fmod(3, inf) is 3", 3},
       {"float-lgamma-", "erratum: lgamma(0) is inf", INFINITY},
       {"float-lgamma_r-", "erratum: lgamma_r(0) is inf; work-items race", INFINITY, true},
       {"float-tgamma-", "erratum: tgamma(0) is inf", INFINITY},
       {"float-pow-", "erratum: pow(2147483647, -inf) is 0", 0},
       {"fdiv-modifiers-", "erratum: 4 / 0 is inf", INFINITY},
       {"float-fract-", race, NAN, true},
       {"float-frexp-", race, NAN, true},
       {"float-modf-", race, NAN, true},
       {"float-remquo-", race, NAN, true},
       {"float-sincos-", race, NAN, true}}};
  for (const Erratum& erratum : errata) {
    if (file_name.find(erratum.file) != std::string_view::npos) return erratum;
  }
  return {};
}

}  // namespace kernwerk::conformance
