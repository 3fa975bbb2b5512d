#include "backend/opencl/verdict.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "backend/opencl/probes.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"
#include "support/kernel_cache.hpp"

namespace kernwerk::backend::opencl {
namespace {

// A verdict's file holds one of these lines. A test that ends its process leaves the line that it began with.
// Once, that may have been a user's interrupt.
constexpr std::string_view first_try = "begun", second_try = "begun again";
constexpr std::string_view passed = "passed", wrong_results = "gives wrong results for ";

/// PoCL's own setting, which changes the code that it makes.
constexpr const char* pocl_specialization = "POCL_WORK_GROUP_SPECIALIZATION";

/// The test suite, the probes included, runs on this PoCL in hundreds of processes that have no cache.
/// Oclgrind is a debugger, whose reports should be of the user's kernels alone.
bool is_exempt(const DeviceProperties& has) {
  return (has.platform == "Portable Computing Language" && has.driver_version == "3.1+debian") ||
         has.platform == "Oclgrind";
}

/// A new release, probe or quirk calls for a new test.
std::string verdict_name(const OpenClDevice& device) {
  static_assert(std::has_unique_object_representations_v<Quirks>);
  const std::string_view quirks{reinterpret_cast<const char*>(&device.quirks), sizeof device.quirks};
  return "driver-" + digest(fmt::format("{}|{}|{}|{}|{}", KERNWERK_VERSION, environment(pocl_specialization),
                                        device.code_target, quirks, probe_source()));
}

/// One line, which its holder alone reads and writes. Without a file, it is empty and writing does nothing.
class VerdictFile {
 public:
  VerdictFile(const std::filesystem::path& path, bool may_write)
      : file_{may_write ? open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1} {
    using namespace std::chrono_literals;
    if (file_ < 0) file_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (flock(file_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      // The holder may be stopped in a debugger.
      if (std::chrono::steady_clock::now() > deadline) close(std::exchange(file_, -1));
      std::this_thread::sleep_for(2ms);
    }
  }
  VerdictFile(const VerdictFile&) = delete;
  VerdictFile& operator=(const VerdictFile&) = delete;
  ~VerdictFile() {
    flock(file_, LOCK_UN);  // Closing is not enough while a forked child has the file open too.
    close(file_);
  }

  /// Empty unless the line is whole.
  std::string read() const {
    std::string text(1024, '\0');
    const std::size_t end = pread(file_, text.data(), text.size(), 0) > 0 ? text.find('\n') : text.npos;
    return text.substr(0, end == text.npos ? 0 : end);
  }

  /// A failure only costs another test.
  void write(std::string_view line) const {
    const std::string text = std::string{line} + '\n';
    if (ftruncate(file_, 0) == 0) std::ignore = pwrite(file_, text.data(), text.size(), 0);
  }

 private:
  int file_;
};

}  // namespace

std::string driver_fault(const OpenClDevice& device, KernelOrigin origin) {
  if (device.quirks.misreads_kernel_structs)
    return "crashes on kernels that take a struct. Install another driver";
  if (device.quirks.drops_writes_to_copied_structs)
    return "may drop writes to a struct that is then copied, which gives wrong results. Install another "
           "driver";
  // The setting avoids that fault and lets tests run, but the driver has another, so it is not recommended.
  if (device.quirks.repeats_lone_work_items && environment(pocl_specialization) != "0")
    return "gives wrong results for some kernels. Install another version of it, such as 5.0";
  if (is_exempt(device.properties)) return "";
  // A bundle's code was made by this very version of the driver, which had to pass the test for that.
  const bool needs_test = origin == KernelOrigin::compiler && device.capabilities.compiles;
  const KernelCache cache = KernelCache::standard();
  const std::filesystem::path path = cache.folder().empty() ? "" : cache.folder() / verdict_name(device);
  const VerdictFile file{path, needs_test && cache.writable()};

  std::string verdict = file.read();
  if (verdict == second_try)
    return fmt::format("crashed or hung twice in kernwerk's short test. To try it again, delete {}",
                       path.string());
  if (verdict != passed && !verdict.starts_with(wrong_results)) {
    if (!needs_test) return "";
    file.write(verdict == first_try ? second_try : first_try);
    try {
      const std::vector<std::string_view> failed = failed_probes(device);
      verdict =
          failed.empty() ? std::string{passed} : fmt::format("{}{}", wrong_results, fmt::join(failed, "; "));
    } catch (const Error&) {
      file.write("");
      throw;
    }
    file.write(verdict);
  }
  return verdict == passed ? "" : verdict + ". Install another version of it";
}

}  // namespace kernwerk::backend::opencl
