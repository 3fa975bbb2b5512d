#pragma once

#include <dlfcn.h>

#include <string>
#include <vector>

#include "support/fail.hpp"

namespace kernwerk {

/// A library opened at run time. It is never closed: drivers do not survive that.
class SharedLibrary {
 public:
  /// Opens the first of `names` that exists, or throws with the first one's cause and `advice`.
  SharedLibrary(const std::vector<std::string>& names, std::string_view advice) {
    std::string cause;
    for (const std::string& name : names) {
      handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
      name_ = name;
      if (handle_) return;
      if (cause.empty()) cause = dlerror();
    }
    fail(ErrorKind::unsupported, "{}. {}", cause, advice);
  }

  template <class Function>
  Function* optional(const char* symbol) const {
    return reinterpret_cast<Function*>(dlsym(handle_, symbol));
  }

  template <class Function>
  Function* required(const char* symbol) const {
    if (Function* function = optional<Function>(symbol)) return function;
    fail(ErrorKind::unsupported, "{} is too old: it has no {}", name_, symbol);
  }

 private:
  void* handle_ = nullptr;
  std::string name_;
};

}  // namespace kernwerk
