#include "gl/objects.hpp"

#include <epoxy/gl.h>

#include <algorithm>
#include <functional>

#include "support/fail.hpp"

namespace kernwerk::gl {
namespace {

struct Channel {
  ChannelType type;
  std::size_t bytes;
  GLenum data_type;
  bool integer;
  std::array<GLint, 3> internal_formats;  ///< Of 1, 2 and 4 channels.
};

constexpr Channel channels[] = {
    {ChannelType::unorm8, 1, GL_UNSIGNED_BYTE, false, {GL_R8, GL_RG8, GL_RGBA8}},
    {ChannelType::unorm16, 2, GL_UNSIGNED_SHORT, false, {GL_R16, GL_RG16, GL_RGBA16}},
    {ChannelType::snorm8, 1, GL_BYTE, false, {GL_R8_SNORM, GL_RG8_SNORM, GL_RGBA8_SNORM}},
    {ChannelType::snorm16, 2, GL_SHORT, false, {GL_R16_SNORM, GL_RG16_SNORM, GL_RGBA16_SNORM}},
    {ChannelType::uint8, 1, GL_UNSIGNED_BYTE, true, {GL_R8UI, GL_RG8UI, GL_RGBA8UI}},
    {ChannelType::uint16, 2, GL_UNSIGNED_SHORT, true, {GL_R16UI, GL_RG16UI, GL_RGBA16UI}},
    {ChannelType::uint32, 4, GL_UNSIGNED_INT, true, {GL_R32UI, GL_RG32UI, GL_RGBA32UI}},
    {ChannelType::int8, 1, GL_BYTE, true, {GL_R8I, GL_RG8I, GL_RGBA8I}},
    {ChannelType::int16, 2, GL_SHORT, true, {GL_R16I, GL_RG16I, GL_RGBA16I}},
    {ChannelType::int32, 4, GL_INT, true, {GL_R32I, GL_RG32I, GL_RGBA32I}},
    {ChannelType::float16, 2, GL_HALF_FLOAT, false, {GL_R16F, GL_RG16F, GL_RGBA16F}},
    {ChannelType::float32, 4, GL_FLOAT, false, {GL_R32F, GL_RG32F, GL_RGBA32F}},
};

/// Changes GL's state for a scope.
class StateChange {
 public:
  StateChange() = default;
  StateChange(const StateChange&) = delete;
  StateChange& operator=(const StateChange&) = delete;
  ~StateChange() {
    std::for_each(undo_.rbegin(), undo_.rend(), [](const auto& step) { step(); });
  }

  void bind_buffer(GLenum target, GLenum binding, GLuint buffer) {
    undo_.emplace_back(
        [target, before = static_cast<GLuint>(value_of(binding))] { glBindBuffer(target, before); });
    glBindBuffer(target, buffer);
  }

  void bind_texture(GLenum target, GLuint texture) {
    const GLenum binding = target == GL_TEXTURE_3D ? GL_TEXTURE_BINDING_3D : GL_TEXTURE_BINDING_2D;
    undo_.emplace_back(
        [target, before = static_cast<GLuint>(value_of(binding))] { glBindTexture(target, before); });
    glBindTexture(target, texture);
    if (static_cast<GLuint>(value_of(binding)) == texture) return;
    glGetError();  // The failed binding is not the caller's error.
    fail(ErrorKind::invalid_argument, "GL texture {} is not a {}-D texture", texture,
         target == GL_TEXTURE_3D ? 3 : 2);
  }

