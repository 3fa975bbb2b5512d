#include "lang/cuda_scan.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "lang/basics.hpp"
#include "support/embedded.hpp"
#include "support/files.hpp"

namespace kernwerk::lang {
namespace {

namespace fs = std::filesystem;
using Tokens = std::vector<std::string_view>;

bool in_word(char c) { return c == '_' || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z'); }

/// Words, quoted strings and single characters, without comments.
Tokens tokenize(std::string_view text) {
  Tokens tokens;
  while (!text.empty()) {
    std::size_t length = 1;
    const bool comment = text.starts_with("//") || text.starts_with("/*");
    if (comment) {
      length = text[1] == '/' ? text.find('\n') : std::min(text.find("*/", 2), text.size()) + 2;
    } else if (text[0] == '"' || text[0] == '\'') {
      while (length < text.size() && text[length] != text[0] && text[length] != '\n') {
        length += text[length] == '\\' ? 2U : 1U;
      }
      ++length;
    } else if (in_word(text[0])) {
      while (length < text.size() && in_word(text[length])) ++length;
    }
    length = std::min(length, text.size());
    if (!comment && text[0] > ' ' && text[0] != '\\') tokens.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return tokens;
}

/// Reads the list that opens at `position`, and leaves that at its end.
std::vector<std::string> parameter_names(const Tokens& tokens, std::size_t& position) {
  static const std::set<std::string_view> not_names = {"const", "__restrict__", "char",     "short", "int",
                                                       "long",  "float",        "unsigned", "double"};
  std::vector<std::string> names(1);
  bool first = true;
  bool in_default = false;
  for (int depth = 0; position < tokens.size(); ++position) {
    const std::string_view token = tokens[position];
    if (token == "(" || token == "<" || token == "[") {
      ++depth;
    } else if (token == ")" || token == ">" || token == "]") {
      if (--depth == 0) break;
    } else if (depth == 1 && token == ",") {
      names.emplace_back();
      first = true;
      in_default = false;
    } else if (depth == 1 && !in_default && token != "const") {
      in_default = token == "=";
      if (token == "*") names.back().clear();
      if (!first && in_word(token[0]) && !not_names.contains(token)) names.back() = token;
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
    const Tokens tokens = tokenize(text);
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
      if (tokens[i] == "__has_include" || tokens[i] == "include_next") includes_.complete = false;
      if (tokens[i] != "#" || tokens[i + 1] != "include") continue;
      const std::string_view rest = text.substr(static_cast<std::size_t>(tokens[i + 2].data() - text.data()));
      if (rest[0] == '"' || rest[0] == '<') {
        add(folder, std::string{rest.substr(1, rest.find_first_of("\">\n", 1) - 1)});
      } else {
        includes_.complete = false;
      }
    }
  }

  // Every candidate counts, so that the order of NVRTC's search need not be known.
  void add(const fs::path& folder, const std::string& name) {
    if (const auto* header = source_.find_header(folder, name)) {
      if (!seen_.insert('"' + header->first).second) return;
      includes_.files.emplace_back(*header);
      pending_.emplace_back(fs::path{header->first}.parent_path(), header->second);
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
  const Tokens tokens = tokenize(text);
  std::vector<KernelDeclaration> kernels;
  bool is_template = false;
  bool is_kernel = false;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const std::string_view token = tokens[i];
    if (token == ";" || token == "{" || token == "}") is_template = is_kernel = false;
    is_template |= token == "template";
    is_kernel |= token == "__global__";
    if (!is_kernel || !in_word(token[0]) || tokens[i + 1] != "(") continue;
    std::vector<std::string> names = parameter_names(tokens, ++i);
    if (token.starts_with("__")) continue;  // An attribute, such as __launch_bounds__.
    kernels.push_back({std::string{token}, is_template, std::move(names)});
    is_kernel = false;
  }
  return kernels;
}

Includes scan_includes(const Source& source) { return IncludeScanner{source}.run(); }

}  // namespace kernwerk::lang
