#include <algorithm>
#include <bit>
#include <optional>

#include <fmt/format.h>

#include "backend/acting.hpp"
#include "backend/cuda/compiler.hpp"
#include "backend/cuda/cubin.hpp"
#include "backend/cuda/function.hpp"
#include "support/kernel_cache.hpp"

namespace kernwerk::backend::cuda {
namespace {

std::string assemble(const std::string& ptx, const std::string& file_name) {
  constexpr int ptx_input = 1;
  std::string log(8192, '\0');
  std::array options{JitOption::error_log, JitOption::error_log_bytes, JitOption::line_info};
  std::array<void*, 3> values{log.data(), reinterpret_cast<void*>(log.size() - 1),
                              reinterpret_cast<void*>(1)};
  CUlinkState link = nullptr;
  check(driver().cuLinkCreate(options.size(), options.data(), values.data(), &link), "start its assembler");
  void* cubin = nullptr;
  std::size_t size = 0;
  Result code = driver().cuLinkAddData(link, ptx_input, ptx.c_str(), ptx.size() + 1, file_name.c_str(), 0,
                                       nullptr, nullptr);
  if (code == result::success) code = driver().cuLinkComplete(link, &cubin, &size);
  std::string bytes = code == result::success ? std::string{static_cast<char*>(cubin), size} : std::string{};
  driver().cuLinkDestroy(link);
  if (bytes.empty())
    fail(ErrorKind::build, "cannot assemble {} (CUDA error {}): {}", file_name, code, log.c_str());
  return bytes;
}

/// A cubin on the device, with its table of contents.
struct Binary {
  std::vector<Symbol> symbols;
  std::shared_ptr<const LoadedModule> module;

  bool has(const std::string& mangled) const {
    return std::ranges::count(symbols, mangled, &Symbol::mangled) > 0;
  }

  /// By its mangled name, or by that of the source.
  const Symbol* find(const std::string& name, bool kernel) const {
    std::vector<const Symbol*> found;
    std::vector<std::string> choices;
    for (const Symbol& symbol : symbols) {
      if ((symbol.kind == Symbol::Kind::kernel) != kernel) continue;
      if (symbol.mangled == name) return &symbol;
      if (without_spaces(symbol.name) != without_spaces(name)) continue;
      found.push_back(&symbol);
      choices.push_back(fmt::format("{} for {}", symbol.mangled, demangle(symbol.mangled)));
    }
    if (found.size() > 1) {
      throw Error{ErrorKind::invalid_argument,
                  fmt::format("'{}' is overloaded: ask for {}", name, fmt::join(choices, ", or "))};
    }
    return found.empty() ? nullptr : found.front();
  }

  std::pair<Address, std::size_t> locate(const std::string& variable) const {
    std::pair<Address, std::size_t> place;
    const Result code =
        driver().cuModuleGetGlobal(&place.first, &place.second, module->handle, variable.c_str());
    if (code != result::not_found) check(code, "find a variable");
    return place;
  }
};

class CudaModule final : public Module {
 public:
  CudaModule(std::shared_ptr<CudaContext> context, const BuildRequest& request)
      : context_{std::move(context)},
        file_name_{request.source.file_name},
        checks_bounds_{request.check_bounds},
        has_source_{request.language != Language::cubin && request.language != Language::ptx},
        prebuilt_{request.prebuilt} {
    if (prebuilt_) {
      translation_ = prebuilt_->whole.translation;
      entities_ = prebuilt_->whole.entities;
      main_ = load(prebuilt_->whole.code);
    } else if (request.language == Language::cubin) {
      main_ = load_cubin(request.source.text);
    } else if (request.language == Language::ptx) {
      main_ = load(request.source.text);
    } else {
      compiler_.emplace(request, Nvrtc::load(device().driver_version, device().capability),
                        device().capability);
      Compiler::Output output = compiler_->compile();
      compiled = output.compiled;
      translation_ = compiler_->translation();
      entities_ = std::move(output.entities);
      main_ = load(output.code);
    }
  }

