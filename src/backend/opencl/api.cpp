#include "backend/opencl/api.hpp"

#include "support/fork.hpp"

namespace kernwerk::backend::opencl {

std::string library_name() {
  Dl_info found{};
  const void* present = dlsym(RTLD_DEFAULT, "clGetPlatformIDs");
  return present && dladdr(present, &found) ? found.dli_fname : "libOpenCL.so.1";
}

const Api& api() {
  refuse_forked_child();
  static const Api* const loaded = new Api;  // Static objects may need it after main.
  return *loaded;
}

void throw_error(cl_int code, std::string_view action) {
  const auto report = [&](ErrorKind kind, std::string_view cause) {
    fail(kind, "OpenCL cannot {}: {} (error {})", action, cause, code);
  };
  switch (code) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      report(ErrorKind::out_of_memory, "the device is out of memory");
      break;
    case CL_OUT_OF_HOST_MEMORY:
      report(ErrorKind::out_of_memory, "the host is out of memory");
      break;
    case CL_OUT_OF_RESOURCES:
      report(ErrorKind::fault, "the device is out of resources, or earlier work failed");
      break;
    case CL_IMAGE_FORMAT_NOT_SUPPORTED:
    case CL_INVALID_IMAGE_SIZE:
      report(ErrorKind::unsupported, "the device has no image of that format and size");
      break;
    case CL_INVALID_ARG_SIZE:
      report(ErrorKind::invalid_argument, "an argument has the wrong size");
      break;
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
    case CL_INVALID_GLOBAL_WORK_SIZE:
      report(ErrorKind::invalid_argument, "the driver refuses the range or its group");
      break;
    default:
      break;
  }
  fail(ErrorKind::driver, "OpenCL cannot {} (error {})", action, code);
}

void check_completion(cl_int code) {
  if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
    throw_error(code, "run a command");
  if (code < 0) fail(ErrorKind::fault, "queued work failed (OpenCL error {})", code);
}

}  // namespace kernwerk::backend::opencl
