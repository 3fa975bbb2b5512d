#pragma once

// What the runtime must know of OpenCL C that was translated from CUDA C++. It opens the text, as a comment.
//
// An entry takes the kernel's own parameters, then a global pointer for each of its `variables`, and then
// those of these that it asks for: dynamic shared memory, scratch local memory, and a zeroed global uint in
// which the first fault leaves its index plus one.

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kernwerk::lang::from_cuda {

/// A parameter or a variable of the CUDA source.
struct Declaration {
  std::string name;
  std::string type;     ///< For messages.
  std::string element;  ///< The type that is pointed to or held, without arrays and typedefs.
  std::size_t element_bytes = 0;
  bool is_pointer = false;
  bool is_const = false;
};

struct KernelEntry {
  std::vector<std::string> names;  ///< As it is listed; then its symbol and other spellings.
  std::string refusal;             ///< Why it has no entry; usually empty.
  std::string entry;
  std::vector<Declaration> parameters;
  std::vector<std::string> variables;  ///< Their symbols.
  bool has_dynamic_shared = false;
  std::size_t scratch_bytes = 0;
  std::size_t scratch_bytes_per_warp = 0;
  std::vector<std::string> faults;
  std::size_t most_threads = 0;
};

/// A `__device__` or `__constant__` variable, or a table that the compiler made. Each lives in a buffer.
struct VariableEntry {
  Declaration declaration;
  bool is_private = false;  ///< To this translation; others share a symbol with the same source's instances.
  std::size_t bytes = 0;
  std::vector<unsigned char> start;  ///< Zeros follow.
  KernelEntry linker;                ///< Has an entry if the variable starts with addresses, and writes them.
};

struct Manifest {
  std::vector<KernelEntry> kernels;
  std::vector<std::string> templates;              ///< The names of kernels that need template arguments.
  std::map<std::string, VariableEntry> variables;  ///< By symbol.
  std::map<std::string, Declaration> objects;      ///< What the identifiers of memory in the text stand for.
  std::vector<std::string> flags;                  ///< OpenCL's build options.
};

std::string as_comment(const Manifest& manifest);

bool has_manifest(std::string_view text);
Manifest read_manifest(std::string_view text, std::string_view file_name);

}  // namespace kernwerk::lang::from_cuda
