// Seeded random loop nests. KERNWERK_TEST_NESTS=COUNT tries more of them, and every case on every device.

#include <fmt/core.h>

#include "loops/versus_c.hpp"
#include "support/files.hpp"

namespace kernwerk::loop_tests {
namespace {

class NestWriter {
 public:
  explicit NestWriter(unsigned seed) : random_{seed}, has_fixed_rows_{seed % 2 == 0} {}

  /// MARK stands before each outermost loop.
  std::string function(const std::string& name) {
    std::string text = fmt::format("long {}(int n, int m, unsigned* a, unsigned* b, float* x) {{\n", name);
    text += has_fixed_rows_ ? "enum { w = 80 };\n" : "const int w = 3 * (n + m) + 16;\n";
    text += "const int o = n + m + 6;\n";
    text += "unsigned (*A)[w] = (unsigned (*)[w])a, s = 1, top = 0;\n";
    for (unsigned i = 0, count = 1 + below(4) / 3; i < count; ++i) text += "MARK\n" + loop();
    return text + "return s + 3L * top;\n}\n";
  }

 private:
  unsigned below(std::size_t count) { return static_cast<unsigned>(random_() % count); }
  std::string one_of(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

  /// Most accesses of a nest take its iterators in one way, as real programs do.
  std::string subscript(std::size_t axis) {
    const std::string& usual = iterators_[axis == 0 ? 0 : iterators_.size() - 1];
    const std::string other = one_of(iterators_);
    const std::string term = below(5) > 0 ? usual
                                          : one_of({other, "0", "n - " + other, usual + " - " + other,
                                                    usual + " + " + other, other + " / 2", other + " % 3"});
    return "o + " + term + (below(3) > 0 ? "" : one_of({" - 1", " + 1", " - 2", " + 4"}));
  }

  std::string element() {
    const std::string row = subscript(0);
    const std::string column = subscript(1);
    return fmt::format(fmt::runtime(below(2) > 0 ? "A[{}][{}]" : "b[({}) * w + {}]"), row, column);
  }

  std::string value() {
    std::string text = below(5) > 0 ? element() : one_of(iterators_);
    if (!own_.empty() && below(2) > 0) text += " + " + one_of(own_);
    return text;
  }

  std::string statement() {
    const unsigned kind = below(12);
    const std::string target = element();
    const std::string operand = value();
    if (kind == 0) return "s " + one_of({"+=", "^=", "-="}) + ' ' + operand + ";\n";
    if (kind == 1) return fmt::format("if ({0} > top) top = {0};\n", target);
    if (kind == 2)
      return fmt::format("{} = {};\n", "unsigned " + own_.emplace_back(fmt::format("t{}", ++variables_)),
                         operand);
    if (kind <= 4 && !own_.empty()) return fmt::format("{} += {};\n", one_of(own_), target);
    const std::string guard = kind == 5   ? fmt::format("if ({} & 4) ", element())
                              : kind == 6 ? fmt::format("if ({} > 1) ", one_of(iterators_))
                                          : "";
    return fmt::format("{}{} {} {};\n", guard, target, one_of({"= 3 +", "+=", "= 5 *"}), operand);
  }

  std::string loop() {
    const char i = static_cast<char>('i' + iterators_.size());
    std::vector<std::string> starts{"0", "0", "1"}, ends{"n", "m", "n - 1", "m", "3"};
    if (!iterators_.empty()) {
      starts.push_back(iterators_.back());
      ends.push_back(iterators_.back());
    }
    const std::string start = one_of(starts), end = one_of(ends);
    const unsigned step = 1 + below(5) / 4;
    std::string text =
        fmt::format(fmt::runtime(below(5) > 0 ? "for (int {0} = {1}; {0} < {2}; {0} += {3}) {{\n"
                                              : "for (int {0} = {2}; {0} > {1}; {0} -= {3}) {{\n"),
                    i, start, end, step);
    iterators_.emplace_back(1, i);
    const std::size_t outer_own = own_.size();
    for (unsigned k = 0, count = 1 + below(5) / 2; k < count; ++k)
      text += below(5) >= 1 + iterators_.size() * 3 / 2 ? loop() : statement();
    if (own_.size() > outer_own) text += element() + " = " + own_.back() + ";\n";
    own_.resize(outer_own);
    iterators_.pop_back();
    return text + "}\n";
  }

  std::mt19937 random_;
  bool has_fixed_rows_;
  std::vector<std::string> iterators_;
  std::vector<std::string> own_;
  int variables_ = 0;
};

class RandomNests : public test::DeviceTest {};
KERNWERK_ON_EVERY_DEVICE(RandomNests);

TEST_P(RandomNests, GiveWhatTheHostsCompilerGives) {
  const std::string asked = environment("KERNWERK_TEST_NESTS");
  const int count = !asked.empty()               ? std::stoi(asked)
                    : is_slow_to_build(device()) ? 1
                    : is_oclgrind(device())      ? 8
                                                 : 30;
  std::vector<std::string> nests;
  std::string all = "#define MARK\n";
  for (int i = 0; i < count; ++i)
    all += nests.emplace_back(NestWriter{static_cast<unsigned>(i + 1)}.function(fmt::format("nest{}", i)));
  const HostLibrary host{all};
  int accepted = 0;
  for (int i = 0; i < count && !HasFailure(); ++i) {
    const std::string& nest = nests[static_cast<std::size_t>(i)];
    const auto read = [&] {
      try {
        Loop loop = Loop::from_source(nest, {.defines = {{"MARK", ""}}});
        ++accepted;
        return loop;
      } catch (const Error& error) {
        EXPECT_NE(std::string{error.what()}.find("may"), std::string::npos) << error.what();
        return Loop::from_source(nest, {.defines = {{"MARK", "_Pragma(\"kernwerk serial\")"}}});
      }
    };
    SCOPED_TRACE(nest);
    const Loop loop = read();
    SCOPED_TRACE(loop.explain());
    expect_as_host(queue(), loop, host.function(fmt::format("nest{}", i)), {{0, 1}, {1, 2}, {7, 5}, {6, 11}});
  }
  EXPECT_GE(accepted, count / 3);
}

}  // namespace
}  // namespace kernwerk::loop_tests
