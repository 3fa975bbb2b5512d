#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace example {

/// The words after a program's name, counted from 0. What does not fit throws, with the usage.
class Arguments {
 public:
  Arguments(int argc, char** argv, std::size_t least, std::size_t most, const std::string& usage);

  bool has(std::size_t index) const { return index < words_.size(); }
  std::string text(std::size_t index, const std::string& fallback = {}) const;
  int integer(std::size_t index, int low, int high, int fallback = 0) const;

 private:
  std::vector<std::string> words_;
  std::string usage_;
};

}  // namespace example
