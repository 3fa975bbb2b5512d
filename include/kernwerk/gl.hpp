#pragma once

/// @file
/// Sharing buffers and textures with OpenGL.
///
/// Link the optional `kernwerk::gl`. Everything here, destructors included, needs the GL context that owns
/// the objects to be current on the calling thread.

#include <memory>
#include <vector>

#include <kernwerk/queue.hpp>

namespace kernwerk {

namespace detail {
struct GlObject;
}

namespace gl {

/// A context that shares with the current GL context if the driver can; otherwise an ordinary one. Only
/// OpenCL needs it: any CUDA context shares.
KERNWERK_API Context make_context(const Device& device);

/// What kernels do with an object. Where it is copied, this can save one way.
enum class Use {
  read,
  write,  ///< They set all of it.
  read_write,
};

/// A GL object that is registered with a context.
class KERNWERK_API Shared {
 public:
  /// False if acquiring and releasing copy the contents through the host.
  bool zero_copy() const;

 protected:
  Shared(const Context& context, unsigned buffer, Use use);
  Shared(const Context& context, unsigned target, unsigned texture, Use use);
  const detail::Region& bytes() const;
  const Image& image() const;

 private:
  friend class Acquired;
  std::shared_ptr<detail::GlObject> object_;
};

/// A GL buffer as a Buffer.
template <class T>
class SharedBuffer : public Shared, public Buffer<T> {
 public:
  SharedBuffer(const Context& context, unsigned buffer, Use use = Use::read_write)
      : Shared{context, buffer, use}, Buffer<T>{bytes().as(detail::element_type<T>)} {}
};

/// Level 0 of a GL_TEXTURE_2D or GL_TEXTURE_3D as an Image.
class SharedImage : public Shared, public Image {
 public:
  SharedImage(const Context& context, unsigned target, unsigned texture, Use use = Use::read_write)
      : Shared{context, target, texture, use}, Image{image()} {}
};

/// Lends GL objects to a queue for a scope, after the GL commands given so far. GL must leave them alone
/// meanwhile.
class KERNWERK_API Acquired {
 public:
  Acquired(const Queue& queue, const std::vector<Shared>& objects);
  Acquired(const Acquired&) = delete;
  Acquired& operator=(const Acquired&) = delete;
  ~Acquired();

  /// Waits for the queue and gives the objects back to GL, as the destructor does, but reports errors at
  /// once.
  void release();

 private:
  Queue queue_;
  std::vector<std::shared_ptr<detail::GlObject>> objects_;
};

}  // namespace gl
}  // namespace kernwerk
