#include "support/host_signals.hpp"

#include <dlfcn.h>
#include <link.h>

#include <set>
#include <string>

namespace kernwerk {
namespace {

using LibraryNames = std::set<std::string, std::less<>>;

/// Those that were loaded before the first driver.
const LibraryNames& host_libraries() {
  static const LibraryNames* const loaded = [] {
    auto* names = new LibraryNames{""};
    const auto add = [](dl_phdr_info* library, std::size_t, void* set) {
      static_cast<LibraryNames*>(set)->emplace(library->dlpi_name);
      return 0;
    };
    dl_iterate_phdr(add, names);
    return names;
  }();
  return *loaded;
}

bool is_handler_of_driver(const struct sigaction& action) {
  const std::string_view library = library_at(reinterpret_cast<const void*>(action.sa_handler));
  // The host may have loaded the drivers' LLVM first, as Mesa's OpenGL does.
  return !host_libraries().contains(library) || library.find("libLLVM") != library.npos;
}

}  // namespace

KeepHostSignals::KeepHostSignals() {
  host_libraries();
  for (std::size_t number = 1; number < standard_signals; ++number)
    sigaction(static_cast<int>(number), nullptr, &actions_[number]);
  sigaltstack(nullptr, &stack_);
}

KeepHostSignals::~KeepHostSignals() {
  for (std::size_t number = 1; number < standard_signals; ++number) {
    struct sigaction now {};
    sigaction(static_cast<int>(number), nullptr, &now);
    if (now.sa_handler != actions_[number].sa_handler && is_handler_of_driver(now))
      sigaction(static_cast<int>(number), &actions_[number], nullptr);
  }
  sigaltstack(&stack_, nullptr);
}

std::string_view library_at(const void* address) {
  Dl_info symbol{};
  link_map* library = nullptr;
  const bool found = dladdr1(address, &symbol, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) != 0;
  return found ? library->l_name : "";
}

}  // namespace kernwerk
