#pragma once

#include <string>
#include <string_view>

namespace kernwerk {

inline constexpr std::size_t digest_length = 32;

/// XXH3's 128 bits in hexadecimal. It tells accidents, not forgeries. Bundles store it.
std::string digest(std::string_view bytes);

}  // namespace kernwerk
