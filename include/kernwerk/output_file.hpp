#pragma once

/// @file
/// Writing a file so that a failure loses nothing.

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include <kernwerk/error.hpp>

namespace kernwerk {

/// A file that appears whole or not at all. It is written under a temporary name, which is removed if the
/// object is destroyed before `commit`. A file that is replaced keeps its permissions, and a link keeps
/// pointing at it. A pipe or a device is written to, never replaced. Failures are errors of kind `io`.
class KERNWERK_API OutputFile {
 public:
  /// Creates the temporary file, so that a bad path is found before the work is done.
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// The name that was asked for.
  const std::filesystem::path& path() const { return path_; }
  /// The name to give a library that opens files by itself. The file exists and is empty.
  const std::string& temporary() const { return temporary_; }

  /// Appends bytes.
  void write(const void* data, std::size_t bytes);
  /// Appends text.
  void write(std::string_view bytes) { write(bytes.data(), bytes.size()); }

  /// Gives the file its name.
  void commit();

  /// Removes the temporary files of the whole process. It is safe in a signal handler.
  static void remove_unfinished();

 private:
  [[noreturn]] void fail(int cause) const;
  void forget();

  std::filesystem::path path_;
  std::filesystem::path target_;  ///< Empty if the file is written in place, or has been committed.
  std::string temporary_;
  int descriptor_ = -1;
};

}  // namespace kernwerk
