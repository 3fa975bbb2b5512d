#include "window.hpp"

#include <epoxy/gl.h>
// It must follow epoxy.
#include <GLFW/glfw3.h>

#include <algorithm>

namespace kernwerk::ct {
namespace {

GLsizei gl_size(std::size_t size) { return static_cast<GLsizei>(size); }

}  // namespace

Display::Display(const Pixels& size) {
  if (glfwInit()) {
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    window_ = glfwCreateWindow(gl_size(size[0]), gl_size(size[1]), "kernwerk ct", nullptr, nullptr);
  }
  if (!window_) {
    const char* cause = nullptr;
    glfwGetError(&cause);
    const std::string message =
        std::string{"cannot open a window: "} + (cause ? cause : "there is no display");
    glfwTerminate();
    throw Error{ErrorKind::unsupported, message + "; 'render' needs none"};
  }
  glfwMakeContextCurrent(window_);
  glfwSwapInterval(1);
}

Display::~Display() { glfwTerminate(); }

Pixels Display::size() const {
  int width = 0, height = 0;
  glfwGetFramebufferSize(window_, &width, &height);
  return {Size{std::max(width, 1)}, Size{std::max(height, 1)}};
}

Canvas::Canvas(const Queue& queue) : queue_{queue} {
  glGenBuffers(1, &buffer_);
  glGenTextures(1, &texture_);
  glGenFramebuffers(1, &framebuffer_);
}

void Canvas::draw(const Pixels& pixels, const Pixels& window,
                  const std::function<void(const Buffer<Rgba>&)>& paint) {
  const std::size_t count = pixels[0] * pixels[1];
  const GLsizei width = gl_size(pixels[0]), height = gl_size(pixels[1]);
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer_);
  if (!shared_ || shared_->size() != count) {
    shared_.reset();
    glBufferData(GL_PIXEL_UNPACK_BUFFER, static_cast<GLsizeiptr>(count * sizeof(Rgba)), nullptr,
                 GL_STREAM_DRAW);
    shared_.emplace(queue_.context(), buffer_, gl::Use::write);
  }
  gl::Acquired lent{queue_, {*shared_}};
  paint(*shared_);
  lent.release();

  glBindTexture(GL_TEXTURE_2D, texture_);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer_);
  glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture_, 0);
  // GL's rows go from the bottom.
  glBlitFramebuffer(0, 0, width, height, 0, gl_size(window[1]), gl_size(window[0]), 0, GL_COLOR_BUFFER_BIT,
                    GL_LINEAR);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, 0);
}

std::vector<Rgba> Canvas::read(const Pixels& window) {
  const auto [width, height] = window;
  std::vector<Rgba> picture(width * height);
  for (std::size_t row = 0; row < height; ++row) {
    glReadPixels(0, gl_size(height - 1 - row), gl_size(width), 1, GL_RGBA, GL_UNSIGNED_BYTE,
                 &picture[row * width]);
  }
  return picture;
}

}  // namespace kernwerk::ct
