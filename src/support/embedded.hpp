#pragma once

#include <map>
#include <string_view>

namespace kernwerk {

/// The text of every .cl, .clh, .cu, .cuh and .json file below src/, by its path from there.
const std::map<std::string_view, std::string_view>& embedded_files();

}  // namespace kernwerk
