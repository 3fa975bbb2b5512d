// `kernwerk loops`, and `kernwerk run` for a C file.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "commands.hpp"
#include "loops/read/c_file.hpp"
#include "loops/run/call.hpp"
#include "run/operands.hpp"
#include "runtime/state.hpp"
#include "support/files.hpp"

namespace kernwerk::command {
namespace {

LoopOptions loop_options(const SourceFlags& source, const std::string& function) {
  const ProgramOptions options = source.program_options();
  return {function, options.defines, options.include_paths, options.flags};
}

void print_kernels(const loops::Plan& plan, bool for_cpu) {
  using loops::Form;
  const Form form = for_cpu ? Form::blocks : Form::items;
  for (const loops::Task* task : plan.tasks) {
    fmt::print("\n{}", write_kernel(plan, *task, {form}).text);
    if (!task->reductions.empty()) fmt::print("\n{}", write_kernel(plan, *task, {form, true}).text);
    if (task->has_team() && !for_cpu) {
      fmt::print("\n// The same, with a group for each iteration:\n{}",
                 write_kernel(plan, *task, {Form::teams}).text);
    }
  }
}

/// The declared shape; or else as many elements as the function reaches, in the first input's shape if they
/// nearly fill that.
Shape output_shape(const loops::Model& model, std::size_t index, const loops::Sizes& sizes,
                   const Operand* first_input) {
  const loops::Object& parameter = *model.routine.parameters[index];
  const auto is_size = [](loops::Number number) { return number >= 0 && number <= INT64_MAX; };
  if (const auto declared = model.shapes.find(&parameter); declared != model.shapes.end()) {
    Shape shape;
    for (const loops::Polynomial& length : declared->second) {
      const loops::Number number = model.algebra().range(length, {sizes.values}).most;
      if (is_size(number)) shape.push_back(static_cast<std::size_t>(number));
    }
    if (shape.size() == declared->second.size()) return shape;
  }
  const loops::Number reached =
      reach_of(model, parameter, sizes.values).value_or(loops::Interval{0, -1}).most + 1;
  if (first_input) {
    const Shape& like = first_input->elements();
    const bool nearly_fills = like.size() > 1 && reached <= product(like) && 2 * reached > product(like);
    if (nearly_fills || !is_size(reached)) return like;
  }
  return is_size(reached) ? Shape{static_cast<std::size_t>(reached)} : Shape{};
}

void complete_outputs(detail::LoopState& loop, const Queue& queue, std::vector<Operand>& operands) {
  const lang::KernelSignature& signature = loop.routine.signature;
  std::vector<detail::Argument> values(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (signature.parameters[i].kind == lang::ParameterKind::value)
      values[i] = detail::argument(operands[i].upload(queue));
  }
  const loops::Sizes sizes = loop.sizes_of(queue, values);
  const loops::Model& model = loop.plan_for(sizes.values).model;
  const auto input = std::ranges::find_if(operands, &Operand::is_input);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].is_output()) continue;
    for_parameter(signature, i, [&] {
      operands[i].complete(nullptr,
                           output_shape(model, i, sizes, input == operands.end() ? nullptr : &*input));
      if (operands[i].elements().empty() && !operands[i].is_input())
        fail(ErrorKind::invalid_argument, "its size depends on the data: give out=FILE,SHAPE");
    });
  }
}

std::string run_on_one(detail::LoopState& loop, const Queue& queue, std::vector<Operand>& operands,
                       const detail::LoopResult& result) {
  std::vector<detail::Argument> arguments(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    for_parameter(loop.routine.signature, i,
                  [&] { arguments[i] = detail::argument(operands[i].upload(queue)); });
  }
  const auto start = Clock::now();
  detail::run(loop, queue, {}, arguments, result);
  queue.finish();
  const Device& device = queue.context().device();
  std::string report =
      fmt::format("{} on {} ({}): {:.1f} ms, with the building of its kernels\n", loop.routine.signature.name,
                  device.id(), device.name(), milliseconds_since(start));
  for (Operand& operand : operands) {
    if (operand.is_output()) operand.download(queue);
  }
  return report;
}

