#include <epoxy/egl.h>
#include <epoxy/gl.h>
#include <gmock/gmock.h>

#include <iostream>

#include <kernwerk/gl.hpp>

#include "support/devices.hpp"

namespace kernwerk::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr std::uint32_t black = 0xff000000, red = 0xff0000ff, green = 0xff00ff00, blue = 0xffff0000;

/// On the first of EGL's devices that gives one: a GPU, or else Mesa's software renderer.
bool make_headless_context() {
  if (!epoxy_has_egl() || !epoxy_has_egl_extension(EGL_NO_DISPLAY, "EGL_EXT_platform_device")) return false;
  std::array<EGLDeviceEXT, 16> devices{};
  EGLint count = 0;
  eglQueryDevicesEXT(devices.size(), devices.data(), &count);
  for (EGLDeviceEXT device : std::span{devices.data(), static_cast<std::size_t>(count)}) {
    EGLDisplay display = eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
    if (!eglInitialize(display, nullptr, nullptr) || !eglBindAPI(EGL_OPENGL_API)) continue;
    constexpr EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    if (context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) return true;
  }
  return false;
}

GLuint make_texture(GLenum target, GLenum format, GLsizei width, GLsizei height, GLsizei depth = 1) {
  GLuint texture = 0;
  glCreateTextures(target, 1, &texture);
  if (target == GL_TEXTURE_3D) {
    glTextureStorage3D(texture, 1, format, width, height, depth);
  } else {
    glTextureStorage2D(texture, 1, format, width, height);
  }
  return texture;
}

void use_shaders(const std::string& vertex, const std::string& fragment) {
  const GLuint program = glCreateProgram();
  for (const auto& [stage, body] :
       {std::pair<GLenum, std::string>{GL_VERTEX_SHADER, vertex}, {GL_FRAGMENT_SHADER, fragment}}) {
    const std::string text = "#version 450\n" + body;
    const char* characters = text.c_str();
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &characters, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
  }
  glLinkProgram(program);
  glUseProgram(program);
}

/// Draws into a black canvas of 3 by 2 pixels.
class GlSharing : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    static const bool has_gl = make_headless_context();
    if (IsSkipped()) return;
    if (!has_gl) GTEST_SKIP() << "there is no headless OpenGL 4.5 context";
    sharing_.emplace(gl::make_context(device()));
    GLuint framebuffer = 0;
    GLuint vertex_array = 0;
    canvas = make_texture(GL_TEXTURE_2D, GL_RGBA8, 3, 2);
    glCreateFramebuffers(1, &framebuffer);
    glNamedFramebufferTexture(framebuffer, GL_COLOR_ATTACHMENT0, canvas, 0);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glCreateVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    glViewport(0, 0, 3, 2);
    clear();
  }

  void TearDown() override {
    if (sharing_) {
      EXPECT_EQ(glGetError(), GL_NO_ERROR);
    }
  }

  const Queue& sharing() const { return *sharing_; }

  Kernel kernel(std::string_view source) const {
    return Program::from_source(sharing().context(), source).kernel("k");
  }

  void expect_path(const gl::Shared& object) const {
    const bool must_share =
        device().backend() == Backend::cuda && std::string_view{gl_text(GL_VENDOR)}.starts_with("NVIDIA");
    if (!leaves_out(!must_share && !object.zero_copy(), "sharing without copies, which the drivers lack")) {
      EXPECT_TRUE(object.zero_copy());
    }
    std::cout << "  " << gl_text(GL_RENDERER) << (object.zero_copy() ? ": zero-copy\n" : ": copies\n");
  }

  static const char* gl_text(GLenum name) { return reinterpret_cast<const char*>(glGetString(name)); }

  static void clear() {
    glClearColor(0, 0, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
  }

  static std::vector<std::uint32_t> pixels() {
    std::vector<std::uint32_t> values(6);
    glReadPixels(0, 0, 3, 2, GL_RGBA, GL_UNSIGNED_BYTE, values.data());
    return values;
  }

  static void draw_texture(GLuint texture, const std::string& sampler, const std::string& colour) {
    use_shaders(
        "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }",
        "uniform " + sampler +
            " t; out vec4 colour; void main() { ivec2 at = ivec2(gl_FragCoord); colour = " + colour + "; }");
    glBindTextureUnit(0, texture);
    glDrawArrays(GL_TRIANGLES, 0, 3);
  }

  GLuint canvas = 0;

 private:
  std::optional<Queue> sharing_;
};

TEST_P(GlSharing, AKernelMovesVertices) {
  const Kernel step =
      kernel("kernel void k(global float2* points) { points[get_global_id(0)].x += 2.0f / 3; }");
  // The shader fetches for itself: a virtualised H200 loses every third draw's vertex attributes once another
  // context has run, with or without kernwerk.
  use_shaders(
      "layout(std430, binding = 0) buffer P { vec2 at[]; }; void main() { gl_Position = "
      "vec4(at[gl_VertexID], 0, 1); }",
      "out vec4 colour; void main() { colour = vec4(1, 0, 0, 1); }");
  for (const bool immutable : {false, true}) {
    const std::array start{-2.F / 3, -0.5F, -4.F / 3, 0.5F};
    GLuint name = 0;
    glCreateBuffers(1, &name);
    if (immutable) {
      glNamedBufferStorage(name, sizeof start, start.data(), 0);
    } else {
      glNamedBufferData(name, sizeof start, start.data(), GL_DYNAMIC_DRAW);
    }
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, name);
    const gl::SharedBuffer<float> points{sharing().context(), name};
    expect_path(points);
    for (const auto& expected :
         {std::vector{black, red, black, red, black, black}, {black, black, red, black, red, black}}) {
      {
        const gl::Acquired scope{sharing(), {points}};
        sharing().launch(step, Range{2}, points);
      }
      clear();
      glDrawArrays(GL_POINTS, 0, 2);
      const std::vector<std::uint32_t> drawn = pixels();
      std::array<float, 4> vertices{};
      glGetNamedBufferSubData(name, 0, sizeof vertices, vertices.data());
      EXPECT_EQ(drawn, expected) << testing::PrintToString(vertices);
    }
  }
}

