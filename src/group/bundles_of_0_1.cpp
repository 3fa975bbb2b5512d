#include "group/bundles_of_0_1.hpp"

#include <algorithm>

#include "lang/cuda_scan.hpp"
#include "runtime/program/program.hpp"
#include "support/files.hpp"

namespace kernwerk::group {

bool ignores_whole_range(const std::optional<std::string>& text, const std::string& file_name,
                         const ProgramOptions& options) try {
  const lang::Source source =
      detail::request_for(text ? *text : read_file(file_name), file_name, options).source;
  // The words count wherever they stand, since an #if may choose them for one device only.
  std::string all_text = source.text;
  for (const auto& header : lang::scan_includes(source).files) all_text += header.second;
  for (const char* word : {"get_global_size", "get_global_offset", "get_num_groups", "get_group_id"}) {
    if (all_text.find(word) != std::string::npos) return false;
  }
  return std::ranges::none_of(lang::to_cuda(source, false).kernels,
                              &lang::KernelSignature::reads_whole_range);
} catch (const Error&) {
  return false;
}

}  // namespace kernwerk::group
