#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "compute/vectors.hpp"
#include "formats.hpp"
#include "look.hpp"
#include "window.hpp"

namespace kernwerk::ct {
namespace {

constexpr Pixels usual_size{900, 900};
constexpr double degrees_per_pixel = 0.4, degrees_per_key = 15, zoom_per_notch = 1.25;
constexpr double draft_seconds = 0.04;  // What a picture may take while the user moves.
constexpr double rest_seconds = 0.15;   // After which the full picture is drawn.

constexpr auto help =
    "drag or arrows: turn   right drag: move   wheel or + -: zoom   r: start again   s: save   q: quit\n"
    "1 bone   2 soft tissue   3 lung   4 heart   l: lit   n: normals   m: mip   v: volume\n";

/// What the user has asked for so far.
struct ViewRequest {
  Camera camera;  ///< Its detector is square, and fits the window's shorter side.
  RenderOptions options;
  double zoom = 1;

  double pixel_size(const Pixels& pixels) const {
    return camera.detector[0] / zoom / static_cast<double>(std::ranges::min(pixels));
  }

  Projection projection(const Pixels& window, const Pixels& pixels) const {
    Camera fitted = camera;
    fitted.pixels = pixels;
    fitted.detector = {pixel_size(window) * static_cast<double>(window[0]),
                       pixel_size(window) * static_cast<double>(window[1])};
    return projection_of(fitted);
  }
};

class Viewer {
 public:
  Viewer(const Flags& flags, const Display& display, const Queue& queue, const Renderer& renderer,
         const ViewRequest& first)
      : flags_{flags},
        display_{display},
        queue_{queue},
        renderer_{renderer},
        canvas_{queue},
        first_{first},
        request_{first} {
    GLFWwindow* window = display.window();
    glfwSetWindowUserPointer(window, this);
    glfwSetCharCallback(window, [](GLFWwindow* w, unsigned character) { of(w).type(character); });
    glfwSetKeyCallback(window, [](GLFWwindow* w, int key, int, int action, int) {
      if (action != GLFW_RELEASE) of(w).press(key);
    });
    glfwSetCursorPosCallback(window, [](GLFWwindow* w, double x, double y) { of(w).point(x, y); });
    glfwSetScrollCallback(window, [](GLFWwindow* w, double, double notches) { of(w).zoom(notches); });
    glfwSetWindowRefreshCallback(window, [](GLFWwindow* w) { of(w).changed_ = true; });
    glfwSetFramebufferSizeCallback(window, [](GLFWwindow* w, int, int) { of(w).changed_ = true; });
    glfwGetCursorPos(window, &x_, &y_);
  }

  void run() {
    draw(false);
    fmt::print(stderr, help);
    for (bool drafted = false; !glfwWindowShouldClose(display_.window());) {
      const double since = glfwGetTime();
      drafted ? glfwWaitEventsTimeout(rest_seconds) : glfwWaitEvents();
      const bool changed = std::exchange(changed_, false),
                 rested = drafted && glfwGetTime() - since >= rest_seconds;
      if (!changed && !rested && !saving_) continue;
      drafted = changed && !saving_;
      draw(drafted);
    }
  }

 private:
  static Viewer& of(GLFWwindow* window) { return *static_cast<Viewer*>(glfwGetWindowUserPointer(window)); }

  void draw(bool draft) {
    const Pixels window = display_.size();
    const std::size_t divisor = draft ? coarseness_ : 1;
    const Pixels pixels{(window[0] - 1) / divisor + 1, (window[1] - 1) / divisor + 1};
    RenderOptions options = request_.options;
    options.antialias &= !draft;
    const double began = glfwGetTime();
    canvas_.draw(pixels, window, [&](const Buffer<Rgba>& picture) {
      renderer_.render(queue_, request_.projection(window, pixels), options, picture);
    });
    const double seconds = glfwGetTime() - began;
    if (draft && seconds > draft_seconds && coarseness_ < 8) ++coarseness_;
    if (draft && seconds < draft_seconds / 4 && coarseness_ > 1) --coarseness_;
    if (std::exchange(saving_, false)) save(window);
    glfwSwapBuffers(display_.window());
  }

