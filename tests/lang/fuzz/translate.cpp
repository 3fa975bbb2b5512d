// Any text must give a translation or an Error, without a crash, a leak or a long wait.

#include "lang/translate.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace lang = kernwerk::lang;
  const lang::Source source{{data, data + size}, "fuzz.cl"};
  if (source.text.find("include") != std::string::npos) return 0;  // It would read whatever file it names.
  const bool check_bounds = size % 2 == 1;
  try {
    lang::to_cuda(source, check_bounds);
    lang::to_opencl(source, {.extensions = {"cl_khr_fp64"}}, check_bounds);
  } catch (const kernwerk::Error&) {
    return 0;
  }
  return 0;
}
