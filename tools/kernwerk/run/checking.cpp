#include "run/checking.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "lang/from_cuda/translate.hpp"
#include "run/operands.hpp"
#include "run/words.hpp"
#include "runtime/library.hpp"
#include "runtime/program/bundle/loaded.hpp"
#include "runtime/program/language.hpp"
#include "runtime/program/program.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk::command {
namespace {

Program build_program(const Context& context, const RunFlags& flags, bool checks) {
  ProgramOptions options = flags.source.program_options();
  options.check_bounds = checks;
  return Program::from_file(context, flags.source.file, options);
}

/// The flags only choose where a bundle has the program both with checks and without.
BuiltKernel bundled_kernel(const Context& context, const RunFlags& flags) {
  bool checks = !flags.no_check;
  std::optional<Program> program;
  try {
    program = build_program(context, flags, checks);
  } catch (const Error&) {
    if (flags.check) throw;
    checks = !checks;
    program = build_program(context, flags, checks);
  }
  return {program->kernel(flags.kernel), checks};
}

/// Checks take registers, so a GPU may allow the kernel only smaller groups.
void require_room_for_group(const Kernel& kernel, const RunFlags& flags) {
  const auto required = signature_of(kernel).required_group.value_or(std::array<std::size_t, 3>{1, 1, 1});
  const std::size_t size =
      product(flags.group.empty() ? Shape{required.begin(), required.end()} : parse_lengths(flags.group));
  if (size > kernel.max_group_size()) {
    fail(ErrorKind::unsupported, "with bounds checks, a group of kernel '{}' has at most {} work-items",
         flags.kernel, kernel.max_group_size());
  }
}

bool is_native_cuda(const Context& context, const RunFlags& flags) {
  return language_of(flags.source.file) == Language::cuda && context.device().properties().cuda_kernels;
}

/// Hides what a kernel prints in a rehearsal.
class SilentOutput {
 public:
  SilentOutput() { send_to(open("/dev/null", O_WRONLY | O_CLOEXEC)); }
  SilentOutput(const SilentOutput&) = delete;
  SilentOutput& operator=(const SilentOutput&) = delete;
  ~SilentOutput() { send_to(original_); }

 private:
  static void send_to(int descriptor) {
    std::fflush(stdout);
    dup2(descriptor, STDOUT_FILENO);
    close(descriptor);
  }

  int original_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
};

/// NVIDIA's compiler has no bounds checks, but the kernel's translation to OpenCL C does. The translation
/// rounds differently, so its results are not kept.
void rehearse_translation(const PlannedLaunch& launch, const RunFlags& flags) {
  const std::string& file = flags.source.file;
  const lang::Source source =
      detail::request_for(read_file(file), file, flags.source.program_options()).source;
  const std::string text = lang::from_cuda::Translator{source}.translate({flags.kernel}).text;
  const Kernel checked =
      Program::from_source(launch.queue.context(), text, {.check_bounds = true}).kernel(flags.kernel);
  std::vector<Operand> copies = launch.operands;
  launch.queue.launch_with(checked, launch.range,
                           upload_operands(launch.queue, signature_of(checked), copies), launch.options);
  launch.queue.finish();
}

}  // namespace

BuiltKernel build_kernel(const Context& context, const RunFlags& flags) {
  if (bundle::in_use()) return bundled_kernel(context, flags);
  const auto build = [&](bool checks) { return build_program(context, flags, checks).kernel(flags.kernel); };
  if (flags.no_check) return {build(false)};
  try {
    const Kernel checked = build(true);
    require_room_for_group(checked, flags);
    return {checked, true};
  } catch (const Error& error) {
    if (flags.check && !is_native_cuda(context, flags)) throw;
    // A mistake in the source is thrown again here.
    return {build(false), false, error};
  }
}

void rehearse(const PlannedLaunch& launch, const RunFlags& flags, const Error& why_unchecked) {
  const SilentOutput silence;
  std::string reason = why_unchecked.what();
  if (is_native_cuda(launch.queue.context(), flags)) {
    try {
      return rehearse_translation(launch, flags);
    } catch (const Error& error) {
      if (flags.check || error.kind() == ErrorKind::fault) throw;
      reason = error.what();
    }
  }
  rehearse_with_margins(launch);
  fmt::print(
      stderr,
      "kernwerk: the kernel cannot have bounds checks, so only the margins of its arrays were checked ({})\n",
      reason.substr(0, reason.find('\n')));
}

}  // namespace kernwerk::command