  /// A picture that cannot be saved is no reason to close the window.
  void save(const Pixels& window) const try {
    std::string name = flags_.output;
    for (int n = 1; name.empty() || (flags_.output.empty() && std::filesystem::exists(name)); ++n)
      name = fmt::format("view_{:03}.png", n);
    spare_inputs(flags_, name);
    OutputFile file{name};
    write_png(file, Canvas::read(window), window);
    file.commit();
    fmt::print("wrote {}\n", name);
    std::fflush(stdout);
  } catch (const Error& error) {
    say(error.what());
  }

  void turn(double primary, double secondary) {
    request_.camera.view = turned(request_.camera.view, primary, secondary);
    changed_ = true;
  }

  void zoom(double notches) {
    request_.zoom = std::clamp(request_.zoom * std::pow(zoom_per_notch, notches), 0.01, 1000.0);
    changed_ = true;
  }

  /// The patient follows the pointer.
  void point(double x, double y) {
    const double right = x - std::exchange(x_, x), down = y - std::exchange(y_, y);
    const auto holds = [&](int button) {
      return glfwGetMouseButton(display_.window(), button) == GLFW_PRESS;
    };
    if (holds(GLFW_MOUSE_BUTTON_LEFT)) turn(-degrees_per_pixel * right, degrees_per_pixel * down);
    if (holds(GLFW_MOUSE_BUTTON_RIGHT)) {
      const View& view = request_.camera.view;
      const Vector move = down * view.up - right * cross(view.forward, view.up);
      request_.camera.isocentre = request_.camera.isocentre + request_.pixel_size(display_.size()) * move;
      changed_ = true;
    }
  }

  void press(int key) {
    if (key == GLFW_KEY_LEFT || key == GLFW_KEY_RIGHT)
      turn(key == GLFW_KEY_LEFT ? degrees_per_key : -degrees_per_key, 0);
    if (key == GLFW_KEY_UP || key == GLFW_KEY_DOWN)
      turn(0, key == GLFW_KEY_DOWN ? degrees_per_key : -degrees_per_key);
    if (key == GLFW_KEY_ESCAPE) type('q');
  }

  void type(unsigned character) {
    constexpr std::array presets{"bone", "soft-tissue", "lung", "heart"};
    constexpr std::array<std::pair<unsigned, Mode>, 4> modes{
        {{'n', Mode::normals}, {'l', Mode::lit}, {'v', Mode::volume}, {'m', Mode::mip}}};
    if (character >= '1' && character <= '4') {
      request_.options.transfer = preset(presets[character - '1']);
      request_.options.mode = Mode::volume;
    }
    for (const auto& [key, mode] : modes) {
      if (character == key) request_.options.mode = mode;
    }
    if (character == '+' || character == '=' || character == '-') zoom(character == '-' ? -1 : 1);
    if (character == 'r') request_ = first_;
    if (character == 's') saving_ = true;
    if (character == 'q') return glfwSetWindowShouldClose(display_.window(), GLFW_TRUE);
    changed_ = true;
  }

  const Flags& flags_;
  const Display& display_;
  Queue queue_;
  Renderer renderer_;
  Canvas canvas_;
  ViewRequest first_, request_;
  bool changed_ = false, saving_ = false;
  double x_ = 0, y_ = 0;
  std::size_t coarseness_ = 4;  ///< Of a draft, in pixels a side.
};

}  // namespace

void run_view(const Flags& flags) {
  const RenderOptions options = render_options_of(flags);
  Volume volume = load_volume(flags);
  warn_if_blank(flags, options, volume);
  const Grid shown = shown_part(volume.grid, options);
  ViewRequest request{eye_of(flags, shown), options, zoom_of(flags)};
  const Display display{flags.pixels.empty() ? usual_size : request.camera.pixels};
  request.camera.pixels = {1, 1};
  frame({&request.camera, 1}, shown);
  const Queue queue{gl::make_context(device_of(flags))};
  const Renderer renderer{queue, std::exchange(volume, {})};
  Viewer{flags, display, queue, renderer, request}.run();
}

}  // namespace kernwerk::ct
