#include "lang/preprocess/preprocessor.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include "support/files.hpp"

namespace kernwerk::lang {
namespace {

/// The tokens with one space between each two.
std::string expanded(const Source& source) {
  TextPool pool;
  std::string text;
  for (const Token& token : preprocess("", source, pool)) {
    if (token.kind != TokenKind::end) text.append(text.empty() ? "" : " ").append(token.text);
  }
  return text;
}

TEST(Preprocessor, ExpandsAsC99Does) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"#define a a + b\n#define b a\na b", "a + a a + b"},
      {"#define f(x) x * g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g"},
      {"#define id(x) x\n#define open id(open\nopen)", "open"},
      {"#define f(x) [x]\nf f\n(1) f(f(2)) f((,))", "f [ 1 ] [ [ 2 ] ] [ ( , ) ]"},
      {"#define s(x) #x\n#define t(x) s(x)\n#define n 4\ns(n) t(n) s( a  +\"\\n\" )",
       R"("n" "4" "a +\"\\n\"")"},
      {"#define j(a, b, c) a##b##c\nj(1,,3) j(,,) j(,x,) j(<,<,=)", "13 x <<="},
      {"#define n 4\n#define j(a, b) a##b\n#define k(a, b) j(a, b)\nj(float, n) k(float, n)",
       "floatn float4"},
      {"#define v(f, ...) f(0, ##__VA_ARGS__) #__VA_ARGS__\nv(g) v(g, 1, 2)",
       R"(g ( 0 ) "" g ( 0 , 1 , 2 ) "1, 2")"},
      {"#define f (x)\n#define g() 1\nf g() g", "( x ) 1 g"},
      {"#define f(x) x\nf(1\n#ifdef no\n2\n#else\n3\n#endif\n)", "1 3"},
      {"#if -1 < 0u || 0 && 1 / 0\nno\n#elif defined(x) + !defined y == 'b' - 'a'\nyes\n#else\nno\n#endif",
       "yes"},
      {"#if 0\ndon't @ \"\n#if 1 +\n#bad\n#endif\n#endif\nx", "x"},
      {"#if 0xffffffff > -1 && 1 << 40 && (2 ? 0 : 1) == 0\nyes\n#endif", "yes"},
      {"a\\\nb __LINE__ /*\n*/ __LINE__\n#line 70 \"x.cl\"\n__LINE__ __FILE__", "ab 2 3 70 \"x.cl\""},
      {"#define n 3\n_Pragma(\"unroll n\") 1e+5+0x1p-2f a<:1:> // \\\nhidden",
       "unroll 3 1e+5 + 0x1p-2f a [ 1 ]"},
      {"\xEF\xBB\xBF#define a \\ \r\n 1 // \xC3\xA9\r\na\r__LINE__", "1 4"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(expanded({text, "a.cl"}), expected) << text;
}

TEST(Preprocessor, DefinesStayOneMacroEach) {
  EXPECT_EQ(expanded({"N twice(2) M", "a.cl", {{"N", "1\n#define M 2"}, {"twice(x)", "x x"}}}),
            "1 # define M 2 2 2 M");
}

TEST(Preprocessor, LooksBesideTheFileThenInTheIncludePaths) {
  const auto folder = std::filesystem::temp_directory_path() / fmt::format("kernwerk-\xC3\xBC-{}", getpid());
  std::filesystem::create_directories(folder / "inner");
  replace_file(folder / "a.h", "#pragma once\nbeside\n#include \"inner/b.h\"");
  replace_file(folder / "inner/a.h", "#ifndef A\n#define A\ninner\n#endif");
  replace_file(folder / "inner/b.h", "#include \"a.h\"\n#include \"a.h\"");
  replace_file(folder / "inner/c.h", "path");
  replace_file(folder / "self.h", "#include \"self.h\"");
  Source source{"#include \"a.h\"\n#include \"./a.h\"\n#define C <c.h>\n#include C",
                folder / "main.cl",
                {},
                {folder / "inner"}};
  EXPECT_EQ(expanded(source), "beside inner path");
  for (const std::string name : {"self.h", "inner", "missing.h"}) {
    source.text = "#include \"" + name + '"';
    EXPECT_THROW(expanded(source), Error) << name;
  }
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace kernwerk::lang
