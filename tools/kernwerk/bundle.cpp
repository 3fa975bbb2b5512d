#include <fmt/format.h>

#include <algorithm>

#include "backend/cross_compiler.hpp"
#include "commands.hpp"
#include "lang/cuda_scan.hpp"
#include "lang/from_cuda/manifest.hpp"
#include "runtime/library.hpp"
#include "runtime/program/bundle/format.hpp"
#include "runtime/program/from_cuda.hpp"
#include "runtime/program/program.hpp"
#include "support/files.hpp"

namespace kernwerk::command {
namespace {

using bundle::Entry;
using bundle::FileKind;
using Entries = std::map<std::string, Entry>;

struct Target {
  std::string name;
  std::string label;
  std::function<backend::Prebuilt(const Entry&)> compile;
};

Target architecture_target(const std::string& architecture, int newest_nvrtc) {
  const backend::CrossCompiler compiler = backend::cross_compiler(architecture, newest_nvrtc);
  return {compiler.code_target, compiler.label, [compiler](const Entry& entry) {
            const lang::Source& source = entry.request.source;
            if (entry.request.language != Language::opencl_c || !lang::from_cuda::has_manifest(source.text))
              return compiler.compile(entry.request, entry.kernels);
            const auto manifest = lang::from_cuda::read_manifest(source.text, source.file_name);
            backend::Prebuilt prebuilt = compiler.compile(
                detail::request_for_translation(entry.request, source.text, manifest, true), {});
            prebuilt.whole.manifest = as_comment(manifest);
            return prebuilt;
          }};
}

Target device_target(const Device& device) {
  return {detail::Access::state(device).native->code_target, device.name(),
          [context = Context{device}](const Entry& entry) {
            const auto module = detail::build_program(context, entry.request)->module;
            for (const std::string& name : entry.kernels) {
              if (!module->function(name)) fail(ErrorKind::not_found, "it has no kernel '{}'", name);
            }
            return module->prebuilt();
          }};
}

std::vector<Target> targets_of(const BundleFlags& flags) {
  std::vector<Target> targets;
  const auto add = [&](Target target) {
    if (std::ranges::count(targets, target.name, &Target::name) == 0) targets.push_back(std::move(target));
  };
  for (const std::string& architecture : flags.architectures)
    add(architecture_target(architecture, flags.newest_nvrtc));
  std::vector<Device> chosen;
  for (const std::string& id : flags.devices) {
    if (id != "all") chosen.push_back(find_device(id));
  }
  if (std::ranges::count(flags.devices, "all") > 0 || (chosen.empty() && targets.empty())) {
    std::ranges::copy_if(devices(), std::back_inserter(chosen),
                         [](const Device& device) { return capabilities_of(device).compiles; });
  }
  for (const Device& device : chosen) {
    add(capabilities_of(device).cross_compiles
            ? architecture_target(device.properties().architecture, flags.newest_nvrtc)
            : device_target(device));
  }
  if (targets.empty()) fail(ErrorKind::not_found, "there is no device to compile for: name one with --cuda");
  return targets;
}

void merge(Entries& entries, Entry entry) {
  const auto [place, is_new] = entries.try_emplace(identity_of(entry), entry);
  if (is_new) return;
  Entry& known = place->second;
  if (known.request.source.text.empty()) known.request = entry.request;
  known.kernels.merge(entry.kernels);
  known.chosen_for.merge(entry.chosen_for);
}

/// A recording holds each program's text, but its headers are read now.
void check_unchanged(const Entry& recorded, const std::string& recording) {
  const Entry now = bundle::entry_of(recorded.request);
  if (now.text_digest != recorded.text_digest)
    fail(ErrorKind::unsupported, "{} is of another release's library: record the run again", recording);
  std::vector<std::pair<std::string, std::string>> changed;
  std::ranges::set_symmetric_difference(now.headers, recorded.headers, std::back_inserter(changed),
                                        [](const auto& a, const auto& b) { return a.first < b.first; });
  if (changed.empty()) return;
  fail(ErrorKind::not_found,
       "the header {} of {} has changed or moved since {} was recorded: name its folder with -I, or delete "
       "the recording and record again",
       changed[0].second, bundle::label_of(recorded.request), recording);
}

bool declares(const lang::Source& source, std::string_view kernel) {
  std::string text = source.text;
  for (const auto& header : lang::scan_includes(source).files) text.append("\n").append(header.second);
  return std::ranges::count(lang::scan_kernels(text), lang::declared_name(kernel),
                            &lang::KernelDeclaration::name) > 0;
}

Entries collect(const BundleFlags& flags) {
  ProgramOptions options = flags.source.program_options();
  options.check_bounds = flags.check;
  Entries entries;
  for (const std::string& file : flags.files) {
    std::error_code absent;
    if (std::filesystem::equivalent(file, flags.output, absent))
      fail(ErrorKind::invalid_argument, "the output would replace {}", file);
    if (is_c_file(file))
      fail(ErrorKind::invalid_argument, "the kernels of {} depend on how it is called: record a run", file);
    std::string text = read_file(file);
    if (is_kind(FileKind::bundle, text))
      fail(ErrorKind::invalid_argument, "{} is a bundle already, and holds no sources", file);
    if (!is_kind(FileKind::recording, text)) {
      merge(entries, bundle::entry_of(detail::request_for(std::move(text), file, options)));
      continue;
    }
    Entries recorded;
    for (Entry& entry : decode(FileKind::recording, text, "the recording " + file))
      merge(recorded, std::move(entry));
    for (auto& [identity, entry] : recorded) {
      auto& paths = entry.request.source.include_paths;
      if (!bundle::is_library(entry.request))
        paths.insert(paths.end(), options.include_paths.begin(), options.include_paths.end());
      check_unchanged(entry, file);
      entry.possible_headers = bundle::entry_of(entry.request).possible_headers;
      merge(entries, std::move(entry));
    }
  }
  for (const std::string& kernel : flags.kernels) {
    bool is_declared = false;
    for (auto& [identity, entry] : entries) {
      if (entry.request.language != Language::cuda || !declares(entry.request.source, kernel)) continue;
      entry.kernels.insert(kernel);
      is_declared = true;
    }
    if (!is_declared) fail(ErrorKind::not_found, "no CUDA C++ source declares the kernel '{}'", kernel);
  }
  return entries;
}

bool is_meant_for(const Entry& entry, const std::string& target) {
  const Language language = entry.request.language;
  if (language == Language::ptx || language == Language::cubin) return backend::is_architecture(target);
  return entry.chosen_for.empty() || std::ranges::any_of(entry.chosen_for, [&](const std::string& recorded) {
           return backend::is_architecture(recorded) == backend::is_architecture(target);
         });
}

void compile(Entries& entries, const Target& target) {
  bool uses_library = false, was_recorded = false;
  std::size_t count = 0;
  for (auto& [identity, entry] : entries) {
    const bool is_guess = !entry.chosen_for.empty() && !entry.chosen_for.contains(target.name);
    uses_library |= !entry.chosen_for.empty();
    was_recorded |= entry.chosen_for.contains(target.name);
    if (!is_meant_for(entry, target.name)) continue;
    try {
      entry.targets.emplace(target.name, target.compile(entry));
      ++count;
    } catch (const Error& error) {
      // A variant for one GPU need not build for another, which would not pick it.
      if (is_guess && error.kind() == ErrorKind::build) continue;
      fail(error.kind(), "cannot compile {} for {}:\n{}", bundle::label_of(entry.request), target.label,
           error.what());
    }
  }
  fmt::print(stderr, "{} of {} programs for {}\n", count, entries.size(), target.label);
  if (uses_library && !was_recorded)
    fmt::print(
        stderr,
        "  The library picks its kernels by device: record a run on this one, or some may be missing.\n");
}

void list(const std::string& path) {
  for (const Entry& entry : read(FileKind::bundle, path)) {
    const std::string options = bundle::is_library(entry.request) ? "" : bundle::options_of(entry.request);
    fmt::print("{}{}{}\n", bundle::label_of(entry.request), options.empty() ? "" : " ", options);
    for (const auto& [target, prebuilt] : entry.targets) {
      std::size_t bytes = prebuilt.whole.code.size();
      std::string names;
      for (const auto& [name, part] : prebuilt.parts) {
        bytes += part.code.size();
        names.append(names.empty() ? ", with " : " ").append(name);
      }
      fmt::print("  {}: {} bytes{}\n", target, bytes, names);
    }
  }
}

}  // namespace

void make_bundle(const BundleFlags& flags) {
  if (flags.list) {
    for (const std::string& file : flags.files) list(file);
    return;
  }
  if (flags.output.empty()) fail(ErrorKind::invalid_argument, "name the bundle with -o FILE");
  Entries entries = collect(flags);
  for (const Target& target : targets_of(flags)) compile(entries, target);

  std::vector<Entry> bundled;
  for (auto& [identity, entry] : entries) {
    if (entry.targets.empty() && entry.chosen_for.empty())
      fail(ErrorKind::unsupported, "{} runs only on CUDA: add --cuda", bundle::label_of(entry.request));
    if (entry.targets.empty()) continue;
    entry.request.source.text.clear();
    entry.request.source.include_paths.clear();
    entry.request.source.headers.clear();
    bundled.push_back(std::move(entry));
  }
  if (bundled.empty()) fail(ErrorKind::unsupported, "nothing that was recorded suits these devices");
  replace_file(flags.output, encode(FileKind::bundle, bundled));
}

}  // namespace kernwerk::command
