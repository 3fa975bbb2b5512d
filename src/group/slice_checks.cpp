#include "group/slice_checks.hpp"

#include "runtime/program/bundle/loaded.hpp"
#include "runtime/program/program.hpp"
#include "runtime/queue/arguments.hpp"

namespace kernwerk::group {

Program build_with_slice_checks(const ProgramOptions& options,
                                const std::function<Program(const ProgramOptions&)>& build) {
  if (!detail::request_for({}, {}, options).check_bounds) return build(options);
  ProgramOptions sliced = options;
  sliced.defines[lang::slices_define] = "1";
  try {
    return build(sliced);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found || !bundle::in_use()) throw;
    return build(options);  // It runs as it was bundled.
  }
}

void check_declared_count(const backend::Function& function, std::size_t given) {
  backend::Function declared;
  declared.signature = function.signature;
  std::erase_if(declared.signature.parameters,
                [](const lang::Parameter& parameter) { return parameter.name == lang::slices_parameter; });
  detail::check_count(declared, given);
}

void add_slice_arguments(const lang::KernelSignature& signature, std::span<const lang::Slices> slices,
                         std::vector<detail::Argument>& arguments) {
  const std::vector<lang::Parameter>& parameters = signature.parameters;
  for (std::size_t i = 0; i < slices.size() && arguments.size() < parameters.size(); ++i) {
    if (parameters[i].kind != lang::ParameterKind::global_pointer) continue;
    arguments.push_back({detail::Argument::Kind::value, &slices[i], parameters[arguments.size()].element});
  }
}

}  // namespace kernwerk::group
