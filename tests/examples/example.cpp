#include "examples/example.hpp"

#include <stb_image.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <sstream>

namespace kernwerk::test {

Table parse_table(const std::string& text) {
  std::istringstream lines{text};
  std::string line;
  std::getline(lines, line);
  Table table;
  while (std::getline(lines, line)) {
    Row& row = table.emplace_back();
    for (std::size_t start = 0; start < line.size();
         start = std::min(line.find(',', start), line.size()) + 1) {
      row.push_back(std::stod(line.substr(start)));
    }
  }
  return table;
}

const std::array<unsigned char, 3>& Png::at(double x, double y) const {
  return pixels.at(std::lround(y) * width + std::lround(x));
}

double Png::brightness(double x, double y) const {
  const auto [red, green, blue] = at(x, y);
  return (red + green + blue) / 765.0;
}

void Examples::SetUp() {
  try {
    find_device(GetParam());
  } catch (const Error&) {
    GTEST_SKIP() << "there is no device " << GetParam();
  }
}

Outcome Examples::attempt(const std::vector<std::string>& command) const {
  std::vector<std::string> words{"env", "--chdir", folder_.path()};
  words.insert(words.end(), command.begin(), command.end());
  return run_program(
      words, {"KERNWERK_DEVICE=" + GetParam(), "PATH=" + built_program("") + ':' + std::getenv("PATH")});
}

std::string Examples::run(const std::vector<std::string>& command) const {
  const Outcome outcome = attempt(command);
  if (outcome.status != 0) throw std::runtime_error{testing::PrintToString(command) + ": " + outcome.err};
  return outcome.out;
}

testing::AssertionResult Examples::refuses(const std::vector<std::string>& command,
                                           const std::string& message) const {
  const Outcome outcome = attempt(command);
  if (outcome.status == 1 && outcome.err.find(message) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << outcome.status << ": " << outcome.err;
}

Table Examples::table(const std::string& name) const {
  std::ostringstream text;
  text << std::ifstream{path(name)}.rdbuf();
  return parse_table(text.str());
}

Png Examples::png(const std::string& name) const {
  Png png;
  unsigned char* bytes = stbi_load(path(name).c_str(), &png.width, &png.height, nullptr, 3);
  if (!bytes) throw std::runtime_error{name + ": " + stbi_failure_reason()};
  png.pixels.resize(png.width * png.height);
  std::memcpy(png.pixels.data(), bytes, 3 * png.pixels.size());
  stbi_image_free(bytes);
  return png;
}

KERNWERK_ON_EVERY_DEVICE(Examples);

}  // namespace kernwerk::test
