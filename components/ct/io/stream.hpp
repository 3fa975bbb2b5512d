#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

struct z_stream_s;

namespace kernwerk::ct {

/// A file's bytes, which may be compressed from some point on. It refuses what is cut short or damaged.
class Stream {
 public:
  explicit Stream(const std::filesystem::path& path);
  explicit Stream(std::FILE* owned);

  /// What follows is gzip or zlib data; or, if `bare`, deflated without a header and a checksum.
  void decompress(bool bare = false);

  /// Fewer than `bytes` only at the end.
  std::size_t read_some(void* to, std::size_t bytes);
  void read(void* to, std::size_t bytes);
  std::string read_up_to(std::size_t bytes);
  void skip(std::size_t bytes);

  /// Reads compressed data to its end, where the checksum is.
  void finish();

  /// The most that can still be read; exact unless the data is compressed.
  std::size_t room() const;

 private:
  std::size_t read_file(void* to, std::size_t bytes);
  bool refill();

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::shared_ptr<z_stream_s> inflater_;
  std::vector<unsigned char> input_;
  bool ended_ = false;
};

}  // namespace kernwerk::ct
