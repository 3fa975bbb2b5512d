#pragma once

#include <functional>
#include <optional>

#include <kernwerk/ct/renderer.hpp>
#include <kernwerk/gl.hpp>

struct GLFWwindow;

namespace kernwerk::ct {

/// A window, whose GL context is current while it lives.
class Display {
 public:
  explicit Display(const Pixels& size);
  Display(const Display&) = delete;
  Display& operator=(const Display&) = delete;
  ~Display();

  GLFWwindow* window() const { return window_; }
  Pixels size() const;

 private:
  GLFWwindow* window_ = nullptr;
};

/// Shows pictures that a queue writes straight into a GL buffer.
class Canvas {
 public:
  explicit Canvas(const Queue& queue);

  /// Has `paint` set a picture of `pixels`, and stretches that over the back buffer.
  void draw(const Pixels& pixels, const Pixels& window,
            const std::function<void(const Buffer<Rgba>&)>& paint);

  /// The back buffer, rows from the top.
  static std::vector<Rgba> read(const Pixels& window);

 private:
  Queue queue_;
  unsigned buffer_ = 0, texture_ = 0, framebuffer_ = 0;
  std::optional<gl::SharedBuffer<Rgba>> shared_;
};

}  // namespace kernwerk::ct