  /// Pixels go to and from plain memory, packed.
  void use_packed_pixels() {
    bind_buffer(GL_PIXEL_PACK_BUFFER, GL_PIXEL_PACK_BUFFER_BINDING, 0);
    bind_buffer(GL_PIXEL_UNPACK_BUFFER, GL_PIXEL_UNPACK_BUFFER_BINDING, 0);
    for (const GLenum setting : std::initializer_list<GLenum>{
             GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_IMAGE_HEIGHT, GL_PACK_SKIP_PIXELS,
             GL_PACK_SKIP_ROWS, GL_PACK_SKIP_IMAGES, GL_PACK_SWAP_BYTES, GL_UNPACK_ALIGNMENT,
             GL_UNPACK_ROW_LENGTH, GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS, GL_UNPACK_SKIP_ROWS,
             GL_UNPACK_SKIP_IMAGES, GL_UNPACK_SWAP_BYTES}) {
      undo_.emplace_back([setting, before = value_of(setting)] { glPixelStorei(setting, before); });
      glPixelStorei(setting, setting == GL_PACK_ALIGNMENT || setting == GL_UNPACK_ALIGNMENT ? 1 : 0);
    }
  }

 private:
  static GLint value_of(GLenum setting) {
    GLint value = 0;
    glGetIntegerv(setting, &value);
    return value;
  }

  std::vector<std::function<void()>> undo_;
};

void use_mapped(GLuint buffer, std::size_t bytes, GLbitfield access,
                const std::function<void(std::span<std::byte>)>& use) {
  if (bytes == 0) return;
  StateChange state;
  state.bind_buffer(GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING, buffer);
  GLint immutable = 0;
  if (epoxy_gl_version() >= 44)
    glGetBufferParameteriv(GL_COPY_READ_BUFFER, GL_BUFFER_IMMUTABLE_STORAGE, &immutable);
  // A buffer from glBufferStorage may refuse to be mapped, but any buffer can be copied.
  GLuint scratch = 0;
  const auto size = static_cast<GLsizeiptr>(bytes);
  const auto remove = [](const GLuint* name) { glDeleteBuffers(1, name); };
  const std::unique_ptr<GLuint, decltype(remove)> owner{&scratch, remove};
  if (immutable) glGenBuffers(1, &scratch);
  state.bind_buffer(GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER_BINDING, immutable ? scratch : buffer);
  if (immutable) glBufferData(GL_COPY_WRITE_BUFFER, size, nullptr, GL_STREAM_COPY);
  const bool reads = (access & GL_MAP_READ_BIT) != 0;
  if (immutable && reads) glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, 0, size);
  {
    const auto unmap = [](void*) { glUnmapBuffer(GL_COPY_WRITE_BUFFER); };
    const std::unique_ptr<void, decltype(unmap)> mapped{
        glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, size, access), unmap};
    if (!mapped) fail(ErrorKind::driver, "GL cannot map buffer {} (error {:#x})", buffer, glGetError());
    use({static_cast<std::byte*>(mapped.get()), bytes});
  }
  if (immutable && !reads) glCopyBufferSubData(GL_COPY_WRITE_BUFFER, GL_COPY_READ_BUFFER, 0, 0, size);
}

/// An image's pixels on the host, and what GL calls their layout.
struct Pixels {
  explicit Pixels(const Image& image) {
    if (!epoxy_is_desktop_gl())
      fail(ErrorKind::unsupported, "copying a texture needs desktop OpenGL, not OpenGL ES");
    constexpr GLenum plain[] = {GL_RED, GL_RG, GL_RGBA};
    constexpr GLenum integer[] = {GL_RED_INTEGER, GL_RG_INTEGER, GL_RGBA_INTEGER};
    const Channel& channel = *std::ranges::find(channels, image.format().type, &Channel::type);
    const auto count = static_cast<std::size_t>(image.format().channels);
    format = (channel.integer ? integer : plain)[count / 2];
    data_type = channel.data_type;
    bytes.resize(image.extent()[0] * image.extent()[1] * image.extent()[2] * count * channel.bytes);
    place = {.host = bytes.data(), .host_bytes = bytes.size(), .element = {.size = count * channel.bytes}};
  }

  GLenum format;
  GLenum data_type;
  std::vector<std::byte> bytes;
  detail::Place place;
};

}  // namespace

