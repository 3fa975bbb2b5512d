// Two galaxies collide in a window. The kernels move the stars in the vertex buffer that OpenGL draws.
// Escape ends it, and the last frame is saved as galaxy_live.png.

#include <epoxy/gl.h>
// GLFW must come second.
#include <GLFW/glfw3.h>

#include <climits>
#include <iostream>

#include <kernwerk/gl.hpp>

#include "collision.hpp"
#include "common/arguments.hpp"
#include "common/picture.hpp"

GLFWwindow* open_window() {
  glfwSetErrorCallback([](int, const char* message) { std::cerr << message << '\n'; });
  if (!glfwInit()) throw std::runtime_error{"there is no display; the program `galaxy` needs none"};
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_RESIZABLE, GLFW_FALSE);
  GLFWwindow* window = glfwCreateWindow(800, 800, "Galaxy", nullptr, nullptr);
  if (!window) throw std::runtime_error{"cannot open a window with OpenGL 3.3"};
  glfwMakeContextCurrent(window);
  glfwSwapInterval(1);
  return window;
}

/// Returns a vertex buffer, whose stars are drawn as points of light that add up.
GLuint prepare_drawing(const std::vector<Float4>& stars) {
  const GLuint program = glCreateProgram();
  const auto attach = [&](GLenum stage, const char* source) {
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &source, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
  };
  attach(GL_VERTEX_SHADER, R"(#version 330
    layout(location = 0) in vec4 star;
    out vec3 tint;
    void main() {
      gl_Position = vec4(star.xy / 4, 0, 1);
      tint = gl_VertexID % 2 == 0 ? vec3(0.25, 0.35, 0.6) : vec3(0.6, 0.4, 0.2);
    })");
  attach(GL_FRAGMENT_SHADER, R"(#version 330
    in vec3 tint;
    out vec4 colour;
    void main() { colour = vec4(tint, 1); })");
  glLinkProgram(program);
  glUseProgram(program);
  glEnable(GL_BLEND);
  glBlendFunc(GL_ONE, GL_ONE);
  glPointSize(2);

  GLuint layout = 0, vertices = 0;
  glGenVertexArrays(1, &layout);
  glBindVertexArray(layout);
  glGenBuffers(1, &vertices);
  glBindBuffer(GL_ARRAY_BUFFER, vertices);
  glBufferData(GL_ARRAY_BUFFER, std::ssize(stars) * GLsizeiptr{sizeof(Float4)}, stars.data(),
               GL_DYNAMIC_DRAW);
  glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, 0, nullptr);
  glEnableVertexAttribArray(0);
  return vertices;
}

example::Picture screenshot(GLFWwindow* window) {
  int width = 0, height = 0;
  glfwGetFramebufferSize(window, &width, &height);
  std::vector<example::Colour> pixels(width * height);
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glReadPixels(0, 0, width, height, GL_RGB, GL_UNSIGNED_BYTE, pixels.data());
  return {width, height, [&](int x, int y) { return pixels[(height - 1 - y) * width + x]; }};
}

int main(int argc, char** argv) try {
  const example::Arguments arguments{argc, argv, 0, 2, "galaxy_live [STARS [STEPS]]"};
  const int count = arguments.integer(0, 2, 1 << 22, 4096), steps = arguments.integer(1, 1, INT_MAX, INT_MAX);
  const Start start = two_galaxies(count);
  GLFWwindow* window = open_window();

  const kw::Context context = kw::gl::make_context(kw::default_device());
  const kw::Queue queue{context};
  const kw::gl::SharedBuffer<Float4> stars{context, prepare_drawing(start.stars)};
  const kw::Buffer velocities{context, start.velocities};
  const Gravity gravity{context};
  std::cerr << context.device().name() << (stars.zero_copy() ? " shares" : " copies")
            << " the vertex buffer\n";

  for (int step = 1;; ++step) {
    {
      const kw::gl::Acquired scope{queue, {stars}};
      gravity.step(queue, stars, velocities);
    }
    glClear(GL_COLOR_BUFFER_BIT);
    glDrawArrays(GL_POINTS, 0, count);
    glfwPollEvents();
    if (step == steps || glfwWindowShouldClose(window) || glfwGetKey(window, GLFW_KEY_ESCAPE)) break;
    glfwSwapBuffers(window);
  }
  queue.finish();
  screenshot(window).save_png("galaxy_live.png");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
