#pragma once

// The steps of building a program, which `kernwerk bundle` takes one by one.

#include "runtime/state.hpp"

namespace kernwerk::detail {

backend::BuildRequest request_for(std::string text, const std::string& file_name,
                                  const ProgramOptions& options);

std::shared_ptr<backend::Module> build_module(const Context& context, const backend::BuildRequest& request);

}  // namespace kernwerk::detail
