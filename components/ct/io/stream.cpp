#include "stream.hpp"

#include <sys/stat.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "readers.hpp"

namespace kernwerk::ct {

Stream::Stream(const std::filesystem::path& path) : Stream{std::fopen(path.c_str(), "rb")} {}

Stream::Stream(std::FILE* owned) : file_{owned, [](std::FILE* file) { return std::fclose(file); }} {
  if (!file_) throw Error{errno == ENOENT ? ErrorKind::not_found : ErrorKind::io, std::strerror(errno)};
}

void Stream::decompress(bool bare) {
  constexpr int either_header = 32;
  inflater_ = {new z_stream{}, [](z_stream* stream) {
                 inflateEnd(stream);
                 delete stream;
               }};
  if (inflateInit2(inflater_.get(), bare ? -MAX_WBITS : MAX_WBITS + either_header) != Z_OK)
    throw std::bad_alloc{};
  input_.resize(1 << 16);
}

std::size_t Stream::read_file(void* to, std::size_t bytes) {
  const std::size_t count = std::fread(to, 1, bytes, file_.get());
  if (std::ferror(file_.get())) refuse(std::strerror(errno));
  return count;
}

bool Stream::refill() {
  if (inflater_->avail_in == 0) {
    inflater_->avail_in = static_cast<uInt>(read_file(input_.data(), input_.size()));
    inflater_->next_in = input_.data();
  }
  return inflater_->avail_in > 0;
}

std::size_t Stream::read_some(void* to, std::size_t bytes) {
  if (!inflater_) return read_file(to, bytes);
  z_stream& z = *inflater_;
  z.next_out = static_cast<Bytef*>(to);
  z.avail_out = static_cast<uInt>(bytes);
  while (z.avail_out > 0 && !ended_) {
    refill();
    const int status = inflate(&z, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) refuse("it is cut short");
    if (status != Z_OK && status != Z_STREAM_END) refuse("its compressed data is damaged");
    // Parallel compressors write several gzip members in a row.
    constexpr unsigned char gzip_mark = 0x1f;
    if (status == Z_STREAM_END) ended_ = !refill() || *z.next_in != gzip_mark || inflateReset(&z) != Z_OK;
  }
  return bytes - z.avail_out;
}

void Stream::read(void* to, std::size_t bytes) {
  if (read_some(to, bytes) != bytes) refuse("it is cut short");
}

std::string Stream::read_up_to(std::size_t bytes) {
  std::string text(bytes, '\0');
  text.resize(read_some(text.data(), bytes));
  return text;
}

void Stream::skip(std::size_t bytes) {
  std::array<char, 4096> ignored;
  for (; bytes > ignored.size(); bytes -= ignored.size()) read(ignored.data(), ignored.size());
  read(ignored.data(), bytes);
}

void Stream::finish() {
  std::array<char, 4096> ignored;
  while (inflater_ && read_some(ignored.data(), ignored.size()) > 0) {
  }
}

std::size_t Stream::room() const {
  constexpr std::size_t best_compression = 1032;
  struct stat status {};
  fstat(fileno(file_.get()), &status);
  const std::size_t size = Size{status.st_size};
  return inflater_ ? size * best_compression
                   : size - std::min<std::size_t>(size, Size{std::ftell(file_.get())});
}

}  // namespace kernwerk::ct