std::size_t buffer_bytes(unsigned buffer) {
  if (!glIsBuffer(buffer))
    fail(ErrorKind::invalid_argument, "{} is not a buffer of the current GL context", buffer);
  StateChange state;
  state.bind_buffer(GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING, buffer);
  GLint64 bytes = 0;
  glGetBufferParameteri64v(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &bytes);
  return static_cast<std::size_t>(bytes);
}

void copy_from_gl(const Queue& queue, unsigned buffer, const Buffer<std::byte>& to) {
  use_mapped(buffer, to.size(), GL_MAP_READ_BIT, [&](std::span<std::byte> bytes) { queue.write(to, bytes); });
}

void copy_to_gl(const Queue& queue, const Buffer<std::byte>& from, unsigned buffer) {
  use_mapped(buffer, from.size(), GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT,
             [&](std::span<std::byte> bytes) { queue.read(from, bytes); });
}

TextureShape texture_shape(unsigned target, unsigned texture) {
  if (target != GL_TEXTURE_2D && target != GL_TEXTURE_3D) {
    fail(ErrorKind::unsupported, "only GL_TEXTURE_2D and GL_TEXTURE_3D can be shared, not target {:#x}",
         target);
  }
  if (!glIsTexture(texture))
    fail(ErrorKind::invalid_argument, "{} is not a texture of the current GL context", texture);
  StateChange state;
  state.bind_texture(target, texture);
  const auto parameter = [&](GLenum which) {
    GLint value = 0;
    glGetTexLevelParameteriv(target, 0, which, &value);
    return value;
  };
  const GLint width = parameter(GL_TEXTURE_WIDTH);
  const GLint height = parameter(GL_TEXTURE_HEIGHT);
  if (width == 0) fail(ErrorKind::invalid_argument, "GL texture {} has no storage yet", texture);
  const Extent extent =
      target == GL_TEXTURE_3D ? Extent{width, height, parameter(GL_TEXTURE_DEPTH)} : Extent{width, height};

  GLint internal_format = parameter(GL_TEXTURE_INTERNAL_FORMAT);
  if (internal_format == GL_RGBA && parameter(GL_TEXTURE_RED_SIZE) == 8) internal_format = GL_RGBA8;
  for (const Channel& channel : channels) {
    for (std::size_t i = 0; i < channel.internal_formats.size(); ++i) {
      if (channel.internal_formats[i] == internal_format) return {{channel.type, 1 << i}, extent};
    }
  }
  fail(ErrorKind::unsupported,
       "GL texture {} has the format {:#x}: use a sized R, RG or RGBA one, such as GL_RGBA8", texture,
       internal_format);
}

void copy_from_gl(const Queue& queue, unsigned target, unsigned texture, const Image& to) {
  Pixels pixels{to};
  StateChange state;
  state.bind_texture(target, texture);
  state.use_packed_pixels();
  glGetTexImage(target, 0, pixels.format, pixels.data_type, pixels.bytes.data());
  detail::transfer(queue, pixels.place, detail::place(to), {}, true);
}

void copy_to_gl(const Queue& queue, const Image& from, unsigned target, unsigned texture) {
  const Pixels pixels{from};
  detail::transfer(queue, detail::place(from), pixels.place, {}, true);
  StateChange state;
  state.bind_texture(target, texture);
  state.use_packed_pixels();
  const auto side = [&](std::size_t d) { return static_cast<GLsizei>(from.extent()[d]); };
  if (target == GL_TEXTURE_3D) {
    glTexSubImage3D(target, 0, 0, 0, 0, side(0), side(1), side(2), pixels.format, pixels.data_type,
                    pixels.bytes.data());
  } else {
    glTexSubImage2D(target, 0, 0, 0, side(0), side(1), pixels.format, pixels.data_type, pixels.bytes.data());
  }
}

}  // namespace kernwerk::gl
