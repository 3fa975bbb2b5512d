#include "runtime/program/bundle/entry.hpp"

#include <fmt/format.h>

#include <utility>

#include "lang/cuda_scan.hpp"
#include "support/digest.hpp"
#include "support/embedded.hpp"

namespace kernwerk::bundle {
namespace {

/// The library's kernels include each other, and must not meet the host code of another release.
std::string library_digest() {
  static const auto& all = *new std::string{[] {
    std::string digests = KERNWERK_VERSION;
    for (const auto& [path, text] : embedded_files()) digests += digest(text);
    return digest(digests);
  }()};
  return all;
}

/// A guess, which serves only messages.
std::string_view first_kernel(std::string_view text) {
  const std::size_t mark = std::min({text.find("kernel "), text.find("kernel\n"), text.find("__global__")});
  const std::size_t type = text.find("void ", mark);
  if (type == std::string_view::npos) return {};
  text.remove_prefix(type + 5);
  return text.substr(0, text.find_first_of("( \n"));
}

/// Adds the words that look like the name of a header, such as "a/b.h" or "b.cuh".
void add_header_names(std::string_view text, std::set<std::string>& names) {
  constexpr std::string_view separators = " \t\r\n\"<>(),;=";
  for (std::size_t start = 0; start < text.size();) {
    const std::string_view word = text.substr(start, text.find_first_of(separators, start) - start);
    const std::size_t dot = word.rfind('.');
    if (dot != word.npos && word.find_first_of("chi", dot) == dot + 1) names.emplace(word);
    start += word.size() + 1;
  }
}

/// For a source in which a macro chooses a header: all that its text, its options and those headers name.
std::map<std::string, std::string> possible_headers_of(lang::Source source, lang::Includes includes) {
  std::set<std::string> names;
  add_header_names(source.text, names);
  for (const auto& define : source.defines) add_header_names(define.second, names);
  for (const std::string& flag : source.flags) add_header_names(flag, names);
  for (std::size_t known = 0;; includes = lang::scan_includes(source)) {
    for (const auto& file : includes.files) add_header_names(file.second, names);
    if (std::exchange(known, names.size()) == names.size()) break;
    for (const std::string& name : names) source.text += fmt::format("\n#include \"{}\"\n", name);
  }
  std::map<std::string, std::string> headers;
  for (const auto& [path, text] : includes.files)
    headers[digest(text)] = std::filesystem::path{path}.filename();
  return headers;
}

}  // namespace

Entry entry_of(const backend::BuildRequest& request) {
  Entry entry{request, digest(request.source.text)};
  if (is_library(request)) {
    entry.text_digest = digest(entry.text_digest + library_digest());
  } else if (request.language == Language::opencl_c || request.language == Language::cuda) {
    const lang::Includes includes = lang::scan_includes(request.source);
    for (const auto& [path, text] : includes.files)
      entry.headers[digest(text)] = std::filesystem::path{path}.filename();
    // Also those that a macro chooses, and those of a program whose file is absent.
    for (const auto& [name, text] : request.source.headers)
      entry.headers[digest(fmt::format("{}\n{}", name, text))] = name;
    if (!includes.complete) entry.possible_headers = possible_headers_of(request.source, includes);
  }
  return entry;
}

std::string options_of(const backend::BuildRequest& request) {
  std::vector<std::string> words;
  words.reserve(request.source.defines.size());
  for (const auto& [name, value] : request.source.defines)
    words.push_back(fmt::format("-D{}={}", name, value));
  words.insert(words.end(), request.source.flags.begin(), request.source.flags.end());
  if (request.debug) words.emplace_back("-g");
  if (request.check_bounds) words.emplace_back("--check");
  return fmt::format("{}", fmt::join(words, " "));
}

std::string identity_of(const Entry& entry) {
  std::string text =
      fmt::format("{}\n{}\n{}\n{}\n", entry.request.source.file_name, options_of(entry.request),
                  static_cast<int>(entry.request.language), entry.text_digest);
  for (const auto& [header, name] : entry.headers) text += header;
  return text;
}

std::string label_of(const backend::BuildRequest& request) {
  const lang::Source& source = request.source;
  if (is_library(request))
    return fmt::format("the library's kernel '{}' ({})", request.wanted_kernel, source.file_name);
  const std::string_view kernel =
      source.file_name == backend::unnamed_source ? first_kernel(source.text) : "";
  return kernel.empty() ? source.file_name : fmt::format("the kernel '{}'", kernel);
}

}  // namespace kernwerk::bundle
