#include "runtime/program/from_cuda.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "backend/element_types.hpp"
#include "lang/from_cuda/translate.hpp"
#include "runtime/library.hpp"
#include "runtime/queue/geometry.hpp"
#include "runtime/queue/queue_state.hpp"

namespace kernwerk::detail {
namespace {

using lang::from_cuda::Declaration;
using lang::from_cuda::KernelEntry;
using lang::from_cuda::Manifest;
using Variables = std::map<std::string, Region>;

constexpr std::size_t most_threads =
    1024;  // CUDA's limit, which kernels count on: a block has at most 32 warps.

ElementType element_of(const Declaration& declaration) {
  ElementType element = backend::element_named(declaration.element);
  element.size = declaration.element_bytes;
  return element;
}

bool same_name(const std::string& a, const std::string& b) {
  return backend::without_spaces(a) == backend::without_spaces(b);
}

/// One translation, built.
struct BuiltPart {
  Manifest manifest;
  std::shared_ptr<backend::Module> module;
  std::size_t number = 0;
  std::string instance;  ///< Empty for the whole source.

  std::string key_of(const std::string& symbol) const {
    const auto found = manifest.variables.find(symbol);
    return found != manifest.variables.end() && found->second.is_private
               ? fmt::format("{} {}", symbol, number)
               : symbol;
  }
};

/// Queued work holds the kernel, and may follow a pointer into any variable.
struct KernelWithVariables : KernelState {
  std::shared_ptr<const Variables> variables;
};

class TranslatedModule final : public FromCudaModule {
 public:
  TranslatedModule(Context context, const backend::BuildRequest& request)
      : context_{std::move(context)}, request_{request} {
    if (request.prebuilt) {
      add(request.prebuilt->whole);
    } else if (request.language == Language::cuda) {
      translator_.emplace(request.source);
      add(translator_->translate());
    } else {
      add({request.source.text, lang::from_cuda::read_manifest(request.source.text, file_name())});
    }
    for (const KernelEntry& kernel : parts_[0].manifest.kernels) names_.push_back(kernel.names.at(0));
    std::ranges::sort(names_);
  }

  std::vector<std::string> kernel_names() const override { return names_; }

  std::shared_ptr<FromCudaFunction> kernel(const std::string& name) override {
    if (const KernelEntry* entry = find(name)) return open(parts_[0], *entry, name);
    const bool is_instance = name.find('<') != std::string::npos;
    if (is_instance && request_.language == Language::cuda) {
      BuiltPart& part =
          translator_ ? add(translator_->translate({name})) : add(request_.prebuilt->part(name));
      part.instance = name;
      return open(part, part.manifest.kernels.at(0), name);
    }
    if (std::ranges::count(parts_[0].manifest.templates, lang::declared_name(name)) == 0) return nullptr;
    if (!is_instance)
      fail(ErrorKind::not_found, "kernel '{0}' is a template: ask for an instance, as in '{0}<float>'", name);
    fail(ErrorKind::not_found, "{} has no kernel '{}': translate its source with --kernel '{}'", file_name(),
         name, name);
  }

  backend::Variable variable(const std::string& name) override {
    for (const BuiltPart& part : parts_) {
      for (const auto& [symbol, variable] : part.manifest.variables) {
        if (variable.is_private || (variable.declaration.name != name && symbol != '@' + name)) continue;
        const std::shared_ptr<Memory>& memory = variables_->at(symbol).memory;
        return {{memory, memory->native.get()}, variable.bytes, element_of(variable.declaration)};
      }
    }
    fail(ErrorKind::not_found, "{} has no variable '{}'", file_name(), name);
  }

  backend::Prebuilt prebuilt() override {
    backend::Prebuilt all;
    for (const BuiltPart& part : parts_) {
      backend::Compiled& kept =
          part.instance.empty() ? all.whole : all.parts[backend::without_spaces(part.instance)];
      if (part.module) kept = part.module->prebuilt().whole;
      kept.manifest = as_comment(part.manifest);
    }
    return all;
  }

 private:
  const std::string& file_name() const { return request_.source.file_name; }

  const KernelEntry* find(const std::string& name) const {
    const KernelEntry* found = nullptr;
    for (const KernelEntry& kernel : parts_[0].manifest.kernels) {
      if (std::ranges::none_of(kernel.names, [&](const std::string& each) { return same_name(each, name); }))
        continue;
      if (found && found->names.at(1) != kernel.names.at(1))
        fail(ErrorKind::invalid_argument, "'{}' is overloaded: ask for {} or {}", name, found->names[1],
             kernel.names[1]);
      found = &kernel;
    }
    return found;
  }

