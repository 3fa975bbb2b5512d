#pragma once

// Where a kernel's pointers lead, and whether its threads keep together.

#include <set>

#include "lang/from_cuda/kernel.hpp"

namespace kernwerk::lang::from_cuda {

/// What a pointer may be derived from.
struct Origin {
  std::set<std::size_t> objects;
  bool may_be_number = false;    ///< Null, or a function.
  bool may_be_anywhere = false;  ///< In global memory: it was loaded, or made of an integer.

  /// The only object, if the pointer is always inside it.
  std::optional<std::size_t> base() const {
    return objects.size() == 1 && !may_be_number && !may_be_anywhere ? std::optional{*objects.begin()}
                                                                     : std::nullopt;
  }
};

class Origins {
 public:
  explicit Origins(const Kernel& kernel);

  Origin of(const Operand& pointer) const;

 private:
  std::vector<Origin> variables_;
};

/// Drops what is never reached or used, and puts the blocks in the order in which a warp would run them.
void tidy(Kernel& kernel);

/// Older code counts on a warp to access volatile shared memory in step. This makes the lanes wait for that.
void keep_warps_in_step(Kernel& kernel, const Origins& origins);

/// Whether all threads of a block provably reach the same waits in the same order, as OpenCL's barrier needs.
bool waits_uniformly(const Kernel& kernel, const Origins& origins);

}  // namespace kernwerk::lang::from_cuda
