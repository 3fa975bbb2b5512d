#pragma once

#include <map>
#include <set>
#include <string>

#include "backend/backend.hpp"

namespace kernwerk::bundle {

/// One program with one set of options.
struct Entry {
  /// A bundle leaves out the text, the include paths and the text of headers.
  backend::BuildRequest request;
  std::string text_digest;
  std::map<std::string, std::string> headers;           ///< The name of each of the user's, by its digest.
  std::map<std::string, std::string> possible_headers;  ///< Likewise, those that a macro may choose.

  // Of a recording.
  std::set<std::string> kernels;     ///< Those of CUDA C++ that were asked for.
  std::set<std::string> chosen_for;  ///< The targets that the library picked it for. Empty for the user's.

  // Of a bundle.
  std::map<std::string, backend::Prebuilt> targets;
};

/// Only the library says beforehand which kernel it wants.
inline bool is_library(const backend::BuildRequest& request) { return !request.wanted_kernel.empty(); }

/// It reads the headers that it finds.
Entry entry_of(const backend::BuildRequest& request);

/// "-DN=4 -cl-mad-enable"
std::string options_of(const backend::BuildRequest& request);

/// Equal for entries that stand for the same program.
std::string identity_of(const Entry& entry);

/// For messages: "add.cl", or "the kernel 'add'" for text that came from no file.
std::string label_of(const backend::BuildRequest& request);

}  // namespace kernwerk::bundle
