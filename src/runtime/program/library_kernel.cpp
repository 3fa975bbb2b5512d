#include "runtime/program/library_kernel.hpp"

#include "runtime/program/program.hpp"
#include "support/embedded.hpp"
#include "support/fork.hpp"

namespace kernwerk {
namespace {

/// The kernels of one program share it.
KernelKey program_key(const KernelSource& source) {
  const ProgramOptions& options = source.options;
  KernelKey key{source.file, source.text, options.language, options.check_bounds, options.defines.size()};
  for (const auto& [macro, value] : options.defines) key.add(macro).add(value);
  for (const std::string& flag : options.flags) key.add(flag);
  return key;
}

Program program_of(const Context& context, const KernelSource& source) {
  if (source.is_users) return Program::from_source(context, source.text, source.options);
  std::string text = source.text.empty() ? std::string{embedded_files().at(source.file)} : source.text;
  backend::BuildRequest request = detail::request_for(std::move(text), source.file, source.options);
  request.wanted_kernel = source.name;
  return detail::build_or_unbundle(context, std::move(request));
}

}  // namespace

Kernel detail::find_library_kernel(const Context& context, const KernelSource& source) {
  refuse_forked_child();
  detail::ContextState& state = detail::Access::state(context);
  const KernelKey key = program_key(source);
  std::unique_lock library_lock{state.mutex};
  auto& entry = state.library[std::string{std::string_view{key}}];
  library_lock.unlock();
  // Other programs are built meanwhile.
  const std::lock_guard lock{entry.mutex};
  if (!entry.program) entry.program = program_of(context, source);
  return entry.program->kernel(source.name);
}

Kernel detail::find_library_kernel(const Context& context, std::string_view key,
                                   const std::function<KernelSource()>& describe) {
  refuse_forked_child();
  ContextState& state = Access::state(context);
  std::unique_lock lock{state.mutex};
  if (const auto known = state.remembered.find(key); known != state.remembered.end()) return known->second;
  lock.unlock();
  const Kernel kernel = library_kernel(context, describe());
  lock.lock();
  return state.remembered.emplace(key, kernel).first->second;
}

}  // namespace kernwerk