  std::vector<std::string> kernel_names() const override {
    std::vector<std::string> names;
    if (translation_) {
      for (const lang::KernelSignature& kernel : translation_->kernels) names.push_back(kernel.name);
      return names;
    }
    for (const Symbol& symbol : main_.symbols) {
      if (symbol.kind == Symbol::Kind::kernel && !symbol.name.starts_with("kw_probe::")) {
        names.push_back(symbol.name);
      }
    }
    std::ranges::sort(names);
    return names;
  }

  std::shared_ptr<Function> function(const std::string& name) override {
    const Current current{*context_};
    if (translation_) return translated_function(name);
    if (const auto known = entities_.find(name); known != entities_.end()) {
      return typed_function(name, known->second, main_);
    }
    const Symbol* symbol = main_.find(name, true);
    if (!has_source_ || (symbol && symbol->mangled == name && symbol->name != name)) {
      return symbol ? untyped_function(*symbol) : nullptr;
    }

    const bool is_instance = name.find('<') != std::string::npos;
    const lang::KernelDeclaration* declared = compiler_ ? compiler_->declaration(name) : nullptr;
    if (!symbol && !is_instance && declared && declared->is_template) {
      fail(ErrorKind::not_found, "kernel '{0}' is a template: ask for an instance, as in '{0}<float>'", name);
    }
    if (!symbol && !is_instance) return nullptr;
    const auto [code, entity] = compile(name);
    return typed_function(name, entity, main_.has(entity.symbol) ? main_ : load(code));
  }

  Variable variable(const std::string& name) override {
    if (translation_) return {};
    const Current current{*context_};
    const Symbol* symbol = main_.find(name, false);
    if (!symbol) fail(ErrorKind::not_found, "{} has no variable '{}'", file_name_, name);
    const auto [address, bytes] = main_.locate(symbol->mangled);
    if (bytes == 0) fail(ErrorKind::not_found, "the driver has dropped '{}' from {}", name, file_name_);
    auto memory = std::make_shared<CudaMemory>(context_);
    memory->address = address;
    memory->alignment = std::size_t{1} << std::countr_zero(address | 128U);
    memory->release = [keep_loaded = main_.module] {};
    if (!has_source_) return {memory, bytes};
    return {memory, bytes, compile(symbol->name).second.parameters.at(0).element};
  }

 private:
  const CudaDevice& device() const { return *context_->device; }

  /// The code of the whole program with that kernel or variable, and what it is.
  std::pair<std::string, Entity> compile(const std::string& name) {
    if (compiler_) {
      Compiler::Output output = compiler_->compile(name);
      compiled |= output.compiled;
      return {std::move(output.code), output.entities.at(name)};
    }
    for (const auto& [spelling, entity] : entities_) {
      if (without_spaces(spelling) == without_spaces(name)) return {{}, entity};
    }
    const Compiled& part = prebuilt_->part(name);
    return {part.code, part.entities.begin()->second};
  }

  Binary load_cubin(const std::string& cubin) const {
    std::vector<Symbol> symbols = read_symbols(cubin, file_name_);
    return {std::move(symbols), std::make_shared<LoadedModule>(context_, cubin)};
  }

  Binary load(const std::string& code) {
    if (is_cubin(code)) return load_cubin(code);
    const KernelCache cache = KernelCache::standard();
    const KernelCache::Strings key{"ptx", device().properties.driver_version, device().code_target, code};
    KernelCache::Strings entry = cache.load(key);
    if (entry.empty()) {
      entry = {assemble(code, file_name_)};
      compiled = true;
      cache.store(key, entry);
    }
    return load_cubin(entry[0]);
  }

