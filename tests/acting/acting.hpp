#pragma once

#include <cstdlib>

#include "support/devices.hpp"

namespace kernwerk::test {

/// Set before any device is found. The environment may name another role.
inline const std::string acted_role = [] {
  setenv("KERNWERK_ACT_AS", "least", 0);
  return std::string{std::getenv("KERNWERK_ACT_AS")};
}();

class Acting : public DeviceTest {
 protected:
  template <class T>
  Buffer<T> upload(const std::vector<T>& values) const {
    return {context(), values};
  }
};

}  // namespace kernwerk::test
