#pragma once

#include "lang/translate.hpp"

namespace kernwerk::lang {

/// The same program with one option in each flag, and with -D and -I moved to `defines` and `include_paths`.
Source with_plain_flags(Source source);

}  // namespace kernwerk::lang
