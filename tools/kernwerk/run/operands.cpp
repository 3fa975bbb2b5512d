#include "run/operands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk::command {
namespace {

std::string declaration(const lang::Parameter& parameter) {
  if (parameter.kind == lang::ParameterKind::opaque) return fmt::format("{} bytes", parameter.element.size);
  return parameter.type_name + ' ' + parameter.name;
}

}  // namespace

void for_parameter(const lang::KernelSignature& signature, std::size_t index,
                   const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    fail(error.kind(), "kernel {}, argument {} ({}): {}", signature.name, index + 1,
         declaration(signature.parameters[index]), error.what());
  }
}

std::vector<Operand> read_operands(const lang::KernelSignature& signature,
                                   const std::vector<std::string>& words) {
  if (words.size() != signature.parameters.size()) {
    std::vector<std::string> declarations(signature.parameters.size());
    std::ranges::transform(signature.parameters, declarations.begin(), declaration);
    fail(ErrorKind::invalid_argument, "kernel {}({}) takes {} arguments, and got {}: {}", signature.name,
         fmt::to_string(fmt::join(declarations, ", ")), declarations.size(), words.size(),
         fmt::to_string(fmt::join(words, " ")));
  }
  std::vector<Operand> operands;
  std::set<std::filesystem::path> outputs;
  for (std::size_t i = 0; i < words.size(); ++i) {
    for_parameter(signature, i, [&] {
      const Operand& operand = operands.emplace_back(signature.parameters[i], words[i]);
      if (!operand.is_output()) return;
      if (!outputs.insert(weakly_canonical(std::filesystem::absolute(file_behind_links(operand.path()))))
               .second) {
        fail(ErrorKind::invalid_argument, "{} is already another argument's output", operand.path());
      }
    });
  }
  return operands;
}

std::vector<Argument> upload_operands(const Queue& queue, const lang::KernelSignature& signature,
                                      std::vector<Operand>& operands) {
  std::vector<Argument> arguments(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    for_parameter(signature, i, [&] { arguments[i] = operands[i].upload(queue); });
  }
  return arguments;
}

void save_outputs(const std::vector<Operand>& operands) {
  for (const Operand& operand : operands) {
    if (!operand.is_output()) continue;
    operand.save();
    const HostArray& array = operand.array();
    fmt::print("wrote {}: {}{} ({})\n", operand.path(), array.complex ? "complex " : "",
               numpy_name(array.scalar),
               fmt::join(array.shape.begin(), array.shape.end() - (array.complex ? 1 : 0), ", "));
  }
}

}  // namespace kernwerk::command
