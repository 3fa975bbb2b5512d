#pragma once

// For tests that use the kernwerk command as a user would.

#include <gmock/gmock.h>

#include <algorithm>

#include "support/devices.hpp"
#include "support/files.hpp"

namespace kernwerk::test {

using testing::HasSubstr;
using Words = std::vector<std::string>;

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline std::string npy(const std::string& type, const std::string& shape, const std::string& values,
                       const std::string& fortran_order = "False") {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + fortran_order + ", 'shape': " + shape + ", }\n";
  return std::string{"\x93NUMPY\1\0", 8} + static_cast<char>(header.size()) + '\0' + header + values;
}

template <class T>
std::vector<T> npy_values(const std::string& path, const std::string& type, const std::string& shape) {
  const std::string file = read_file(path);
  const std::size_t start = file.find('\n') + 1;
  EXPECT_EQ(start % 64, 0);
  EXPECT_THAT(file.substr(0, start), HasSubstr("'" + type + "', 'fortran_order': False, 'shape': " + shape));
  std::vector<T> values((file.size() - start) / sizeof(T));
  std::copy(&file[start], &file[file.size()], reinterpret_cast<char*>(values.data()));
  return values;
}

inline Outcome command(Words words, const Words& environment = {}) {
  words.insert(words.begin(), built_program("kernwerk"));
  return run_program(words, environment);
}

inline testing::AssertionResult succeeded(const Outcome& outcome) {
  return testing::AssertionResult{outcome.status == 0} << "status " << outcome.status << ": " << outcome.err;
}

inline testing::AssertionResult refused(const Outcome& outcome, const Words& parts) {
  const bool named =
      std::ranges::all_of(parts, [&](auto& part) { return outcome.err.find(part) != part.npos; });
  return testing::AssertionResult{named && (outcome.status == 1 || outcome.status == 2)}
         << "status " << outcome.status << ": " << outcome.err;
}

/// Works in a folder of its own, with the file names that a user would type.
class InScratchFolder {
 protected:
  explicit InScratchFolder(std::string_view kernels) {
    std::filesystem::current_path(scratch_.path());
    write("k.cl", kernels);
    write("a.npy", npy("<f4", "(2, 3)", bytes_of<float>({1, 2, 3, 4, 5, 6})));
  }
  ~InScratchFolder() { std::filesystem::current_path(previous_); }

  void write(const std::string& name, std::string_view bytes) const { scratch_.write(name, bytes); }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  ScratchFolder scratch_;
};

}  // namespace kernwerk::test
