#pragma once

// What algorithms, the kernwerk command and the benchmarks need of the runtime beyond its public face.

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <kernwerk/queue.hpp>

#include "backend/capabilities.hpp"
#include "backend/location.hpp"
#include "lang/signature.hpp"
#include "runtime/program/library_kernel.hpp"

namespace kernwerk {

// The optional components call these in the shared library, which exports nothing but public names and
// details.
namespace detail {

/// Runs `body` with an in-order queue, as one command of `queue`: it starts after `after`, and the event
/// covers and times all of it.
KERNWERK_API Event as_one_command(const Queue& queue, const std::vector<Event>& after,
                                  const std::function<void(const Queue&)>& body);

/// Throws unless `region` is of the queue's context. `what` names it: "gemm: matrix A".
KERNWERK_API void require_context(const Queue& queue, const Region& region, std::string_view what);

/// Whether the two share a byte, by their addresses: several buffers may wrap the same memory.
KERNWERK_API bool overlap(const Region& a, const Region& b);

KERNWERK_API const backend::Capabilities& capabilities_of(const Device& device);

/// How many programs this process has compiled, as opposed to loaded from the cache.
KERNWERK_API std::size_t compile_count();

}  // namespace detail

using detail::as_one_command, detail::capabilities_of, detail::compile_count, detail::overlap,
    detail::require_context;

/// Of the region's first byte.
backend::Location location_of(const detail::Region& region);

/// The largest power of two, up to 128, that divides the address of the region's first byte.
std::size_t alignment_of(const detail::Region& region);

const lang::KernelSignature& signature_of(const Kernel& kernel);

}  // namespace kernwerk
