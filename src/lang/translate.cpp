#include "lang/translate.hpp"

#include <algorithm>

#include "lang/analysis.hpp"
#include "lang/build_options.hpp"
#include "lang/check/bounds.hpp"
#include "lang/parse/parse.hpp"
#include "lang/portability.hpp"
#include "lang/preprocess/preprocessor.hpp"
#include "lang/print/targets.hpp"

namespace kernwerk::lang {
namespace {

bool has(const std::vector<std::string>& words, std::string_view word) {
  return std::ranges::count(words, word) > 0;
}

OpenClTarget cuda_target() {
  OpenClTarget target;
  for_each_word(cuda_extensions, [&](std::string_view name) { target.extensions.emplace_back(name); });
  return target;
}

int language_version(const Source& source) {
  int version = 120;
  for (const std::string& flag : source.flags) {
    if (flag == driver_only_flag) {
      fail(ErrorKind::build, "{}:1:1: error: '{}' needs an OpenCL device, and no bounds checks",
           source.file_name, flag);
    }
    if (flag.starts_with("-cl-std=")) {
      if (!is_one_of(flag, "-cl-std=CL1.0 -cl-std=CL1.1 -cl-std=CL1.2")) {
        fail(ErrorKind::build, "{}:1:1: error: '{}' is not supported: the language is OpenCL C 1.2",
             source.file_name, flag);
      }
      version = 100 + 10 * (flag.back() - '0');
    }
  }
  return version;
}

std::string prelude(const Source& source, const OpenClTarget& target) {
  std::string text = predefined_macros();
  text += fmt::format("#define __OPENCL_VERSION__ {}\n", target.version);
  text += fmt::format("#define __OPENCL_C_VERSION__ {}\n", language_version(source));
  if (target.images) text += "#define __IMAGE_SUPPORT__ 1\n";
  if (has(source.flags, "-cl-fast-relaxed-math")) text += "#define __FAST_RELAXED_MATH__ 1\n";
  for (const std::string& extension : target.extensions) text += fmt::format("#define {} 1\n", extension);
  return text;
}

Translation read(Unit& unit, const Source& source, const OpenClTarget& target, bool check_bounds,
                 std::string_view more_macros) {
  ParseOptions options;
  for_each_word(cuda_extensions, [&](std::string_view name) {
    const bool has_intels = name == "cl_khr_subgroups" && has(target.extensions, "cl_intel_subgroups");
    if (!has(target.extensions, name) && !has_intels) options.missing_extensions.push_back(name);
  });
  options.has_images = target.images;
  options.single_precision_constants = has(source.flags, "-cl-single-precision-constant");
  parse(unit, preprocess(prelude(source, target).append(more_macros), source, unit.pool), options);
  analyze(unit);
  Translation translation;
  for (const Function* kernel : unit.kernels) translation.kernels.push_back(signature_of(*kernel));
  if (check_bounds) add_bounds_checks(unit, source, translation);
  return translation;
}

/// Division and square roots are as exact as OpenCL C asks, and no dearer.
std::vector<std::string> nvrtc_flags(const Source& source, const Unit& unit) {
  constexpr std::string_view standard_flags =
      "-cl-single-precision-constant -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt "
      "-cl-opt-disable "
      "-cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only "
      "-cl-fast-relaxed-math "
      "-cl-strict-aliasing -cl-kernel-arg-info -w -Werror";
  for (const std::string& flag : source.flags) {
    if (!flag.starts_with("-cl-std=") && !is_one_of(flag, standard_flags)) {
      fail(ErrorKind::build, "{}:1:1: error: unknown build option '{}'", source.file_name, flag);
    }
  }
  std::vector<std::string> flags{"--std=c++20", "--disable-warnings"};
  if (!has(source.flags, "-cl-fp32-correctly-rounded-divide-sqrt"))
    flags.insert(flags.end(), {"--prec-div=false", "--prec-sqrt=false"});
  if (has(source.flags, "-cl-denorms-are-zero") || has(source.flags, "-cl-fast-relaxed-math"))
    flags.emplace_back("--ftz=true");
  if (has(source.flags, "-cl-opt-disable")) flags.emplace_back("--device-debug");
  if (unit.forbids_contraction) flags.emplace_back("--fmad=false");
  return flags;
}

constexpr std::string_view cuda_macros = "#define FP_FAST_FMA 1\n#define FP_FAST_FMAF 1\n";

Translation translate_to_cuda(const Source& source, bool check_bounds, bool is_standalone) {
  const Source plain = with_plain_flags(source);
  Unit unit;
  Translation translation = read(unit, plain, cuda_target(), check_bounds, cuda_macros);
  translation.compiler_flags = nvrtc_flags(plain, unit);
  print_cuda(unit, {is_standalone, has(plain.flags, "-cl-fast-relaxed-math")}, translation);
  return translation;
}

/// Whether the token and the next one are of a driver's own language.
bool is_for_driver(const Token& token, const Token& next, const OpenClTarget& target) {
  if (token.kind == TokenKind::pragma) {
    return token.text.ends_with("enable") &&
           std::ranges::any_of(target.extensions, [&](const std::string& name) {
             return !is_one_of(name, cuda_extensions) && token.text.find(name) != std::string_view::npos;
           });
  }
  if (token.kind != TokenKind::identifier) return false;
  bool is_vendors = is_one_of(token.text, "asm __asm __asm__");
  for_each_word("amd_ arm_ img_ intel_ qcom_ sub_group_ get_sub_group_ __builtin_amdgcn_ __nvvm_",
                [&](std::string_view start) { is_vendors |= next.is("(") && token.text.starts_with(start); });
  return is_vendors && !is_builtin(token.text);
}

}  // namespace

bool asks_for_driver(const Source& source, const OpenClTarget& target) {
  const Source plain = with_plain_flags(source);
  const auto is_later_version = [](const std::string& flag) {
    return flag.starts_with("-cl-std=") && !flag.starts_with("-cl-std=CL1.");
  };
  if (has(plain.flags, driver_only_flag) || std::ranges::any_of(plain.flags, is_later_version)) return true;
  try {
    TextPool pool;
    const std::vector<Token> tokens = preprocess(prelude(plain, target), plain, pool);
    const auto asks = [&](const Token& token, const Token& next) {
      return is_for_driver(token, next, target);
    };
    return std::ranges::adjacent_find(tokens, asks) != tokens.end();
  } catch (const Error&) {
    return false;
  }
}

bool is_valid_on_cuda(const Source& source) {
  try {
    Unit unit;
    read(unit, with_plain_flags(source), cuda_target(), false, cuda_macros);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Translation to_cuda(const Source& source, bool check_bounds) {
  return translate_to_cuda(source, check_bounds, false);
}

std::string to_standalone_cuda(const Source& source) { return translate_to_cuda(source, false, true).text; }

Translation to_opencl(const Source& source, const OpenClTarget& target, bool check_bounds) {
  const Source plain = with_plain_flags(source);
  Unit unit;
  Translation translation = read(unit, plain, target, check_bounds, "");
  // The printed text is always OpenCL C 1.2, whatever the source was.
  std::ranges::copy_if(
      plain.flags, std::back_inserter(translation.compiler_flags),
      [](const std::string& flag) { return !flag.starts_with("-cl-std=") && flag != "-Werror"; });
  translation.compiler_flags.insert(translation.compiler_flags.end(), {"-cl-std=CL1.2", "-w"});
  print_opencl(unit, target.faults, translation);
  return translation;
}

}  // namespace kernwerk::lang
