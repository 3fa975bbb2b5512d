#pragma once

// The examples are tested from outside: by what they print and the files that they write.

#include <gmock/gmock.h>

#include <array>
#include <string>
#include <vector>

#include "support/devices.hpp"

namespace kernwerk::test {

using Row = std::vector<double>;
using Table = std::vector<Row>;

/// The numbers below a CSV text's header.
Table parse_table(const std::string& text);

struct Png {
  int width = 0, height = 0;
  std::vector<std::array<unsigned char, 3>> pixels;

  const std::array<unsigned char, 3>& at(double x, double y) const;
  double brightness(double x, double y) const;
};

/// Unlike a DeviceTest, it opens no context of its own.
class Examples : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  /// Runs a command in a folder of the test's own, on the test's device, with this build's programs on the
  /// path. NAME=VALUE words may come first.
  Outcome attempt(const std::vector<std::string>& command) const;

  /// Its output. Throws if it fails.
  std::string run(const std::vector<std::string>& command) const;

  testing::AssertionResult refuses(const std::vector<std::string>& command, const std::string& message) const;

  template <class T>
  void write(const std::string& name, const std::vector<T>& values) const {
    folder_.write(name, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }

  std::filesystem::path path(const std::string& name) const { return folder_.path() / name; }
  Table table(const std::string& name) const;
  Png png(const std::string& name) const;

 private:
  ScratchFolder folder_;
};

}  // namespace kernwerk::test
