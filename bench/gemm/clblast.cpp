#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>

#include <memory>

#include "peers.hpp"
#include "support/fail.hpp"

namespace kernwerk::gemm_parts {
namespace {

void check(cl_int status) {
  if (status != CL_SUCCESS) fail(ErrorKind::driver, "CLBlast or OpenCL failed with status {}", status);
}

cl_device_id find_by_name(const std::string& name) {
  std::array<cl_platform_id, 16> platforms{};
  check(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr));
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, 16> devices{};
    if (platform) clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
    for (cl_device_id device : devices) {
      std::array<char, 256> text{};
      if (device) check(clGetDeviceInfo(device, CL_DEVICE_NAME, text.size() - 1, text.data(), nullptr));
      if (device && name == text.data()) return device;
    }
  }
  fail(ErrorKind::not_found, "CLBlast finds no device named {}", name);
}

struct Session {
  explicit Session(cl_device_id device) {
    cl_int status = CL_SUCCESS;
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    check(status);
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
  }

  std::shared_ptr<_cl_mem> upload(const std::vector<std::byte>& bytes) const {
    cl_int status = CL_SUCCESS;
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes.size(),
                                   const_cast<std::byte*>(bytes.data()), &status);
    check(status);
    return {memory, clReleaseMemObject};
  }

  cl_context context;
  cl_command_queue queue;
};

::clblast::Transpose operation(Layout layout) {
  return layout == Layout::row_major ? ::clblast::Transpose::kNo : ::clblast::Transpose::kYes;
}

}  // namespace

Contender clblast(const Device& device, const Operands& operands) {
  static Session session{find_by_name(device.name())};
  const Shape s = operands.shape;
  const auto c = session.upload(std::vector<std::byte>(s.c_bytes()));
  // Given its workspace, CLBlast does not allocate in every call.
  std::size_t workspace_bytes = 0;
  check(static_cast<cl_int>(::clblast::GemmTempBufferSize<float>(
      ::clblast::Layout::kRowMajor, operation(s.a_layout), operation(s.b_layout), s.m, s.n, s.k, 0,
      a_stride(s), 0, b_stride(s), 0, s.n, &session.queue, workspace_bytes)));
  const auto workspace = session.upload(std::vector<std::byte>(workspace_bytes + 1));
  const auto start = [s, a = session.upload(operands.a), b = session.upload(operands.b), c, workspace] {
    check(static_cast<cl_int>(::clblast::Gemm(::clblast::Layout::kRowMajor, operation(s.a_layout),
                                              operation(s.b_layout), s.m, s.n, s.k, 1.f, a.get(), 0,
                                              a_stride(s), b.get(), 0, b_stride(s), 0.f, c.get(), 0, s.n,
                                              &session.queue, nullptr, workspace.get())));
  };
  return {"CLBlast", {start, [] { check(clFinish(session.queue)); }}, [s, c] {
            std::vector<std::byte> bytes(s.c_bytes());
            check(clEnqueueReadBuffer(session.queue, c.get(), CL_TRUE, 0, bytes.size(), bytes.data(), 0,
                                      nullptr, nullptr));
            return bytes;
          }};
}

}  // namespace kernwerk::gemm_parts
