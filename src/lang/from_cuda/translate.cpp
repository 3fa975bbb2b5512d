#include "lang/from_cuda/translate.hpp"

#include <algorithm>

#include "lang/from_cuda/clang.hpp"
#include "lang/from_cuda/llvm/reader.hpp"
#include "lang/from_cuda/writer.hpp"
#include "support/embedded.hpp"

namespace kernwerk::lang::from_cuda {
namespace {

/// One module of LLVM IR on its way to text.
class Unit {
 public:
  Unit(std::string_view code, const std::string& file_name)
      : module_{code}, debug_{module_}, start_{&file_name, 1, 1} {}

  void add_all_kernels() {
    for (const auto& [symbol, function] : module_.functions) {
      if (!function.body.empty() && module_.is_kernel(symbol)) add_kernel(symbol);
    }
  }

  void add_wanted_kernel(std::size_t position, const std::string& name) {
    Cursor cursor{module_.globals.at(fmt::format("@__kw_wanted{}", position)).definition};
    std::string_view symbol;
    while (!(symbol = cursor.next()).empty() && symbol[0] != '@') {
    }
    if (!module_.functions.contains(symbol) || !module_.is_kernel(symbol))
      fail(ErrorKind::not_found, "{} has no kernel '{}'", *start_.file, name);
    add_kernel(symbol).names.push_back(name);
  }

  /// Those that the kernels use, and those that the host may ask for.
  void add_variables() {
    for (const auto& [symbol, global] : module_.globals) {
      const bool is_users =
          !debug_.variable(DebugInfo::node_of(global.line)).name.empty() && !symbol.starts_with("@__kw_");
      if (is_users && !global.is_shared && !global.is_external && !global.is_private)
        add_variable(std::string{symbol});
    }
    for (const KernelEntry& kernel : manifest.kernels) {
      for (const std::string& symbol : kernel.variables) add_variable(symbol);
    }
  }

  Manifest manifest;
  std::string text;

 private:
  void write(Kernel kernel, KernelEntry& entry, std::string_view name) {
    tidy(kernel);
    const Origins origins{kernel};
    keep_warps_in_step(kernel, origins);
    entry.entry = fmt::format("k{}_{}", entries_++, identifier_part(name));
    text += '\n' + Writer{kernel, origins, manifest, entry}.text();
  }

  KernelEntry& add_kernel(std::string_view symbol) {
    const std::string_view node = DebugInfo::node_of(module_.functions.at(symbol).head);
    const std::string linked = unquote(symbol.substr(1)), name = debug_.name(node);
    KernelEntry& entry = manifest.kernels.emplace_back();
    entry.names = {linked.starts_with("_Z") ? name : linked, linked, name};
    entry.parameters = debug_.parameters(node);
    entry.most_threads = module_.most_threads(symbol);
    try {
      write(Reader{module_, debug_, debug_.location(node, start_)}.kernel(symbol), entry, entry.names[0]);
    } catch (const Error& error) {
      entry = {.names = entry.names, .refusal = error.what()};
    }
    return entry;
  }

  void add_variable(const std::string& symbol) {
    const auto [place, is_new] = manifest.variables.try_emplace(symbol);
    if (!is_new) return;
    VariableEntry& variable = place->second;
    const auto& [own_symbol, global] = *module_.globals.find(symbol);
    variable.declaration = debug_.variable(DebugInfo::node_of(global.line));
    variable.is_private = global.is_private;
    Kernel linker = Reader{module_, debug_, start_}.initializer(own_symbol, variable);
    if (linker.blocks[0].instructions.empty()) return;
    write(std::move(linker), variable.linker, "link " + variable.declaration.name);
    for (const std::string& target : variable.linker.variables) add_variable(target);
  }

  LlvmModule module_;
  DebugInfo debug_;
  Location start_;
  std::size_t entries_ = 0;
};

}  // namespace

Translator::Translator(Source source) : source_{std::move(source)}, includes_{scan_includes(source_)} {
  for (const std::string& flag : std::exchange(source_.flags, {})) {
    const std::string_view bare =
        std::string_view{flag}.substr(std::min(flag.find_first_not_of('-'), flag.size()));
    const bool is_short = is_one_of(flag.substr(0, 2), "-D -U -I");
    const std::string_view name = bare.substr(0, is_short ? 1 : bare.find('='));
    std::string value{bare.substr(name.size() + bare.substr(name.size()).starts_with('='))};
    if (value.find_first_of("\r\n") != npos || value.ends_with('\\'))
      fail(ErrorKind::invalid_argument, "a build option must be one line: '{}'", flag);
    if (is_one_of(name, "D define-macro")) {
      const std::size_t equals = value.find('=');
      source_.flags.push_back("#define " + (equals == npos ? value + " 1" : value.replace(equals, 1, " ")));
    } else if (is_one_of(name, "U undefine-macro")) {
      source_.flags.push_back("#undef " + value);
    } else if (is_one_of(name, "include pre-include")) {
      source_.flags.push_back(fmt::format("#include \"{}\"", value));
    } else if (is_one_of(name, "I include-path") && !value.empty()) {
      source_.flags.push_back("-I" + value);
    } else if (name == "std") {
      // Our headers need C++17.
      source_.flags.push_back("-std=" + (is_one_of(value, "c++03 c++11 c++14") ? "c++17" : value));
    } else if (is_one_of(name, "default-device device-as-default-execution-space")) {
      source_.flags.emplace_back("#pragma clang force_cuda_host_device begin");
    } else if (name == "fmad") {
      contracts_ = value != "false";
    } else if (bare == "ftz=true" || name == "use_fast_math") {
      opencl_flags_ = {"-cl-denorms-are-zero"};
    } else if (!is_one_of(
                   name,
                   "ftz prec-div prec-sqrt arch gpu-architecture lineinfo generate-line-info G device-debug "
                   "dopt "
                   "maxrregcount w disable-warnings restrict extra-device-vectorization Xptxas ptxas-options "
                   "device-int128 diag-suppress")) {
      fail(ErrorKind::build, "{}:1:1: error: the build option '{}' is not known for CUDA C++ on OpenCL",
           source_.file_name, flag);
    }
  }
  if (!contracts_) source_.flags.emplace_back("-ffp-contract=off");
}

Translated Translator::translate(const std::vector<std::string>& names) const {
  const ClangOutput output = run_clang(source_, includes_, names);
  Unit unit{output.code, source_.file_name};
  if (names.empty()) unit.add_all_kernels();
  for (std::size_t i = 0; i < names.size(); ++i) unit.add_wanted_kernel(i, names[i]);
  unit.add_variables();

  unit.manifest.flags = opencl_flags_;
  const auto note_templates = [&](std::string_view text) {
    for (const KernelDeclaration& kernel : scan_kernels(text)) {
      if (kernel.is_template) unit.manifest.templates.push_back(kernel.name);
    }
  };
  note_templates(source_.text);
  for (const auto& [path, text] : includes_.files) note_templates(text);

  std::string text = as_comment(unit.manifest);
  if (!contracts_) text += "#pragma OPENCL FP_CONTRACT OFF\n";
  text.append("\n").append(embedded_files().at("lang/from_cuda/support.clh")).append(unit.text);
  return {std::move(text), std::move(unit.manifest), output.compiled};
}

}  // namespace kernwerk::lang::from_cuda
