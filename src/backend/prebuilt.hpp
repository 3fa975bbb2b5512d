#pragma once

// What compilers make of a program for one kind of device. A module opens from it without source or compiler.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lang/translate.hpp"
#include "support/fail.hpp"

namespace kernwerk::backend {

/// A kernel or a variable of CUDA C++.
struct Entity {
  std::string symbol;
  std::vector<lang::Parameter> parameters;  ///< A kernel's; for a variable, one that has its element type.
};

/// The outcome of one run of the compilers.
struct Compiled {
  std::string code;                                      ///< A cubin, PTX, or an OpenCL driver's binary.
  std::shared_ptr<const lang::Translation> translation;  ///< If the front end wrote the kernels.
  std::vector<lang::KernelSignature> driver_kernels;     ///< If the OpenCL driver read the source instead.
  std::map<std::string, Entity> entities;                ///< If NVRTC read it.
  std::string manifest;                                  ///< If Clang did: see lang/from_cuda/manifest.hpp.
};

inline std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

struct Prebuilt {
  Compiled whole;
  /// What takes a run of its own, such as an instance of a template, by its name without spaces.
  std::map<std::string, Compiled> parts;
  std::string origin;  ///< For messages: "add.cu in the bundle app.kwb".

  const Compiled& part(const std::string& name) const {
    if (const auto found = parts.find(without_spaces(name)); found != parts.end()) return found->second;
    fail(ErrorKind::not_found, "{} lacks '{}': record a run that uses it, or bundle it with --kernel", origin,
         name);
  }
};

}  // namespace kernwerk::backend