TEST_P(GlSharing, AKernelReadsWhatGlDrewAndPaintsATexture) {
  const Kernel recolour = kernel(R"(kernel void k(read_only image2d_t in, write_only image2d_t out) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, at.x == 1 + at.y ? read_imagef(in, at).zxyw : read_imagef(in, at));
  })");
  const GLuint texture = make_texture(GL_TEXTURE_2D, GL_RGBA32F, 3, 2);
  const gl::SharedImage in{sharing().context(), GL_TEXTURE_2D, canvas, gl::Use::read};
  const gl::SharedImage out{sharing().context(), GL_TEXTURE_2D, texture, gl::Use::write};
  expect_path(out);
  EXPECT_EQ(in.format(), (ImageFormat{ChannelType::unorm8, 4}));
  const Queue loose{sharing().context(), {.out_of_order = true}};

  glClearColor(1, 0, 0, 1);
  glClear(GL_COLOR_BUFFER_BIT);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, 17);
  for (const auto& expected :
       {std::vector{red, green, red, red, red, green}, {red, blue, red, red, red, blue}}) {
    gl::Acquired scope{loose, {in, out}};
    loose.launch(recolour, Range{out.extent()}, in, out);
    scope.release();
    draw_texture(texture, "sampler2D", "texelFetch(t, at, 0)");
    EXPECT_EQ(pixels(), expected);
  }
  GLint row_length = 0;
  glGetIntegerv(GL_UNPACK_ROW_LENGTH, &row_length);
  EXPECT_EQ(row_length, 17);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
}

TEST_P(GlSharing, AKernelPaintsAVolume) {
  const Kernel paint = kernel(R"(
    #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
    kernel void k(write_only image3d_t out) {
      const int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
      write_imagef(out, at, (float4)(at.x + at.y == at.z));
    })");
  const GLuint texture = make_texture(GL_TEXTURE_3D, GL_R8, 3, 2, 4);
  const gl::SharedImage volume{sharing().context(), GL_TEXTURE_3D, texture};
  expect_path(volume);
  {
    const gl::Acquired scope{sharing(), {volume}};
    sharing().launch(paint, Range{volume.extent()}, volume);
  }
  draw_texture(texture, "sampler3D", "vec4(texelFetch(t, ivec3(at, 2), 0).x, 0, 0, 1)");
  EXPECT_THAT(pixels(), ElementsAre(black, black, red, black, red, black));
}

TEST_P(GlSharing, MistakesAreRefused) {
  const Context& context = sharing().context();
  const auto invalid = ErrorKind::invalid_argument;
  GLuint name = 0;
  glCreateBuffers(1, &name);
  glNamedBufferData(name, 16, nullptr, GL_DYNAMIC_DRAW);
  const gl::SharedBuffer<int> buffer{context, name};
  const gl::SharedImage image{context, GL_TEXTURE_2D, canvas};
  const Kernel set = kernel("kernel void k(global int* out) { *out = 1; }");
  EXPECT_TRUE(fails_with(invalid, {"'k'", "out", "acquired"},
                         [&] { sharing().launch(set, Range{1}, buffer.view(1, 1)); }));
  EXPECT_TRUE(fails_with(invalid, {"acquired"}, [&] { sharing().read<std::uint8_t>(image); }));
  EXPECT_TRUE(fails_with(invalid, {"already"}, [&] {
    return gl::Acquired{sharing(), {image, buffer, image}};
  }));
  EXPECT_TRUE(fails_with(invalid, {"acquired"}, [&] { sharing().fill(buffer, 0); }));
  EXPECT_TRUE(fails_with(invalid, {"another context"}, [&] { return gl::Acquired{queue(), {buffer}}; }));
  {
    const gl::Acquired scope{sharing(), {buffer}};
    EXPECT_TRUE(fails_with(invalid, {"this queue"}, [&] { Queue{context}.fill(buffer, 0); }));
  }
  EXPECT_THAT(pixels(), Each(black));

  EXPECT_TRUE(fails_with(invalid, {"9999"}, [&] { return gl::SharedBuffer<int>{context, 9999}; }));
  EXPECT_TRUE(fails_with(invalid, {"3-D"}, [&] { return gl::SharedImage{context, GL_TEXTURE_3D, canvas}; }));
  EXPECT_TRUE(fails_with(ErrorKind::unsupported, {"format"}, [&] {
    return gl::SharedImage{context, GL_TEXTURE_2D, make_texture(GL_TEXTURE_2D, GL_RGB8, 2, 2)};
  }));
  glNamedBufferData(name, 32, nullptr, GL_DYNAMIC_DRAW);
  EXPECT_TRUE(fails_with(invalid, {"changed"}, [&] { return gl::Acquired{sharing(), {buffer}}; }));
}

KERNWERK_ON_EVERY_DEVICE(GlSharing);

}  // namespace
}  // namespace kernwerk::test
