#include <dlfcn.h>
#include <epoxy/gl.h>

#include <kernwerk/gl.hpp>

#include "gl/objects.hpp"
#include "runtime/interop/gl_sharing.hpp"
#include "support/fail.hpp"

namespace kernwerk {

struct detail::GlObject {
  GlShare share;
  unsigned target;  ///< 0 for a buffer.
  unsigned name;
  gl::Use use;
};

namespace gl {
namespace {

using detail::GlObject;
using detail::GlShare;

/// Asks a window system's library, if the program has loaded it. Through epoxy, a missing one would abort.
std::intptr_t ask(const char* library, const char* function) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
  if (!handle) return 0;
  const auto call = reinterpret_cast<void* (*)()>(dlsym(handle, function));
  const auto answer = reinterpret_cast<std::intptr_t>(call ? call() : nullptr);
  dlclose(handle);
  return answer;
}

/// The current GL context, as the properties of cl_khr_gl_sharing.
std::vector<std::intptr_t> current_context() {
  constexpr std::intptr_t gl_context = 0x2008, egl_display = 0x2009, glx_display = 0x200A;
  if (const std::intptr_t context = ask("libEGL.so.1", "eglGetCurrentContext")) {
    return {gl_context, context, egl_display, ask("libEGL.so.1", "eglGetCurrentDisplay")};
  }
  for (const char* library : {"libGLX.so.0", "libGL.so.1"}) {
    if (const std::intptr_t context = ask(library, "glXGetCurrentContext")) {
      return {gl_context, context, glx_display, ask(library, "glXGetCurrentDisplay")};
    }
  }
  fail(ErrorKind::invalid_argument, "no EGL or GLX context is current on this thread");
}

/// OpenCL leaves it to the caller to wait for GL, and GL creates an object's storage only when it gets to it.
void finish_gl() {
  current_context();
  glFinish();
}

void check_unchanged(const GlObject& object) {
  const std::optional<Image>& image = object.share.image();
  const bool same =
      image ? texture_shape(object.target, object.name) == TextureShape{image->format(), image->extent()}
            : buffer_bytes(object.name) == object.share.bytes().bytes;
  if (!same)
    fail(ErrorKind::invalid_argument, "GL object {} has changed its size or format: register it anew",
         object.name);
}

void fetch(const Queue& queue, const GlObject& object) {
  if (object.share.zero_copy() || object.use == Use::write) return;
  if (const auto& image = object.share.image())
    return copy_from_gl(queue, object.target, object.name, *image);
  copy_from_gl(queue, object.name, Buffer<std::byte>{object.share.bytes()});
}

void deliver(const Queue& queue, const GlObject& object) {
  if (object.share.zero_copy() || object.use == Use::read) return;
  if (const auto& image = object.share.image()) return copy_to_gl(queue, *image, object.target, object.name);
  copy_to_gl(queue, Buffer<std::byte>{object.share.bytes()}, object.name);
}

/// Every object goes back to GL, whatever fails. Returns the first error.
std::exception_ptr give_back(const Queue& queue, const std::vector<std::shared_ptr<GlObject>>& objects,
                             bool written) {
  std::exception_ptr first_error;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      if (!first_error) first_error = std::current_exception();
    }
  };
  if (!objects.empty()) attempt([&] { queue.finish(); });
  for (const auto& object : objects) {
    // What was neither fetched nor written holds nothing.
    if (written || object->use != Use::write) attempt([&] { deliver(queue, *object); });
    attempt([&] { object->share.release(queue); });
  }
  return first_error;
}

}  // namespace

Context make_context(const Device& device) { return GlShare::open(device, current_context()); }

Shared::Shared(const Context& context, unsigned buffer, Use use) {
  finish_gl();
  object_ = std::make_shared<GlObject>(GlObject{{context, buffer, buffer_bytes(buffer)}, 0, buffer, use});
}

Shared::Shared(const Context& context, unsigned target, unsigned texture, Use use) {
  finish_gl();
  const auto [format, extent] = texture_shape(target, texture);
  object_ =
      std::make_shared<GlObject>(GlObject{{context, target, texture, format, extent}, target, texture, use});
}

bool Shared::zero_copy() const { return object_->share.zero_copy(); }
const detail::Region& Shared::bytes() const { return object_->share.bytes(); }
const Image& Shared::image() const { return *object_->share.image(); }

Acquired::Acquired(const Queue& queue, const std::vector<Shared>& objects) : queue_{queue} {
  finish_gl();
  for (const Shared& shared : objects) check_unchanged(*shared.object_);
  try {
    for (const Shared& shared : objects) {
      shared.object_->share.acquire(queue);
      try {
        fetch(queue, *shared.object_);
      } catch (...) {
        shared.object_->share.release(queue);
        throw;
      }
      objects_.push_back(shared.object_);
    }
  } catch (...) {
    give_back(queue_, objects_, false);
    throw;
  }
}

Acquired::~Acquired() {
  if (const std::exception_ptr error = give_back(queue_, objects_, std::uncaught_exceptions() == 0))
    GlShare::defer(queue_, error);
}

void Acquired::release() {
  if (const std::exception_ptr error = give_back(queue_, std::exchange(objects_, {}), true))
    std::rethrow_exception(error);
}

}  // namespace gl
}  // namespace kernwerk
