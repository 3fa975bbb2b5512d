#include <algorithm>
#include <charconv>

#include "backend/cross_compiler.hpp"
#include "backend/cuda/compiler.hpp"
#include "backend/cuda/cubin.hpp"

namespace kernwerk::backend {
namespace cuda {
namespace {

Prebuilt prebuild(const BuildRequest& request, const std::set<std::string>& names, const Nvrtc& nvrtc,
                  int capability) {
  const lang::Source& source = request.source;
  if (request.language == Language::cubin) read_symbols(source.text, source.file_name);
  if (request.language == Language::cubin || request.language == Language::ptx)
    return {{.code = source.text}};

  const Compiler compiler{request, nvrtc, capability};
  Compiler::Output whole = compiler.compile();
  const std::vector<Symbol> symbols = read_symbols(whole.code, source.file_name);
  Prebuilt prebuilt{{.code = std::move(whole.code),
                     .translation = compiler.translation(),
                     .entities = std::move(whole.entities)}};
  if (compiler.translation()) return prebuilt;

  const auto add = [&](const std::string& name) {
    if (prebuilt.whole.entities.contains(name) || prebuilt.parts.contains(without_spaces(name))) return;
    Compiler::Output output = compiler.compile(name);
    if (std::ranges::count(symbols, output.entities.at(name).symbol, &Symbol::mangled) > 0)
      output.code.clear();
    prebuilt.parts[without_spaces(name)] = {.code = std::move(output.code),
                                            .entities = std::move(output.entities)};
  };
  for (const std::string& name : names) {
    const auto is_symbol = [&](const Symbol& symbol) {
      return symbol.mangled == name && symbol.name != name;
    };
    if (std::ranges::none_of(symbols, is_symbol)) add(name);
  }
  // The library asks for nothing but the kernels that it names.
  if (!request.wanted_kernel.empty()) return prebuilt;
  for (const Symbol& symbol : symbols) {
    if (symbol.name.starts_with("kw_probe::") || symbol.name.find('$') != std::string::npos) continue;
    try {
      add(symbol.name);
    } catch (const Error& error) {
      // Overloads and the compiler's own tables have no name that C++ could take the address of.
      if (error.kind() != ErrorKind::build) throw;
    }
  }
  return prebuilt;
}

}  // namespace
}  // namespace cuda

CrossCompiler cross_compiler(const std::string& architecture, int newest_nvrtc) {
  std::string_view digits = architecture;
  if (digits.starts_with("sm_") || digits.starts_with("SM_")) digits.remove_prefix(3);
  if (digits == "90a") digits.remove_suffix(1);
  int capability = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), capability).ptr !=
          digits.data() + digits.size() ||
      capability < 10) {
    fail(ErrorKind::invalid_argument, "'{}' is no CUDA architecture: write it as in sm_87", architecture);
  }
  const auto& nvrtc = cuda::Nvrtc::load(newest_nvrtc * 1000 + 990, capability);
  const std::string name = fmt::format("sm_{}", capability);
  if (!nvrtc.knows(capability)) fail(ErrorKind::unsupported, "this NVRTC does not know {}", name);
  return {name, fmt::format("{}, with CUDA {}", name, cuda::version_text(nvrtc.release())),
          [&nvrtc, capability](const BuildRequest& request, const std::set<std::string>& names) {
            return cuda::prebuild(request, names, nvrtc, capability);
          }};
}

}  // namespace kernwerk::backend