  std::shared_ptr<CudaFunction> open(const Binary& binary, const std::string& symbol) const {
    auto function = std::make_shared<CudaFunction>();
    function->modules = {binary.module, main_.module};
    check(driver().cuModuleGetFunction(&function->handle, binary.module->handle, symbol.c_str()),
          "load a kernel");
    const auto attribute = [&](FunctionAttribute which) {
      int value = 0;
      check(driver().cuFuncGetAttribute(&value, which, function->handle), "query a kernel");
      return static_cast<std::size_t>(value);
    };
    function->max_group_size = attribute(FunctionAttribute::max_threads_per_block);
    function->static_local_bytes = attribute(FunctionAttribute::static_shared_bytes);
    lower_to_acted_device(device(), symbol, *function);
    const auto room = static_cast<int>(device().properties.local_memory_bytes - function->static_local_bytes);
    check(driver().cuFuncSetAttribute(function->handle, FunctionAttribute::max_dynamic_shared_bytes, room),
          "raise a kernel's shared memory");
    function->max_grid = device().max_grid;
    if (!translation_) {
      function->max_group_count = device().max_grid;
      function->dialect = Dialect::cuda;
    }
    return function;
  }

  std::shared_ptr<Function> translated_function(const std::string& name) const {
    const auto kernel = std::ranges::find(translation_->kernels, name, &lang::KernelSignature::name);
    if (kernel == translation_->kernels.end()) return nullptr;
    const auto index = static_cast<std::size_t>(kernel - translation_->kernels.begin());
    auto function = open(main_, translation_->entry_names[index]);
    function->signature = *kernel;
    function->translation = translation_;
    function->checks_bounds = checks_bounds_;
    if (const std::string& wide = translation_->wide_entry_names[index]; !wide.empty())
      function->wide_handle = open(main_, wide)->handle;
    return function;
  }

  std::shared_ptr<Function> typed_function(const std::string& name, const Entity& entity,
                                           const Binary& binary) const {
    auto function = open(binary, entity.symbol);
    function->signature = {.name = name, .parameters = entity.parameters};
    if (binary.module == main_.module) return function;
    for (const Symbol& symbol : binary.symbols) {
      if (symbol.kind == Symbol::Kind::kernel || !main_.has(symbol.mangled)) continue;
      if (symbol.may_hold_address) {
        fail(ErrorKind::unsupported,
             "{} has variables that hold addresses, so its source must instantiate '{}'", file_name_, name);
      }
      const auto [original, bytes] = main_.locate(symbol.mangled);
      const auto [copy, copy_bytes] = binary.locate(symbol.mangled);
      if (bytes == 0 || copy_bytes != bytes) continue;
      function->mirrors.push_back({original, copy, bytes, symbol.kind == Symbol::Kind::variable});
    }
    return function;
  }

  std::shared_ptr<Function> untyped_function(const Symbol& symbol) const {
    if (!driver().cuFuncGetParamInfo) {
      fail(ErrorKind::unsupported, "checking the arguments of '{}' needs a driver for CUDA 12.4",
           symbol.name);
    }
    auto function = open(main_, symbol.mangled);
    function->signature.name = symbol.name;
    auto& parameters = function->signature.parameters;
    std::size_t offset = 0;
    std::size_t size = 0;
    while (driver().cuFuncGetParamInfo(function->handle, parameters.size(), &offset, &size) ==
           result::success) {
      parameters.push_back({.kind = lang::ParameterKind::opaque,
                            .element = {.size = size},
                            .type_name = fmt::format("{} bytes", size)});
    }
    return function;
  }

  std::shared_ptr<CudaContext> context_;
  std::string file_name_;
  bool checks_bounds_;
  bool has_source_;
  std::shared_ptr<const Prebuilt> prebuilt_;
  std::optional<Compiler> compiler_;
  std::shared_ptr<const lang::Translation> translation_;
  std::map<std::string, Entity> entities_;
  Binary main_;
};

}  // namespace

LoadedModule::LoadedModule(std::shared_ptr<CudaContext> owner, const std::string& cubin)
    : context{std::move(owner)} {
  check(driver().cuModuleLoadData(&handle, cubin.data()), "load a module");
}

LoadedModule::~LoadedModule() {
  const Current current{*context};
  driver().cuModuleUnload(handle);
}

std::shared_ptr<Module> CudaContext::build(const BuildRequest& request) {
  const Current current{*this};
  return std::make_shared<CudaModule>(shared(), request);
}

}  // namespace kernwerk::backend::cuda
