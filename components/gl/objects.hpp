#pragma once

// GL's side of a shared object. Each function leaves GL's bindings and pixel settings as they were.

#include <kernwerk/queue.hpp>

namespace kernwerk::gl {

std::size_t buffer_bytes(unsigned buffer);
void copy_from_gl(const Queue& queue, unsigned buffer, const Buffer<std::byte>& to);
void copy_to_gl(const Queue& queue, const Buffer<std::byte>& from, unsigned buffer);

struct TextureShape {
  ImageFormat format;
  Extent extent;

  friend bool operator==(const TextureShape&, const TextureShape&) = default;
};

TextureShape texture_shape(unsigned target, unsigned texture);
void copy_from_gl(const Queue& queue, unsigned target, unsigned texture, const Image& to);
void copy_to_gl(const Queue& queue, const Image& from, unsigned target, unsigned texture);

}  // namespace kernwerk::gl