  BuiltPart& add(const backend::Compiled& bundled) {
    return add(
        {.manifest = lang::from_cuda::read_manifest(bundled.manifest, file_name())},
        std::make_shared<backend::Prebuilt>(backend::Prebuilt{bundled, {}, request_.prebuilt->origin}));
  }

  BuiltPart& add(lang::from_cuda::Translated translated,
                 std::shared_ptr<const backend::Prebuilt> bundled = {}) {
    BuiltPart part{.manifest = std::move(translated.manifest), .number = parts_.size()};
    const auto& kernels = part.manifest.kernels;
    if (!kernels.empty() && std::ranges::none_of(kernels, &std::string::empty, &KernelEntry::refusal))
      throw Error{ErrorKind::build, kernels[0].refusal};
    const auto has_linker = [](const auto& named) { return !named.second.linker.entry.empty(); };
    if (!kernels.empty() || std::ranges::any_of(part.manifest.variables, has_linker)) {
      backend::BuildRequest request =
          request_for_translation(request_, std::move(translated.text), part.manifest,
                                  capabilities_of(context_.device()).rounds_division_correctly);
      request.prebuilt = std::move(bundled);
      part.module = open_device_of(context_)->native->build(request);
    }
    compiled |= translated.compiled || (part.module && part.module->compiled);
    create_variables(part);
    return parts_.emplace_back(std::move(part));
  }

  void create_variables(const BuiltPart& part) {
    const Queue queue = service_queue(context_);
    Variables made;
    for (const auto& [symbol, variable] : part.manifest.variables) {
      if (variables_->contains(part.key_of(symbol))) continue;
      const Buffer<unsigned char> buffer{context_, std::max<std::size_t>(variable.bytes, 1)};
      queue.write(buffer.view(0, variable.start.size()), variable.start);
      made[symbol] = (*variables_)[part.key_of(symbol)] = region_of(buffer);
    }
    for (const auto& [symbol, region] : made) {
      const KernelEntry& linker = part.manifest.variables.at(symbol).linker;
      if (!linker.entry.empty()) open(part, linker, linker.entry)->launch(queue, Range{1}, {}, {}).wait();
    }
  }

  /// Gives the checks' messages the names and elements of the CUDA source.
  static void rename_checked_objects(backend::Function& function, const Manifest& manifest) {
    auto translation = std::make_shared<lang::Translation>(*function.translation);
    for (lang::CheckedObject& object : translation->checked_objects) {
      if (const auto known = manifest.objects.find(object.name); known != manifest.objects.end())
        object = {known->second.name, std::max<std::size_t>(known->second.element_bytes, 1)};
    }
    function.translation = std::move(translation);
  }

  std::shared_ptr<FromCudaFunction> open(const BuiltPart& part, const KernelEntry& kernel,
                                         const std::string& name) const {
    if (!kernel.refusal.empty()) throw Error{ErrorKind::build, kernel.refusal};
    const std::shared_ptr<backend::Function> entry = part.module->function(kernel.entry);
    const std::size_t count = kernel.parameters.size() + kernel.variables.size() + kernel.has_dynamic_shared +
                              (kernel.scratch_bytes > 0) + !kernel.faults.empty();
    const auto is_known = [&](const std::string& symbol) {
      return variables_->contains(part.key_of(symbol));
    };
    if (!entry || entry->signature.parameters.size() != count ||
        !std::ranges::all_of(kernel.variables, is_known))
      fail(ErrorKind::build, "kernel '{}' of {} has been changed: translate it again", name, file_name());
    if (request_.check_bounds) rename_checked_objects(*entry, part.manifest);

    entry->signature.name = name;
    std::vector<lang::Parameter>& parameters = entry->signature.parameters;
    for (std::size_t i = 0; i < count; ++i) {
      if (i >= kernel.parameters.size()) {
        parameters[i].element = {};
        continue;
      }
      const Declaration& declared = kernel.parameters[i];
      parameters[i] = {.name = declared.name,
                       .kind = parameters[i].kind,
                       .element = element_of(declared),
                       .type_name = declared.type,
                       .read_only = declared.is_pointer && declared.is_const};
    }

    auto function = std::make_shared<FromCudaFunction>(
        Access::make<Kernel>(std::shared_ptr<const KernelState>{std::make_shared<KernelWithVariables>(
            KernelWithVariables{{open_device_of(context_), entry}, variables_})}));
    function->signature = {.name = name, .parameters = parameters, .prints = entry->signature.prints};
    function->signature.parameters.resize(kernel.parameters.size());
    function->dialect = backend::Dialect::translated_cuda;
    function->max_group_size =
        std::min(entry->max_group_size, kernel.most_threads > 0 ? kernel.most_threads : most_threads);
    function->static_local_bytes = entry->static_local_bytes;
    function->max_group_count = {INT32_MAX, 65535, 65535};
    for (const std::string& symbol : kernel.variables)
      function->variables.push_back(variables_->at(part.key_of(symbol)));
    function->has_dynamic_shared = kernel.has_dynamic_shared;
    function->scratch_bytes = kernel.scratch_bytes;
    function->scratch_bytes_per_warp = kernel.scratch_bytes_per_warp;
    function->faults = kernel.faults;
    return function;
  }

