#pragma once

#include <array>
#include <csignal>
#include <string_view>

namespace kernwerk {

/// Drivers and their compilers install signal handlers when they start. At the end of its scope, this puts
/// the host's back. A handler that another of the host's threads installs meanwhile stays.
class KeepHostSignals {
 public:
  KeepHostSignals();
  KeepHostSignals(const KeepHostSignals&) = delete;
  KeepHostSignals& operator=(const KeepHostSignals&) = delete;
  ~KeepHostSignals();

 private:
  static constexpr std::size_t standard_signals = 32;

  std::array<struct sigaction, standard_signals> actions_{};
  stack_t stack_{};
};

/// The path of the shared library that holds an address. Empty for the program itself, and for no library.
std::string_view library_at(const void* address);

}  // namespace kernwerk
