#pragma once

// Prints a Kernel as OpenCL C, with gotos between its blocks.
//
// OpenCL C 1.2 has no pointer for all address spaces, and one made of an integer is slow. So a pointer that
// always lies in one object is an offset from it. Any other has up to two parts: a global pointer, and a
// ulong that, if it is tagged, holds the number of a shared or private object and an offset. In memory and as
// an integer, a pointer is that tagged ulong, or else its global address.

#include <functional>

#include "lang/from_cuda/analysis.hpp"
#include "lang/from_cuda/manifest.hpp"
#include "lang/print/line_writer.hpp"

namespace kernwerk::lang::from_cuda {

/// The name with underscores for all that an identifier cannot hold.
std::string identifier_part(std::string_view name);

class Writer {
 public:
  /// It adds the kernel's memory to the manifest's objects, and fills in what `entry` takes.
  Writer(const Kernel& kernel, const Origins& origins, Manifest& manifest, KernelEntry& entry);

  std::string text();

 private:
  /// How threads wait. The last three take turns inside one loop around a barrier, and are support.clh's.
  enum class Waiting { never, together, for_blocks, for_whole_warps, for_any_lanes };

  // writer.cpp
  void put(const std::string& code) { body_.write(where_, code); }
  std::string value(const Operand& operand);
  std::string expand(std::string_view text, const std::vector<std::string>& operands) const;
  std::vector<std::string> values(const Instruction& instruction);
  std::string assignment(const Instruction& instruction, const std::string& expression);
  void write(const Instruction& instruction);
  void write_wait(const Instruction& instruction);
  void write_ending(std::size_t index);
  std::string head();
  std::string declarations();

  // pointers.cpp
  struct Parts {
    bool offset = false;
    bool global = false;
    bool tagged = false;
  };
  Parts parts_of(const Operand& pointer) const;
  const std::string& identifier(std::size_t index);
  std::string tag_of(std::size_t object) const;
  std::string offset_part(const Operand& pointer) const;
  std::string global_part(const Operand& pointer);
  std::string tagged_part(const Operand& pointer) const;
  std::string as_integer(const Operand& pointer);
  void derive_pointer(const Instruction& instruction);

  /// Writes the statement that `access` makes of a space and a pointer to bytes, for each place it may be.
  void through(const Operand& pointer,
               const std::function<std::string(std::string_view, const std::string&)>& access);
  void write_access(const Instruction& instruction);

  // printf.cpp
  void write_print(const Instruction& call);
  struct Printed {
    std::string format;
    std::string values;  ///< Each after a comma.
  };
  /// Goes on with the rest of a format, from operand `next`.
  void print_format(const Instruction& call, std::string_view rest, std::size_t next, Printed done);
  void print_string(const Operand& pointer, std::string_view options);
  /// Branches over the literals that a pointer may be.
  void for_each_text(const Operand& pointer, const std::function<void(std::string_view)>& known,
                     const std::function<void()>& otherwise);

  const Kernel& kernel_;
  const Origins& origins_;
  Manifest& manifest_;
  KernelEntry& entry_;
  Waiting waiting_ = Waiting::never;
  LineWriter body_;
  Location where_;
  std::map<std::size_t, std::string> identifiers_;  ///< Of the objects in use.
  std::size_t sites_ = 0;
  std::map<std::size_t, std::size_t> loops_;  ///< The first block of each do loop, by its last.
};

}  // namespace kernwerk::lang::from_cuda
