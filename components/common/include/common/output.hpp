#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace kernwerk::tools {

/// A file that appears whole or not at all. It is written under a temporary name, which is removed if the
/// object dies before `commit`, or by `remove_unfinished_outputs`. A file keeps its permissions, a link keeps
/// pointing at it, and a pipe or a device is written to, never replaced. Failures are `Error`s that name the
/// file.
class Output {
 public:
  /// Creates the temporary file, so that a bad path is found before the work is done.
  explicit Output(std::filesystem::path path);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  const std::filesystem::path& path() const { return path_; }

  /// For a library that opens files by name. The file exists and is empty.
  const std::string& temporary() const { return temporary_; }

  void write(const void* data, std::size_t bytes);
  void write(std::string_view bytes) { write(bytes.data(), bytes.size()); }

  /// Gives the file its name.
  void commit();

 private:
  [[noreturn]] void fail(int cause) const;
  void forget();

  std::filesystem::path path_;
  std::filesystem::path target_;  ///< Empty if the file is written in place, or has been committed.
  std::string temporary_;
  int descriptor_ = -1;
};

/// For a program's signal handler, in which it is safe.
void remove_unfinished_outputs();

/// Throws if `output` is another name for `input`.
void refuse_to_overwrite(const std::filesystem::path& input, const std::filesystem::path& output);

}  // namespace kernwerk::tools