  Context context_;
  backend::BuildRequest request_;
  std::optional<lang::from_cuda::Translator> translator_;  ///< Null if the text was translated before.
  std::deque<BuiltPart> parts_;  ///< The whole source, and then each instance of a template.
  std::vector<std::string> names_;
  std::shared_ptr<Variables> variables_ = std::make_shared<Variables>();
};

}  // namespace

bool runs_from_cuda(const Context& context, const backend::BuildRequest& request) {
  if (request.prebuilt) return !request.prebuilt->whole.manifest.empty();
  if (request.language == Language::cuda) return !context.device().properties().cuda_kernels;
  return request.language == Language::opencl_c && lang::from_cuda::has_manifest(request.source.text);
}

std::shared_ptr<FromCudaModule> build_from_cuda(const Context& context,
                                                const backend::BuildRequest& request) {
  return std::make_shared<TranslatedModule>(context, request);
}

backend::BuildRequest request_for_translation(const backend::BuildRequest& program, std::string text,
                                              const Manifest& manifest, bool rounds_division_correctly) {
  backend::BuildRequest request{.source = {std::move(text), program.source.file_name},
                                .check_bounds = program.check_bounds};
  std::vector<std::string>& flags = request.source.flags;
  if (program.language == Language::opencl_c) flags = program.source.flags;
  flags.insert(flags.end(), manifest.flags.begin(), manifest.flags.end());
  // CUDA rounds division and square roots correctly.
  if (rounds_division_correctly) flags.emplace_back("-cl-fp32-correctly-rounded-divide-sqrt");
  return request;
}

Event FromCudaFunction::launch(const Queue& queue, const Range& range, const LaunchOptions& options,
                               std::span<const Argument> arguments) const {
  const OpenDevice& open_device = *Access::state(entry).open_device;
  backend::Launch shape{.function = this};
  set_geometry(shape, Access::range(range), open_device);
  const auto [width, height, depth] = shape.group;
  const Range whole = Range{shape.size[0], shape.size[1], shape.size[2]}.group(width, height, depth);

  const Local<unsigned char> dynamic{has_dynamic_shared ? options.shared_bytes : Size{0}};
  const Local<unsigned char> scratch{scratch_bytes +
                                     (width * height * depth + 31) / 32 * scratch_bytes_per_warp};
  const std::size_t needed =
      std::min<std::size_t>(dynamic.count, SIZE_MAX / 2) + scratch.count + static_local_bytes;
  if (needed > open_device.limits.local_memory_bytes) {
    fail(ErrorKind::invalid_argument, "kernel '{}' needs {} bytes of local memory, but {} has {}",
         signature.name, needed, open_device.device.id(), open_device.limits.local_memory_bytes);
  }
  std::vector<Argument> all{arguments.begin(), arguments.end()};
  for (const Region& variable : variables) all.push_back(argument(variable));
  if (has_dynamic_shared) all.push_back(argument(dynamic));
  if (scratch_bytes > 0) all.push_back(argument(scratch));
  if (faults.empty()) return detail::launch(queue, entry, whole, {.after = options.after}, all);

  return as_one_command(queue, options.after, [&](const Queue& part) {
    const auto report = part.temporary<std::uint32_t>(1);
    const auto seen = std::make_shared<std::uint32_t>();
    part.fill(report, 0U);
    all.push_back(argument(report));
    detail::launch(part, entry, whole, {}, all);
    transfer(part, place(report), host_place(std::span{seen.get(), 1}, seen), {}, false);
    part.call([seen, faults = faults, name = signature.name] {
      if (*seen != 0) fail(ErrorKind::fault, "{} (kernel '{}')", faults.at(*seen - 1), name);
    });
  });
}

}  // namespace kernwerk::detail
