#pragma once

// A kernel between LLVM IR and OpenCL C. Calls are inlined and every value is a scalar. A variable may be
// assigned in several places, which stands for LLVM's phi.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lang/basics.hpp"

namespace kernwerk::lang::from_cuda {

inline constexpr auto npos = std::string_view::npos;

/// An integer of any width up to 64 is held in a uint or a ulong, with zeros above its bits.
struct ValueType {
  enum class Kind { integer, real, pointer };

  Kind kind = Kind::integer;
  int bits = 32;

  bool is_pointer() const { return kind == Kind::pointer; }
  bool is_real() const { return kind == Kind::real; }
  int held_bits() const { return bits > 32 ? 64 : 32; }
  std::uint64_t mask() const { return UINT64_MAX >> (64 - bits); }
  bool operator==(const ValueType&) const = default;
};

inline constexpr ValueType pointer_type{ValueType::Kind::pointer, 64};
constexpr ValueType integer_type(int bits) { return {ValueType::Kind::integer, bits}; }
constexpr ValueType real_type(int bits) { return {ValueType::Kind::real, bits}; }

struct Operand {
  enum class Kind { undefined, constant, variable, address };

  Kind kind = Kind::undefined;
  ValueType type;
  std::size_t index = 0;   ///< Of the variable, or of the object that the address lies in.
  std::uint64_t bits = 0;  ///< Of the constant, or the address's offset.

  bool is_constant() const { return kind == Kind::constant; }
  bool is_variable() const { return kind == Kind::variable; }
  bool is_address() const { return kind == Kind::address; }
};

inline Operand constant(ValueType type, std::uint64_t bits) {
  return {Operand::Kind::constant, type, 0, bits & type.mask()};
}

/// Where an instruction's text holds $0, $1 and so on, its operands go.
enum class Op {
  compute,  ///< The text is an expression, or a statement if there is no result. It has no pointer operands.
  compute_per_thread,  ///< The same, where threads get different values from the same operands.
  copy,
  select,  ///< Condition, yes, no.
  offset,  ///< Operand 0 plus the bytes that the text gives.
  to_integer,
  from_integer,
  compare_pointers,  ///< The text is the operator.
  load,              ///< Address.
  store,             ///< Address, value.
  atomic,            ///< The text is an expression, with SPACE for the address space of operand 0.
  print,             ///< Format, values.
  fault,             ///< Reports the text. Its block returns.

  // Where threads wait for each other. All but the first two start with a mask of lanes.
  barrier,
  count,     ///< A barrier that counts the threads whose operand is not zero.
  shuffle,   ///< Mask, value, the lane to read.
  match,     ///< Mask, value, wanted: the lanes whose value is the wanted one.
  syncwarp,  ///< Mask.
  converge,  ///< Lets the lanes that are behind catch up, and gives those that are here. It has no mask.
};

inline bool waits(Op op) { return op >= Op::barrier; }
inline bool waits_for_warp(Op op) { return op >= Op::shuffle; }

struct Instruction {
  Op op = Op::compute;
  std::optional<Operand> result;
  std::vector<Operand> operands;
  std::string text;
  Location where;
  bool is_volatile = false;
};

/// It returns if it has no targets. Otherwise it goes to target i + 1 where `condition` equals case i, and
/// else to target 0.
struct Block {
  std::vector<Instruction> instructions;
  Operand condition;
  std::vector<std::uint64_t> cases;
  std::vector<std::size_t> targets;
  Location where;
};

enum class Space { global, local, private_ };

/// Memory that a pointer can be derived from.
struct Object {
  enum class Kind { buffer, variable, shared, dynamic_shared, stack, by_value };

  Kind kind = Kind::stack;
  std::string name;  ///< The user's, for messages.
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
  std::uint64_t element_bytes = 1;
  bool is_restrict = false;
  bool is_constant = false;
  std::string symbol;               ///< Of a variable.
  std::optional<std::string> text;  ///< Of a string that never changes.

  Space space() const {
    return kind <= Kind::variable         ? Space::global
           : kind <= Kind::dynamic_shared ? Space::local
                                          : Space::private_;
  }
};

struct Kernel {
  Location where;
  std::vector<Operand> parameters;  ///< A variable, or the address of a buffer or of a struct.
  std::vector<ValueType> variables;
  std::vector<Object> objects;
  std::vector<Block> blocks;  ///< It starts in the first.

  template <class Visit>
  void for_each_instruction(Visit visit) const {
    for (const Block& block : blocks) {
      for (const Instruction& instruction : block.instructions) visit(instruction);
    }
  }
};

[[noreturn]] inline void refuse(Location where, std::string_view construct) {
  fail_at(where, "{} cannot run on an OpenCL device", construct);
}

}  // namespace kernwerk::lang::from_cuda
