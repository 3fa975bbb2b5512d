#include "lang/translate.hpp"

#include "commands.hpp"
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

void translate(const TranslateFlags& flags) {
  const std::filesystem::path file = flags.source.file;
  for (const char* ending : {".cu", ".cuh", ".ptx", ".cubin"}) {
    if (file.extension() == ending) fail(ErrorKind::invalid_argument, "{} is not OpenCL C", file.string());
  }
  std::error_code absent;
  if (std::filesystem::equivalent(file, flags.output, absent)) {
    fail(ErrorKind::invalid_argument, "the output would replace its source, {}", file.string());
  }
  const ProgramOptions options = flags.source.program_options();
  const std::string text =
      lang::to_standalone_cuda({.text = read_file(file),
                                .file_name = file.string(),
                                .defines = {options.defines.begin(), options.defines.end()},
                                .include_paths = options.include_paths,
                                .flags = options.flags});
  if (flags.output.empty()) {
    fmt::print("{}", text);
  } else {
    replace_file(flags.output, text);
  }
}

}  // namespace kernwerk::command
