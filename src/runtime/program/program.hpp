#pragma once

// The steps of building a program, which `kernwerk bundle` takes one by one.

#include "runtime/state.hpp"

namespace kernwerk::detail {

backend::BuildRequest request_for(std::string text, const std::string& file_name,
                                  const ProgramOptions& options);

/// Builds what is asked for, without looking in a bundle or adding to a recording.
std::shared_ptr<ProgramState> build_program(const Context& context, const backend::BuildRequest& request);

/// The whole of a build. Without `has_text`, only a bundle can have the program.
Program build_or_unbundle(const Context& context, backend::BuildRequest request, bool has_text = true);

}  // namespace kernwerk::detail
