#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

namespace kernwerk::lang {

using NameSet = std::set<std::string, std::less<>>;

/// Whether the files in lang/cuda/ declare something of this name.
bool is_in_cuda_library(std::string_view name);

/// The declarations with these names and all that they need, in namespace `cl`. Those in `lanewise` also get
/// a form for vectors in `cl::vec`. NVRTC would take six times as long over the whole library.
std::string cuda_library(const NameSet& names, const NameSet& lanewise);

}  // namespace kernwerk::lang
