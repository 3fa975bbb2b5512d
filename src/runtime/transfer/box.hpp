#pragma once

// The geometry of copies.

#include "backend/backend.hpp"

namespace kernwerk::detail {

/// The side of a copy whose rows and slices follow each other without gaps.
backend::Endpoint packed(backend::Endpoint side, const backend::Triple& extent);

bool is_packed(const backend::Endpoint& side, const backend::Triple& extent);

/// From a side's first byte to the end of its last.
std::size_t span_of(const backend::Endpoint& side, const backend::Triple& extent);

/// The same copy with rows and slices joined where neither side has gaps.
backend::Copy simplified(backend::Copy copy);

/// Cuts a copy into pieces of at most `max_bytes`, a multiple of 16, whose pitches every driver takes.
std::vector<backend::Copy> pieces_of(const backend::Copy& copy, std::size_t max_bytes = SIZE_MAX - 15);

/// Both sides are the host's, and do not overlap.
void copy_on_host(const backend::Copy& copy);

}  // namespace kernwerk::detail
