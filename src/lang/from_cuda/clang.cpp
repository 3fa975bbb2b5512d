#include "lang/from_cuda/clang.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "lang/from_cuda/llvm/debug_info.hpp"
#include "lang/leniency.hpp"
#include "lang/preprocess/lexer.hpp"
#include "support/embedded.hpp"
#include "support/files.hpp"
#include "support/kernel_cache.hpp"

namespace kernwerk::lang::from_cuda {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<std::pair<std::string, std::string>>;

constexpr std::string_view standing_options =
    // No file of NVIDIA's or of the host's is read.
    "-x cuda --cuda-device-only -nocudainc -nocudalib --cuda-path=/nonexistent -nostdinc "
    "--cuda-gpu-arch=sm_70 -Xclang -target-feature -Xclang +ptx60 -S -emit-llvm -fdiscard-value-names "
    "-std=c++20 -fno-builtin -fno-exceptions -fno-rtti -fsigned-char -fno-strict-aliasing "
    "-ffp-contract=on "
    "-Wno-everything -fno-crash-diagnostics -ferror-limit=5 "
    // NVRTC has none of these extensions.
    "-Werror=gnu-statement-expression -Werror=gnu-case-range -Werror=gnu-conditional-omitted-operand "
    "-Werror=c99-designator -Werror=reorder-init-list -Werror=c11-extensions -Werror=non-pod-varargs "
    // The driver optimises again, and knows better what to unroll and vectorise.
    "-O1 -mllvm -inline-threshold=100000 -mllvm -replexitval=never "
    // Merging like instructions of two branches would lose their lines.
    "-mllvm -simplifycfg-sink-common=false -mllvm -simplifycfg-hoist-common=false "
    "-Xclang -debug-info-kind=standalone -Xclang -dwarf-version=4 -fdebug-compilation-dir=.";

/// Reading all of CUDA's built-in functions would be most of Clang's work. So these headers are included only
/// if the source has one of their marks, or else if it does not compile without them.
constexpr std::pair<std::string_view, std::string_view> optional_headers[] = {
    {"kernwerk_atomics.h", "atomic"},
    {"kernwerk_packed.h", "__v __dp"},
    {"kernwerk_rounding.h", "_rn( _rz( _ru( _rd("},
    {"kernwerk_special.h",
     "erfinv erfcinv erfcx normcdf bessel j0( j1( jn( y0( y1( yn( j0f j1f jnf y0f y1f ynf"},
    {"kernwerk_warps.h", "_sync( __syncwarp __activemask"}};

/// KERNWERK_CLANG, or else clang or the newest clang-N on the PATH.
fs::path find_clang(const std::string& file_name) {
  const std::string chosen = environment("KERNWERK_CLANG"), path = environment("PATH");
  std::vector<std::string> names{chosen.empty() ? "clang" : chosen};
  for (int version = 40; chosen.empty() && version >= 14; --version)
    names.push_back(fmt::format("clang-{}", version));
  for (const std::string& name : names) {
    for (std::size_t start = 0, end = 0; start <= path.size(); start = end + 1) {
      end = std::min(path.find(':', start), path.size());
      fs::path program =
          name.find('/') == npos ? fs::path{path.substr(start, end - start)} / name : fs::path{name};
      if (end > start || name.find('/') != npos) {
        if (access(program.c_str(), X_OK) == 0 && fs::is_regular_file(program)) return program;
      }
    }
  }
  fail(ErrorKind::unsupported,
       "{} is CUDA C++, which needs the clang program (14 or later) to run on an OpenCL device, but {}. "
       "Install it "
       "(apt install clang), or bring a file that 'kernwerk translate --to opencl' has written elsewhere",
       file_name,
       chosen.empty() ? "none is on the PATH" : fmt::format("KERNWERK_CLANG names none: '{}'", chosen));
}

/// The options that do not stand in the text.
void add_user_options(const Source& source, std::vector<std::string>& options) {
  const fs::path folder = fs::path{source.file_name}.parent_path();
  options.insert(options.end(), {"-I", folder.empty() ? "." : folder.string()});
  for (const fs::path& path : source.include_paths) options.insert(options.end(), {"-I", path.string()});
  std::ranges::copy_if(source.flags, std::back_inserter(options),
                       [](const std::string& flag) { return !flag.starts_with('#'); });
}

class ScratchFolder {
 public:
  ScratchFolder() {
    std::error_code missing;
    const fs::path parent = fs::temp_directory_path(missing);
    std::string pattern = fs::absolute(missing ? "/tmp" : parent) / "kernwerk-XXXXXX";
    if (!mkdtemp(pattern.data()))
      fail(ErrorKind::io, "cannot make the folder {}: {}", pattern, std::strerror(errno));
    path = pattern;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  /// A file's text, with a lasting name for the folder.
  std::string read(const std::string& name) const {
    const std::string whole = read_file(path / name), own = path;
    std::string text;
    std::size_t start = 0;
    for (std::size_t at = 0; (at = whole.find(own, start)) != npos; start = at + own.size())
      text.append(whole, start, at - start).append(own_headers);
    return text.append(whole, start);
  }

  fs::path path;
};

void run(std::vector<std::string> command, const fs::path& log) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  // Oclgrind preloads an LLVM of its own, and no header may come from where the cache does not look.
  std::vector<char*> variables;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view name{*entry, std::strcspn(*entry, "=")};
    if (!is_one_of(name, "LD_PRELOAD CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH")) variables.push_back(*entry);
  }
  variables.push_back(nullptr);
  pid_t child = 0;
  const int failure = posix_spawn(&child, words[0], &actions, nullptr, words.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) fail(ErrorKind::io, "cannot start {}: {}", command[0], std::strerror(failure));
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

/// Clang's own words do not say that a launch is the trouble.
[[noreturn]] void report(const fs::path& clang, const std::string& log) {
  for (std::string_view rest = log; !rest.empty();) {
    const std::string_view line = take_line(rest);
    const std::size_t error = line.find(": error: reference to __global__ function");
    if (error != npos)
      fail(ErrorKind::build, "{}: error: a device-side launch cannot run on an OpenCL device",
           line.substr(0, error));
  }
  if (log.find(": error: ") != npos || log.find(": fatal error: ") != npos)
    throw Error{ErrorKind::build, log.substr(0, log.find_last_not_of('\n') + 1)};
  fail(ErrorKind::unsupported, "{} has failed; kernwerk needs Clang 14 or later. {}", clang.string(), log);
}

std::string compile(const fs::path& clang, std::vector<std::string> options, const Files& files) {
  const ScratchFolder folder;
  for (const auto& [name, text] : files) {
    fs::create_directories((folder.path / name).parent_path());
    replace_file(folder.path / name, text);
  }
  options.insert(options.begin(), {clang, "-I", folder.path / "given"});
  options.insert(options.end(), {"-I", folder.path / "include", "-o", folder.path / "kernels.ll",
                                 folder.path / "kernels.cu"});
  run(std::move(options), folder.path / "log");
  // The exit status is lost to a host program that ignores SIGCHLD. Clang publishes its output only when
  // whole.
  if (!fs::exists(folder.path / "kernels.ll")) report(clang, folder.read("log"));
  return folder.read("kernels.ll");
}

/// What comes before the program.
std::string own_includes(const Source& source, const Includes& includes, Leniency leniency) {
  std::string text = "#include <kernwerk_cuda.h>\n";
  for (const auto& [header, marks] : optional_headers) {
    bool is_wanted = leniency != Leniency::none;
    for_each_word(marks, [&](std::string_view mark) {
      is_wanted |= source.text.find(mark) != npos;
      for (const auto& file : includes.files) is_wanted |= file.second.find(mark) != npos;
    });
    if (is_wanted) text += fmt::format("#include <{}>\n", header);
  }
  if (leniency == Leniency::with_c_headers) text += "#include <kernwerk_c_headers.h>\n";
  if (leniency != Leniency::none) {
    text +=
        "#pragma clang force_cuda_host_device begin\n"
        "#pragma clang attribute kw_lenient.push(__attribute__((device)), apply_to = variable(is_global))\n";
  }
  return text;
}

/// It follows our own headers, whose words, such as T and x, may be the user's macros.
std::string main_text(const Source& source, const std::vector<std::string>& wanted) {
  std::string text;
  // An annotated variable is kept even if only the host would read it.
  text +=
      "#pragma clang attribute push(__attribute__((annotate(\"kept\"))), apply_to = variable(is_global))\n";
  text += "#line 1 \"the build options\"\n";
  for (const auto& [name, value] : source.defines) text += fmt::format("#define {} {}\n", name, value);
  for (const std::string& flag : source.flags) {
    if (flag.starts_with('#')) text += flag + '\n';
  }
  text += fmt::format(
      "#ifdef NDEBUG\n#undef assert\n#define assert(...) ((void)0)\n#endif\n"
      "#line 1 {}\n{}\n\n#pragma clang attribute pop\n#line 1 \"the kernel's name\"\n",
      quote(source.file_name),
      std::string_view{source.text}.substr(source.text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].find_first_of(";{}#\"\\\r\n") != npos)
      fail(ErrorKind::invalid_argument, "'{}' cannot be the name of a kernel", wanted[i]);
    text += fmt::format("__device__ void* __kw_wanted{} = (void*)&{};\n", i, wanted[i]);
  }
  return text;
}

}  // namespace

