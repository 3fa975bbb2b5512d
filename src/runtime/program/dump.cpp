#include "runtime/program/dump.hpp"

#include <algorithm>
#include <cctype>

#include "runtime/program/from_cuda.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"

namespace kernwerk::detail {
namespace {

std::string short_digest(std::string_view text) { return digest(text).substr(0, 8); }

/// The library's kernel, or else the user's file, in letters that suit a file's name.
std::string dump_name(const backend::BuildRequest& request) {
  const std::string file = std::filesystem::path{request.source.file_name}.stem();
  std::string name = (request.wanted_kernel.empty() ? file : request.wanted_kernel).substr(0, 64);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

}  // namespace

std::filesystem::path dump_source(const backend::BuildRequest& request) {
  const std::filesystem::path folder = environment("KERNWERK_DUMP");
  if (folder.empty() || request.language == Language::ptx || request.language == Language::cubin) return {};
  std::error_code problem;
  std::filesystem::create_directories(folder, problem);
  if (problem)
    fail(ErrorKind::io, "KERNWERK_DUMP names {}, which cannot be made a folder: {}", folder.string(),
         problem.message());

  std::string text;
  for (const auto& [name, value] : request.source.defines)
    text += fmt::format("#define {} {}\n", name, value);
  text += request.source.text;
  std::filesystem::path stem = folder / fmt::format("{}-{}", dump_name(request), short_digest(text));
  // A program from a bundle may have no source.
  if (!request.source.text.empty())
    replace_file(stem.string() + (request.language == Language::cuda ? ".cu" : ".cl"), text);
  return stem;
}

void dump_translation(const std::filesystem::path& stem, const KernelState& kernel) {
  if (stem.empty()) return;
  const KernelState& launched = kernel.from_cuda ? Access::state(kernel.from_cuda->entry) : kernel;
  const auto& translation = launched.function->translation;
  if (!translation || translation->text.empty()) return;
  replace_file(fmt::format("{}.translated-{}.{}", stem.string(), short_digest(translation->text),
                           kernel.open_device->capabilities.translates_opencl_c ? "cu" : "cl"),
               translation->text);
}

}  // namespace kernwerk::detail
