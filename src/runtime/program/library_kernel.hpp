#pragma once

// How the library gets its own kernels. Each is built once for a context.

#include <array>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>

#include <kernwerk/program.hpp>

namespace kernwerk {

using Defines = std::map<std::string, std::string>;

/// A kernel of an embedded file, or of generated text. Either may include embedded files by their path below
/// src/.
struct KernelSource {
  std::string file = "generated";  ///< Such as "algo/fft/kernels/history.cl".
  std::string text;                ///< If it is empty, the file's.
  std::string name;
  ProgramOptions options;
  bool is_users = false;  ///< Written from a user's code: bundles keep it from one release to the next.
};

/// The bytes of a few words and numbers, which need no allocation while they are short.
class KernelKey {
 public:
  /// The first part should be a word that no other caller uses.
  template <class... Parts>
  explicit KernelKey(const Parts&... parts) {
    (add(parts), ...);
  }

  template <class Part>
  KernelKey& add(const Part& part) {
    if constexpr (std::is_convertible_v<Part, std::string_view>) {
      const std::string_view word = part;
      add(static_cast<unsigned>(word.size()));
      append(word.data(), word.size());
    } else {
      static_assert(std::has_unique_object_representations_v<Part>, "padding would differ from call to call");
      append(&part, sizeof part);
    }
    return *this;
  }

  operator std::string_view() const {
    return long_.empty() ? std::string_view{short_.data(), size_} : std::string_view{long_};
  }

 private:
  void append(const void* bytes, std::size_t count) {
    if (count == 0) return;
    if (size_ + count <= short_.size()) {
      std::memcpy(short_.data() + size_, bytes, count);
    } else {
      if (long_.empty()) long_.assign(short_.data(), size_);
      long_.append(static_cast<const char*>(bytes), count);
    }
    size_ += count;
  }

  std::array<char, 256> short_;
  std::size_t size_ = 0;
  std::string long_;
};

namespace detail {

KERNWERK_API Kernel find_library_kernel(const Context& context, const KernelSource& source);
KERNWERK_API Kernel find_library_kernel(const Context& context, std::string_view key,
                                        const std::function<KernelSource()>& describe);

}  // namespace detail

/// The kernel that `describe()` gave when the context first saw `key`, which must hold all that the source
/// depends on. Later calls build no text and allocate nothing. Keys whose sources are equal share one build.
template <class Describe>
Kernel library_kernel(const Context& context, std::string_view key, const Describe& describe) {
  return detail::find_library_kernel(context, key, std::cref(describe));
}

/// For a caller that has no cheaper key than the source itself.
inline Kernel library_kernel(const Context& context, const KernelSource& source) {
  return detail::find_library_kernel(context, source);
}

}  // namespace kernwerk
