#include "common/arguments.hpp"

#include <charconv>
#include <stdexcept>

namespace example {

Arguments::Arguments(int argc, char** argv, std::size_t least, std::size_t most, const std::string& usage)
    : words_{argv + 1, argv + argc}, usage_{"usage: " + usage} {
  if (words_.size() < least || words_.size() > most || text(0) == "--help" || text(0) == "-h") {
    throw std::invalid_argument{usage_};
  }
}

std::string Arguments::text(std::size_t index, const std::string& fallback) const {
  return has(index) ? words_[index] : fallback;
}

int Arguments::integer(std::size_t index, int low, int high, int fallback) const {
  if (!has(index)) return fallback;
  const std::string& word = words_[index];
  int value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc{} || end != word.data() + word.size() || value < low || value > high) {
    throw std::invalid_argument{"'" + word + "' is not a whole number from " + std::to_string(low) + " to " +
                                std::to_string(high) + '\n' + usage_};
  }
  return value;
}

}  // namespace example
