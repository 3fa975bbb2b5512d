#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include "support/fail.hpp"
#include "workload.hpp"

namespace kernwerk::bench {
namespace {

cl::Device device_named(const std::string& name) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const cl::Device& device : devices) {
      if (device.getInfo<CL_DEVICE_NAME>().starts_with(name)) return device;
    }
  }
  fail(ErrorKind::not_found, "no OpenCL driver offers {}", name);
}

cl::NDRange range_of(const std::vector<std::size_t>& lengths) {
  if (lengths.empty()) return cl::NullRange;
  return lengths.size() == 1 ? cl::NDRange{lengths[0]} : cl::NDRange{lengths[0], lengths[1]};
}

Contender set_up(const cl::Context& context, const cl::Program& program, const Workload& workload) {
  const cl::CommandQueue queue{context};
  cl::Kernel kernel{program, workload.kernel.c_str()};
  std::vector<cl::Buffer> buffers;
  cl::Image2D image;
  cl_uint index = 0;
  for (auto argument : workload.arguments) {
    if (auto* words = std::get_if<Words>(&argument)) {
      kernel.setArg(index,
                    buffers.emplace_back(context, CL_MEM_COPY_HOST_PTR, 4 * words->size(), words->data()));
    } else if (auto* square = std::get_if<SquareImage>(&argument)) {
      image = cl::Image2D{context,
                          CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                          {CL_RGBA, CL_UNORM_INT8},
                          square->side,
                          square->side,
                          0,
                          square->pixels.data()};
      kernel.setArg(index, image);
    } else if (const auto* local = std::get_if<LocalBytes>(&argument)) {
      kernel.setArg(index, cl::Local(local->bytes));
    } else if (const int* number = std::get_if<int>(&argument)) {
      kernel.setArg(index, *number);
    } else {
      kernel.setArg(index, std::get<float>(argument));
    }
    ++index;
  }
  const auto start = [queue, kernel, image, global = range_of(workload.global),
                      group = range_of(workload.group)] {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, group);
  };
  const auto result = [queue, buffers] {
    Words words(buffers[0].getInfo<CL_MEM_SIZE>() / 4);
    queue.enqueueReadBuffer(buffers[0], CL_TRUE, 0, 4 * words.size(), words.data());
    return words;
  };
  return {{start, [queue] { queue.finish(); }}, result};
}

}  // namespace

std::function<Contender(const Workload&)> raw_opencl(const std::string& device_name,
                                                     std::string_view source) {
  const cl::Context context{device_named(device_name)};
  const cl::Program program{context, std::string{source}, true};
  return [context, program](const Workload& workload) { return set_up(context, program, workload); };
}

}  // namespace kernwerk::bench
