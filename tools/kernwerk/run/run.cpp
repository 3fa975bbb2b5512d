#include <fmt/format.h>

#include <algorithm>

#include "commands.hpp"
#include "run/checking.hpp"
#include "run/operands.hpp"
#include "run/words.hpp"
#include "runtime/library.hpp"
#include "support/fail.hpp"

namespace kernwerk::command {
namespace {

/// Width first.
std::vector<std::size_t> global_size(const RunFlags& flags, const Operand* first_input) {
  if (!flags.global.empty()) return parse_lengths(flags.global);
  if (!first_input) fail(ErrorKind::invalid_argument, "no input gives the range: add --global SIZE");
  const Shape& elements = first_input->elements();
  if (elements.empty()) return {1};
  std::vector<std::size_t> lengths{elements.rbegin(), elements.rend()};
  // A kernel for one dimension, run over two, would quietly leave all rows but the first undone.
  if (lengths.size() > 1 && !first_input->is_image()) {
    fail(ErrorKind::invalid_argument,
         "{} has several axes: add --global {} or --global {}, as the kernel expects", first_input->path(),
         fmt::to_string(fmt::join(lengths, "x")), product(lengths));
  }
  return lengths;
}

std::array<std::size_t, 3> three(std::vector<std::size_t> lengths, std::size_t filler,
                                 std::string_view flag) {
  if (lengths.size() > 3) fail(ErrorKind::invalid_argument, "give {} with at most three lengths", flag);
  lengths.resize(3, filler);
  return {lengths[0], lengths[1], lengths[2]};
}

Range make_range(const RunFlags& flags, const std::vector<std::size_t>& global) {
  const auto [width, height, depth] = three(global, 1, "--global");
  Range range = global.size() == 1   ? Range{width}
                : global.size() == 2 ? Range{width, height}
                                     : Range{width, height, depth};
  if (!flags.group.empty()) {
    const auto [x, y, z] = three(parse_lengths(flags.group), 1, "--group");
    range = range.group(x, y, z);
  }
  if (!flags.offset.empty()) {
    const auto [x, y, z] = three(parse_lengths(flags.offset), 0, "--offset");
    range = range.offset(x, y, z);
  }
  return range;
}

}  // namespace

void run(const RunFlags& flags) {
  if (is_c_file(flags.source.file)) return run_c_function(flags);
  const Context context{chosen_device(flags.device)};
  const Queue queue{context, {.timing = true}};

  auto start = Clock::now();
  const BuiltKernel built = build_kernel(context, flags);
  const Kernel& kernel = built.kernel;
  const double build_time = milliseconds_since(start);

  const lang::KernelSignature& signature = signature_of(kernel);
  std::vector<Operand> operands = read_operands(signature, flags.arguments);
  const auto input = std::ranges::find_if(operands, &Operand::is_input);
  const Operand* first_input = input == operands.end() ? nullptr : &*input;
  const std::vector<std::size_t> global = global_size(flags, first_input);
  const Range range = make_range(flags, global);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    for_parameter(signature, i, [&] { operands[i].complete(first_input, {global.rbegin(), global.rend()}); });
  }

  const LaunchOptions options{.shared_bytes = parse_count(flags.shared_bytes)};
  if (built.why_unchecked)
    rehearse({queue, kernel, range, options, operands, product(global)}, flags, *built.why_unchecked);

  start = Clock::now();
  const std::vector<Argument> arguments = upload_operands(queue, signature, operands);
  double transfer_time = milliseconds_since(start);

  const Event launch = queue.launch_with(kernel, range, arguments, options);
  queue.finish();

  start = Clock::now();
  for (Operand& operand : operands) {
    if (operand.is_output()) operand.download(queue);
  }
  transfer_time += milliseconds_since(start);

  fmt::print("{} over {} work-items on {} ({})\n", flags.kernel, fmt::join(global, "x"),
             context.device().id(), context.device().name());
  fmt::print("build {:.1f} ms, transfer {:.3f} ms, kernel {:.3f} ms\n", build_time, transfer_time,
             launch.seconds() * 1e3);
  if (built.has_checks) fmt::print("the kernel ran with bounds checks; --no-check times it without them\n");
  save_outputs(operands);
}

}  // namespace kernwerk::command