std::string run_on_all(detail::LoopState& loop, const DeviceGroup& group, const Queue& queue,
                       std::vector<Operand>& operands, const detail::LoopResult& result) {
  std::vector<detail::GroupArgument> arguments;
  for (Operand& operand : operands) {
    if (operand.is_input() || operand.is_output()) {
      arguments.push_back(
          {.kind = detail::GroupArgument::Kind::split, .host = operand.on_host(), .writable = true});
    } else {
      arguments.push_back({.plain = detail::argument(operand.upload(queue))});
    }
  }
  return detail::run(loop, group, arguments, result).text();
}

template <class... Types>
std::string spelled(const std::string& bytes, Scalar scalar) {
  std::string text = fmt::format("the bytes {:02x}", fmt::join(std::as_bytes(std::span{bytes}), " "));
  const auto spell = [&](auto value) {
    std::memcpy(&value, bytes.data(), sizeof value);
    text = fmt::format("{}", +value);
  };
  ((scalar == detail::scalar_of<Types>() ? spell(Types{}) : void()), ...);
  return text;
}

}  // namespace

void explain_loops(const LoopsFlags& flags) {
  const std::string text = read_file(flags.source.file);
  LoopOptions options = loop_options(flags.source, flags.function);
  const std::vector<std::string> names =
      flags.function.empty() ? loops::outermost_functions({text,
                                                           flags.source.file,
                                                           {options.defines.begin(), options.defines.end()},
                                                           options.include_paths})
                             : std::vector{flags.function};
  std::vector<std::string> problems;
  for (const std::string& name : names) {
    options.function = name;
    try {
      const detail::LoopState loop{text, flags.source.file, options};
      const std::string why = refusal(loop.first_plan());
      fmt::print("{}{}{}\n{}", &name == names.data() ? "" : "\n", name, why.empty() ? "" : " (refused)",
                 explain(loop.first_plan()));
      if (!why.empty()) throw Error{ErrorKind::build, why};
      print_kernels(loop.first_plan(), flags.for_cpu);
    } catch (const Error& error) {
      problems.emplace_back(error.what());
    }
  }
  std::fflush(stdout);
  if (!problems.empty()) fail(ErrorKind::build, "{}", fmt::to_string(fmt::join(problems, "\n")));
}

void run_c_function(const RunFlags& flags) {
  if (!flags.global.empty() || !flags.group.empty() || !flags.offset.empty() || flags.shared_bytes != "0") {
    fail(ErrorKind::invalid_argument,
         "a C function's loops give its range: leave out --global, --group, --offset and --shared");
  }
  const Loop function = Loop::from_file(flags.source.file, loop_options(flags.source, flags.kernel));
  detail::LoopState& loop = detail::Access::state(function);
  std::vector<Operand> operands = read_operands(loop.routine.signature, flags.arguments);

  std::optional<DeviceGroup> group;
  if (flags.device == "all" || flags.device.find(',') != std::string::npos)
    group.emplace(find_devices(flags.device));
  const Queue queue{group ? group->contexts()[0] : Context{chosen_device(flags.device)}};
  complete_outputs(loop, queue, operands);

  const detail::ElementType returned =
      loop.routine.result ? loops::element_type_of(loop.routine.result->type) : detail::ElementType{};
  std::string value(returned.size, '\0');
  const detail::LoopResult result{value.empty() ? nullptr : value.data(), returned};
  fmt::print("{}", group ? run_on_all(loop, *group, queue, operands, result)
                         : run_on_one(loop, queue, operands, result));
  if (result.value) {
    fmt::print("returned {}\n",
               spelled<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                       std::uint32_t, std::int64_t, std::uint64_t, float, double>(value, returned.scalar));
  }
  save_outputs(operands);
}

}  // namespace kernwerk::command
