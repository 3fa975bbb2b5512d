#include "lang/from_cuda/manifest.hpp"

#include <nlohmann/json.hpp>

#include "support/fail.hpp"

namespace kernwerk::lang::from_cuda {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Declaration, name, type, element, element_bytes, is_pointer, is_const)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelEntry, names, refusal, entry, parameters, variables,
                                   has_dynamic_shared, scratch_bytes, scratch_bytes_per_warp, faults,
                                   most_threads)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VariableEntry, declaration, is_private, bytes, start, linker)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, kernels, templates, variables, objects, flags)

namespace {

constexpr int version = 1;
constexpr std::string_view marker = "// kernwerk-from-cuda: ";

/// Users put notes and licences above it, and editors a byte-order mark.
std::size_t find_marker(std::string_view text) {
  const std::size_t at = text.find(marker);
  const bool starts_line =
      at == 0 || (at != std::string_view::npos && (text[at - 1] == '\n' || text[at - 1] == '\xBF'));
  return starts_line ? at : std::string_view::npos;
}

[[noreturn]] void fail_as_damaged(std::string_view file_name, std::string_view how) {
  fail(ErrorKind::build, "the kernwerk-from-cuda line of {} is damaged; translate it again: {}", file_name,
       how);
}

}  // namespace

std::string as_comment(const Manifest& manifest) {
  nlohmann::json json = manifest;
  json["version"] = version;
  return fmt::format("// Translated from CUDA C++ by kernwerk, which needs the next line to run it.\n{}{}\n",
                     marker, json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

bool has_manifest(std::string_view text) { return find_marker(text) != std::string_view::npos; }

Manifest read_manifest(std::string_view text, std::string_view file_name) try {
  text.remove_prefix(find_marker(text) + marker.size());
  const auto json = nlohmann::json::parse(text.substr(0, text.find('\n')));
  if (json.at("version").get<int>() != version)
    fail(ErrorKind::unsupported, "{} was translated by a later kernwerk: translate it again", file_name);
  auto manifest = json.get<Manifest>();
  for (const KernelEntry& kernel : manifest.kernels) {
    if (kernel.names.size() < 2) fail_as_damaged(file_name, "a kernel lacks its names");
  }
  for (const auto& [symbol, variable] : manifest.variables) {
    if (variable.start.size() > variable.bytes)
      fail_as_damaged(file_name, "a variable is too small for its value");
  }
  return manifest;
} catch (const nlohmann::json::exception& error) {
  fail_as_damaged(file_name, error.what());
}

}  // namespace kernwerk::lang::from_cuda
