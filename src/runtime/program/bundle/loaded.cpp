#include "runtime/program/bundle/loaded.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include <kernwerk/bundle.hpp>

#include "runtime/program/bundle/format.hpp"
#include "runtime/state.hpp"
#include "support/files.hpp"

namespace kernwerk {
namespace bundle {
namespace {

using Candidates = std::vector<std::shared_ptr<const Entry>>;

struct Loaded {
  std::mutex mutex;
  std::vector<std::string> names;
  Candidates entries;

  Loaded() {
    if (const std::string path = environment("KERNWERK_BUNDLE"); !path.empty())
      add("the bundle " + path, read(FileKind::bundle, path));
  }

  void add(const std::string& name, std::vector<Entry> more) {
    const std::lock_guard lock{mutex};
    names.push_back(name);
    for (Entry& entry : more) {
      for (auto& [target, prebuilt] : entry.targets)
        prebuilt.origin = fmt::format("{} in {}", entry.request.source.file_name, name);
      entries.push_back(std::make_shared<const Entry>(std::move(entry)));
    }
  }
};

Loaded& loaded() {
  // Never destroyed: a static object's destructor may still run an algorithm.
  static Loaded& all = *new Loaded;
  return all;
}

/// "add.cl" and "kernels/add.cl" may be one file. "a/add.cl" and "b/add.cl" are two.
bool end_alike(const std::filesystem::path& first, const std::filesystem::path& second) {
  const std::string a = '/' + first.lexically_normal().relative_path().string();
  const std::string b = '/' + second.lexically_normal().relative_path().string();
  return a.ends_with(b) || b.ends_with(a);
}

/// Keeps the candidates that fit, unless none does.
template <class Fits>
bool narrow(Candidates& candidates, Fits fits) {
  if (std::ranges::none_of(candidates, [&](const auto& entry) { return fits(*entry); })) return false;
  std::erase_if(candidates, [&](const auto& entry) { return !fits(*entry); });
  return true;
}

template <class Describe>
std::string listed(const Candidates& candidates, Describe describe) {
  std::set<std::string> items;
  for (const auto& entry : candidates) describe(*entry, items);
  return fmt::format("'{}'", fmt::join(items, "', '"));
}

}  // namespace

bool in_use() {
  const std::lock_guard lock{loaded().mutex};
  return !loaded().names.empty();
}

bool has_kernels_for(const Device& device) {
  const backend::Device& native = *detail::Access::state(device).native;
  const std::lock_guard lock{loaded().mutex};
  if (loaded().names.empty()) return native.capabilities.compiles;
  return std::ranges::any_of(loaded().entries,
                             [&](const auto& entry) { return entry->targets.contains(native.code_target); });
}

std::shared_ptr<const backend::Prebuilt> find(const backend::BuildRequest& request, bool has_text,
                                              const backend::Device& device) {
  std::unique_lock lock{loaded().mutex};
  Candidates found = loaded().entries;
  const std::string bundles = fmt::format("{}", fmt::join(loaded().names, ", with "));
  lock.unlock();
  const auto lacks = [&](const std::string& how) {
    return Error{
        ErrorKind::not_found,
        fmt::format("{} lacks {}{}", bundles, label_of(request),
                    is_library(request) ? fmt::format(" as this call needs it on {}: record a run "
                                                      "that makes the call on such a device, with "
                                                      "this release and its tuning, and bundle again",
                                                      device.name)
                                        : how)};
  };

  const Entry wanted = entry_of(request);
  const std::string& file = request.source.file_name;
  const std::string options = options_of(request);
  const auto has_like_name = [&](const Entry& entry) {
    return !is_library(entry.request) && end_alike(entry.request.source.file_name, file);
  };
  if (!narrow(found, [&](const Entry& entry) {
        return has_text ? entry.text_digest == wanted.text_digest : has_like_name(entry);
      })) {
    if (!has_text) throw lacks(", and there is no such file");
    throw lacks(file != backend::unnamed_source && narrow(found, has_like_name)
                    ? " as it is now: bundle it again"
                    : "");
  }
  if (!narrow(found, [&](const Entry& entry) {
        return entry.request.language == request.language && options_of(entry.request) == options;
      })) {
    const auto add = [](const Entry& entry, auto& items) { items.insert(options_of(entry.request)); };
    throw lacks(fmt::format(" with the options '{}'; it has it with {}", options, listed(found, add)));
  }
  // Headers need not be there, but those that are must be the ones that were compiled.
  for (const auto& header : wanted.headers) {
    if (!narrow(found, [&](const Entry& entry) { return entry.headers.contains(header.first); }))
      throw lacks(fmt::format(" with {} as it is now: bundle it again", header.second));
  }
  for (const auto& header : wanted.possible_headers) {
    const auto has_no_other_version = [&](const Entry& entry) {
      return entry.possible_headers.contains(header.first) ||
             std::ranges::none_of(entry.possible_headers,
                                  [&](const auto& own) { return own.second == header.second; });
    };
    if (!narrow(found, has_no_other_version))
      throw lacks(fmt::format(" with {} as it is now: bundle it again", header.second));
  }
  if (!narrow(found, [&](const Entry& entry) { return entry.targets.contains(device.code_target); })) {
    const auto add = [](const Entry& entry, auto& items) {
      for (const auto& target : entry.targets) items.insert(target.first);
    };
    throw lacks(fmt::format(" for '{}'; it has it for {}", device.code_target, listed(found, add)));
  }

  narrow(found, has_like_name);
  narrow(found, [&](const Entry& entry) { return entry.request.source.file_name == file; });
  for (const auto& entry : found) {
    if (entry->text_digest == found[0]->text_digest && entry->headers == found[0]->headers) continue;
    const auto add = [](const Entry& each, auto& items) { items.insert(each.request.source.file_name); };
    fail(ErrorKind::invalid_argument, "{} has several versions of {}, from {}", bundles, label_of(request),
         listed(found, add));
  }
  // Bundles of several runs may each have other instances of a template.
  auto prebuilt = std::make_shared<backend::Prebuilt>(found[0]->targets.at(device.code_target));
  for (const auto& entry : found) {
    const backend::Prebuilt& other = entry->targets.at(device.code_target);
    if (other.whole.code == prebuilt->whole.code)
      prebuilt->parts.insert(other.parts.begin(), other.parts.end());
  }
  return prebuilt;
}

void unload_all() {
  const std::lock_guard lock{loaded().mutex};
  loaded().names.clear();
  loaded().entries.clear();
}

}  // namespace bundle

void load_bundle(const std::filesystem::path& path) {
  bundle::loaded().add("the bundle " + path.string(), bundle::read(bundle::FileKind::bundle, path));
}

void load_bundle(std::span<const std::byte> bytes) {
  const std::string name = "the bundle in memory";
  bundle::loaded().add(name,
                       bundle::decode(bundle::FileKind::bundle,
                                      {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, name));
}

}  // namespace kernwerk
