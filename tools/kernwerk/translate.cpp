#include "lang/translate.hpp"

#include "commands.hpp"
#include "lang/from_cuda/translate.hpp"
#include "runtime/program/language.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk::command {

ProgramOptions SourceFlags::program_options() const {
  ProgramOptions options{.include_paths = {include_paths.begin(), include_paths.end()}, .flags = flags};
  for (const std::string& define : defines) {
    const std::size_t equals = define.find('=');
    options.defines[define.substr(0, equals)] = equals == std::string::npos ? "1" : define.substr(equals + 1);
  }
  return options;
}

namespace {

std::string to_opencl(const lang::Source& source, const std::vector<std::string>& kernels) {
  lang::from_cuda::Translated translated = lang::from_cuda::Translator{source}.translate(kernels);
  const lang::from_cuda::Manifest& manifest = translated.manifest;
  for (const lang::from_cuda::KernelEntry& kernel : manifest.kernels) {
    if (!kernel.refusal.empty()) throw Error{ErrorKind::build, kernel.refusal};
  }
  if (manifest.kernels.empty() && !manifest.templates.empty()) {
    fail(ErrorKind::invalid_argument, "{} has only templates: name an instance, as in --kernel '{}<float>'",
         source.file_name, manifest.templates[0]);
  }
  if (manifest.kernels.empty()) fail(ErrorKind::invalid_argument, "{} has no kernel", source.file_name);
  return std::move(translated.text);
}

}  // namespace

void translate(const TranslateFlags& flags) {
  const std::filesystem::path file = flags.source.file;
  const bool is_to_cuda = flags.target == "cuda";
  if (language_of(file) != (is_to_cuda ? Language::opencl_c : Language::cuda))
    fail(ErrorKind::invalid_argument, "{} is not {}", file.string(),
         is_to_cuda ? "OpenCL C" : "CUDA C++ (.cu or .cuh)");
  if (is_to_cuda && !flags.kernels.empty())
    fail(ErrorKind::invalid_argument, "--kernel goes with --to opencl");
  std::error_code absent;
  if (std::filesystem::equivalent(file, flags.output, absent)) {
    fail(ErrorKind::invalid_argument, "the output would replace its source, {}", file.string());
  }
  const ProgramOptions options = flags.source.program_options();
  const lang::Source source{.text = read_file(file),
                            .file_name = file.string(),
                            .defines = {options.defines.begin(), options.defines.end()},
                            .include_paths = options.include_paths,
                            .flags = options.flags};
  const std::string text = is_to_cuda ? lang::to_standalone_cuda(source) : to_opencl(source, flags.kernels);
  if (flags.output.empty()) {
    fmt::print("{}", text);
  } else {
    replace_file(flags.output, text);
  }
}

}  // namespace kernwerk::command
