#pragma once

/// @file
/// The exception that kernwerk throws.

#include <stdexcept>
#include <string>

#define KERNWERK_API __attribute__((visibility("default")))

namespace kernwerk {

/// Why a call failed. The same mistake has the same kind on every back end.
enum class ErrorKind {
  invalid_argument,  ///< The call itself is wrong; nothing was queued.
  not_found,         ///< No such device, kernel, variable or file.
  unsupported,       ///< The device or its driver lacks the feature.
  build,             ///< A program does not compile.
  out_of_memory,     ///< The context stays usable.
  fault,             ///< Queued work failed.
  numerical,         ///< The data has no answer, as with a singular matrix.
  io,                ///< A file cannot be read or written, or is damaged.
  driver,            ///< Any other failure that a driver reports.
};

/// A failed call. `what()` names the cause, and `kind()` tells the sort of failure.
class KERNWERK_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error{message}, kind_{kind} {}
  ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace kernwerk
