#include "lang/cuda_scan.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "lang/preprocess/macros.hpp"
#include "support/embedded.hpp"
#include "support/files.hpp"

namespace kernwerk::lang {
namespace {

namespace fs = std::filesystem;
using Tokens = std::vector<Token>;

/// The text is C++ and may be a header that is never included, so the lexer must find no fault with it. The
/// first line hides a mark of UTF-16, and the last ends a comment that a raw string seems to open.
Tokens tokens_of(std::string_view text, TextPool& pool) {
  Tokens tokens = tokenize(fmt::format("\n{}\n/**/", text), nullptr, pool);
  std::erase_if(tokens, [](const Token& token) { return token.kind == TokenKind::stray; });
  return tokens;
}

/// The file that the #include names whose operand starts at `first`. Empty if a macro chooses it.
std::string included_name(Tokens::const_iterator first, Tokens::const_iterator end) {
  if (first->kind == TokenKind::string) return std::string{first->text.substr(1, first->text.size() - 2)};
  if (!first->is("<")) return {};
  const auto ends_name = [](const Token& token) { return token.is(">") || token.starts_line; };
  return spell({first + 1, std::find_if(first + 1, end, ends_name)});
}

/// Reads the list that opens at `position`, and leaves that at its end.
std::vector<std::string> parameter_names(const Tokens& tokens, std::size_t& position) {
  static const std::set<std::string_view> not_names = {"const", "__restrict__", "char",     "short", "int",
                                                       "long",  "float",        "unsigned", "double"};
  std::vector<std::string> names(1);
  bool first = true;
  bool in_default = false;
  for (int depth = 0; position < tokens.size(); ++position) {
    const std::string_view token = tokens[position].text;
    if (token == "(" || token == "<" || token == "[") {
      ++depth;
    } else if (token == ")" || token == ">" || token == ">>" || token == "]") {
      depth -= static_cast<int>(token.size());
      if (depth <= 0) break;
    } else if (depth == 1 && token == ",") {
      names.emplace_back();
      first = true;
      in_default = false;
    } else if (depth == 1 && !in_default && token != "const") {
      in_default = token == "=";
      if (token == "*") names.back().clear();
      const bool is_word = tokens[position].kind == TokenKind::identifier;
      if (!first && is_word && !not_names.contains(token)) names.back() = token;
      first = false;
    }
  }
  return names;
}

/// Our stand-ins for the host's headers, which NVRTC lacks, and the library's own files.
std::optional<std::string_view> embedded_header(const std::string& name) {
  constexpr std::string_view standard =
      "assert.h cassert cfloat climits cmath cstddef cstdint cstdio cstdlib cstring float.h initializer_list "
      "limits.h math.h new stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h "
      "cuda.h cuda_runtime.h cuda_runtime_api.h device_functions.h device_launch_parameters.h "
      "math_functions.h vector_functions.h vector_types.h";
  const std::string path = is_one_of(name, standard)       ? "backend/cuda/standard_headers.cuh"
                           : name.starts_with("kernwerk/") ? "include/" + name.substr(name.find('/') + 1)
                                                           : name;
  const auto found = embedded_files().find(path);
  return found == embedded_files().end() ? std::nullopt : std::optional{found->second};
}

class IncludeScanner {
 public:
  explicit IncludeScanner(const Source& source) : source_{source} {}

  Includes run() {
    pending_.emplace_back(fs::path{source_.file_name}.parent_path(), source_.text);
    while (!pending_.empty()) {
      const auto [folder, text] = std::move(pending_.back());
      pending_.pop_back();
      scan(folder, text);
    }
    return std::move(includes_);
  }

 private:
  void scan(const fs::path& folder, std::string_view text) {
    TextPool pool;
    const Tokens tokens = tokens_of(text, pool);
    for (auto token = tokens.begin(); tokens.end() - token > 2; ++token) {
      if (token->is("__has_include") || token->is("include_next")) includes_.complete = false;
      if (!token->is("#") || !token[1].is("include")) continue;
      if (const std::string name = included_name(token + 2, tokens.end()); !name.empty()) {
        add(folder, name);
      } else {
        includes_.complete = false;
      }
    }
  }

  // Every candidate counts, so that the order of NVRTC's search need not be known.
  void add(const fs::path& folder, const std::string& name) {
    if (const auto header = source_.headers.find(name); header != source_.headers.end()) {
      if (!seen_.insert('"' + header->first).second) return;
      includes_.files.emplace_back(*header);
      pending_.emplace_back(fs::path{source_.file_name}.parent_path(), header->second);
      return;
    }
    std::vector<fs::path> folders = source_.include_paths;
    folders.push_back(folder);
    folders.push_back(fs::path{source_.file_name}.parent_path());
    includes_.has_cuda_std |=
        is_one_of(name.substr(0, name.find_first_of("/.")), "cub cooperative_groups cuda_pipeline thrust") ||
        name.starts_with("cuda/");
    bool found = false;
    for (const fs::path& candidate : folders) {
      std::error_code missing;
      const fs::path path = fs::canonical(candidate / name, missing);
      if (missing || !fs::is_regular_file(path, missing)) continue;
      found = true;
      if (!seen_.insert(path).second) continue;
      includes_.files.emplace_back(path, read_file(path));
      pending_.emplace_back((candidate / name).parent_path(), includes_.files.back().second);
    }
    if (const auto text = embedded_header(name); !found && text && seen_.insert(name).second) {
      includes_.embedded.emplace_back(name, *text);
      pending_.emplace_back(folder, *text);
    }
  }

  const Source& source_;
  Includes includes_;
  std::set<std::string> seen_;
  std::vector<std::pair<fs::path, std::string>> pending_;
};

}  // namespace

std::vector<KernelDeclaration> scan_kernels(std::string_view text) {
  TextPool pool;
  const Tokens tokens = tokens_of(text, pool);
  std::vector<KernelDeclaration> kernels;
  bool is_template = false;
  bool is_kernel = false;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const std::string_view token = tokens[i].text;
    if (token == ";" || token == "{" || token == "}") is_template = is_kernel = false;
    is_template |= token == "template";
    is_kernel |= token == "__global__";
    if (!is_kernel || tokens[i].kind != TokenKind::identifier || !tokens[i + 1].is("(")) continue;
    std::vector<std::string> names = parameter_names(tokens, ++i);
    if (token.starts_with("__")) continue;  // An attribute, such as __launch_bounds__.
    kernels.push_back({std::string{token}, is_template, std::move(names)});
    is_kernel = false;
  }
  return kernels;
}

Includes scan_includes(const Source& source) { return IncludeScanner{source}.run(); }

}  // namespace kernwerk::lang
