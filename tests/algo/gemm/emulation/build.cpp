// One build of a kernel for the CPU: see CMakeLists.txt.

#include "cuda_words.hpp"

namespace kernwerk::emulation {
namespace {
#include KERNEL_FILE

#define TEXT_OF(name) #name
#define NAME_OF(name) TEXT_OF(name)

const bool is_listed = list({.name = NAME_OF(BUILD),
                             .kernel = reinterpret_cast<void (*)()>(&BUILD),
#ifdef TILE_M
                             .threads = threads,
                             .tile_m = TILE_M,
                             .tile_n = TILE_N,
                             .stages = STAGES,
#endif
#ifdef TILE_K
                             .tile_k = TILE_K,
#endif
#ifdef A_ALONG_K
                             .a_along_k = A_ALONG_K,
                             .b_along_k = B_ALONG_K
#endif
});

}  // namespace
}  // namespace kernwerk::emulation
