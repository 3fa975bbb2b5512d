#pragma once

#include "lang/preprocess/lexer.hpp"
#include "lang/translate.hpp"

namespace kernwerk::lang {

/// The tokens of `prelude` and then of the source, with directives obeyed and macros expanded. The last is an
/// end token. The source's defines take effect between the two. To include one of the space-separated
/// `headers_in_prelude` does nothing.
std::vector<Token> preprocess(std::string_view prelude, const Source& source, TextPool& pool,
                              std::string_view headers_in_prelude = {});

}  // namespace kernwerk::lang
