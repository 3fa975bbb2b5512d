#pragma once

#include "lang/from_cuda/kernel.hpp"

namespace kernwerk::lang::from_cuda {

/// The scalars that one value of LLVM's is split into.
using Value = std::vector<Operand>;

/// Appends to a kernel. It splits what OpenCL C cannot do in one step.
class Builder {
 public:
  explicit Builder(Location start);

  Operand variable(ValueType type);
  Operand add(Object object);  ///< Gives its address.

  Instruction& emit(Op op, std::vector<Operand> operands, std::string text = "");
  Operand emit(Op op, ValueType type, std::vector<Operand> operands, std::string text = "");
  Operand compute(ValueType type, std::string text, std::vector<Operand> operands);
  void assign(const Operand& variable, const Operand& value);

  /// The same bits as another type of any size, cut off or filled with zeros.
  Operand reinterpret(const Operand& value, ValueType type);

  Operand offset(const Operand& pointer, std::uint64_t bytes);
  Operand offset(const Operand& pointer, const Operand& signed_index, std::uint64_t stride);
  Operand load(const Operand& address, ValueType type, std::uint64_t alignment, bool is_volatile = false);
  void store(const Operand& address, const Operand& value, std::uint64_t alignment, bool is_volatile = false);
  /// The two may overlap.
  void move(const Operand& to, const Operand& from, const Operand& bytes, std::uint64_t alignment);
  void fill(const Operand& to, const Operand& byte, const Operand& bytes, std::uint64_t alignment);

  std::size_t new_block();
  void jump(std::size_t target) { branch({}, {}, {target}); }
  /// Ends the current block, as Block describes.
  void branch(const Operand& condition, std::vector<std::uint64_t> cases, std::vector<std::size_t> targets);

  Kernel kernel;
  std::size_t block = 0;
  Location where;

 private:
  template <class Body>
  void repeat(const Operand& count, Body body);

  std::size_t instructions_ = 0;
};

/// The text for operand `position` of that type, read as a signed number.
std::string as_signed(int position, ValueType type);

}  // namespace kernwerk::lang::from_cuda
