#pragma once

#include <kernwerk/kernwerk.hpp>

#include "lang/translate.hpp"

namespace kernwerk::conformance {

/// OpenCL C, translated and launched as the CUDA back end does it, but as a program in CUDA C++. On an OpenCL
/// device that goes back through Clang, so the translator to CUDA is run without a GPU.
class RoundTripProgram {
 public:
  RoundTripProgram(const Context& context, const lang::Source& source);

  std::vector<lang::Parameter> parameters(const std::string& kernel) const;
  Event launch(const Queue& queue, const std::string& name, const Range& range,
               std::vector<detail::Argument> arguments) const;

 private:
  std::size_t index_of(const std::string& kernel) const;

  lang::Translation translation_;
  Program program_;
};

}  // namespace kernwerk::conformance
