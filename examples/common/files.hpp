#pragma once

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace example {

/// Replaces the file only when `write` has succeeded.
void save(const std::string& path, const std::function<void(std::ostream&)>& write);

/// With enough digits to give each float back exactly.
void save_csv(const std::string& path, const std::string& header, std::size_t rows,
              const std::function<std::vector<float>(std::size_t row)>& values);

/// Throws unless the file holds one or more whole frames.
std::size_t count_frames(const std::string& path, std::size_t frame_bytes);

void load(const std::string& path, void* data, std::size_t bytes);

/// A file of numbers without a header, in the machine's byte order.
template <class T>
std::vector<T> load_frames(const std::string& path, std::size_t frame_size) {
  std::vector<T> values(count_frames(path, frame_size * sizeof(T)) * frame_size);
  load(path, values.data(), values.size() * sizeof(T));
  return values;
}

}  // namespace example
