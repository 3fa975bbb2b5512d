#pragma once

#include <kernwerk/program.hpp>

namespace kernwerk {

/// By the file's ending, in any letter case.
inline Language language_of(const std::filesystem::path& path) {
  std::string ending = path.extension();
  for (char& c : ending) c = static_cast<char>(c | 32);
  if (ending == ".cu" || ending == ".cuh") return Language::cuda;
  if (ending == ".ptx") return Language::ptx;
  return ending == ".cubin" ? Language::cubin : Language::opencl_c;
}

}  // namespace kernwerk
