// Preloaded, it stands between kernwerk and the real OpenCL driver, which it shows as a version that kernwerk
// has never met. STAND_IN_FAULT says what goes wrong with the short test, and STAND_IN_LOG names a file that
// gets a character each time that the test is built.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

std::string setting(const char* name) { return std::getenv(name) ? std::getenv(name) : ""; }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

// kernwerk takes all of OpenCL from the library that has this function.
cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  return REAL(clGetPlatformIDs)(room, platforms, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* bytes) {
  if (what != CL_DRIVER_VERSION) return REAL(clGetDeviceInfo)(device, what, room, value, bytes);
  char real[256]{};
  REAL(clGetDeviceInfo)(device, what, sizeof real - 1, real, nullptr);
  const std::string version = real + ("-stand-in" + setting("STAND_IN_VERSION"));
  if (bytes) *bytes = version.size() + 1;
  if (value && room <= version.size()) return CL_INVALID_VALUE;
  if (value) std::memcpy(value, version.c_str(), version.size() + 1);
  return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* code) {
  std::string text = lengths ? std::string{texts[0], lengths[0]} : texts[0];
  const std::size_t sum = text.find("a.value += b.value");
  if (sum == std::string::npos) return REAL(clCreateProgramWithSource)(context, count, texts, lengths, code);

  std::ofstream{setting("STAND_IN_LOG"), std::ios::app} << '.';
  const std::string fault = setting("STAND_IN_FAULT");
  if (fault == "crash") _exit(99);
  if (fault == "wrong") text[text.find('+', sum)] = '-';
  if (fault == "build") text += "\n#error no linker\n";
  const char* changed = text.c_str();
  return REAL(clCreateProgramWithSource)(context, 1, &changed, nullptr, code);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