ClangOutput run_clang(const Source& source, const Includes& includes,
                      const std::vector<std::string>& wanted) {
  const fs::path clang = find_clang(source.file_name);
  std::vector<std::string> options;
  for_each_word(standing_options, [&](std::string_view word) { options.emplace_back(word); });
  add_user_options(source, options);

  const std::string main = main_text(source, wanted);
  Files files{{"kernels.cu", main},
              {"include/kernwerk_c_headers.h",
               std::string{embedded_files().at("backend/cuda/standard_headers.cuh")}}};
  constexpr std::string_view own_folder = "lang/from_cuda/include/";
  for (const auto& [path, text] : embedded_files()) {
    // They are embedded as .cuh, and included as CUDA names them.
    if (path.starts_with(own_folder))
      files.emplace_back(
          fs::path{"include"} / fs::path{path.substr(own_folder.size())}.replace_extension(".h"), text);
  }
  for (const auto& [name, text] : includes.embedded) files.emplace_back("include/" + name, text);
  // Each text lies apart from the others, so that Clang finds them by their whole names only, as NVRTC does.
  for (const auto& [name, text] : source.headers) {
    const std::string place = fmt::format("kernwerk_given/{0}/{0}", files.size());
    files.emplace_back("given/" + place, fmt::format("#line 1 {}\n{}", quote(name), text));
    files.emplace_back("given/" + name, fmt::format("#include <{}>\n", place));
  }

  const fs::path program = fs::canonical(clang);
  KernelCache::Strings key{"clang", program,
                           std::to_string(fs::last_write_time(program).time_since_epoch().count())};
  key.insert(key.end(), options.begin(), options.end());
  for (const Files* list : {&std::as_const(files), &includes.files}) {
    for (const auto& [name, text] : *list) key.insert(key.end(), {name, text});
  }
  const auto reads_files = [](const std::string& flag) {
    return flag.starts_with("-I") || flag.starts_with("#include");
  };
  const bool is_cached = includes.complete && std::ranges::none_of(source.flags, reads_files);
  const KernelCache cache = KernelCache::standard();
  if (KernelCache::Strings entry = is_cached ? cache.load(key) : KernelCache::Strings{}; !entry.empty())
    return {std::move(entry[0])};

  ClangOutput output{.compiled = true};
  output.code = build_leniently([&](Leniency leniency) {
    files[0].second = own_includes(source, includes, leniency) + main;
    if (leniency != Leniency::none) files[0].second += "#pragma clang attribute kw_lenient.pop\n";
    return compile(clang, options, files);
  });
  // Clang reads the headers itself, and for a template that may be long after the program was built.
  if (scan_includes(source).files != includes.files)
    fail(ErrorKind::build, "a header of {} has changed or moved since it was read: build the program again",
         source.file_name);
  if (is_cached) cache.store(key, {output.code});
  return output;
}

}  // namespace kernwerk::lang::from_cuda
