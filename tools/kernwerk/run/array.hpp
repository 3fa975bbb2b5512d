#pragma once

// Arrays on the host, and the files that hold them.

#include <cstddef>
#include <string>
#include <vector>

#include "common/npy.hpp"

namespace kernwerk::command {

using detail::Scalar;
using tools::HostArray;
using tools::numpy_name;
using tools::product;
using tools::size_of;

/// The slowest axis first, as NumPy has it.
using Shape = std::vector<std::size_t>;

/// Whether the name ends in .png, .jpg or .jpeg, in either case.
bool is_picture(const std::string& path);
bool is_npy(const std::string& path);

/// Rows from the top, columns, and channels if there are several. With `channels` 0 they are as stored. As
/// `f32` the values run from 0 to 1; as an integer type they must have been stored in it; `none` takes
/// either.
HostArray read_picture(const std::string& path, Scalar scalar, std::size_t channels);

/// Throws unless write_picture takes an array of this type and shape.
void require_picture(const std::string& path, const HostArray& array);
/// Throws if the picture has more bits or channels than it would have after the array has replaced it.
void require_no_loss(const std::string& path, const HostArray& array);
void write_picture(const std::string& path, const HostArray& array);

}  // namespace kernwerk::command
