#pragma once

// Makes a Kernel of a function of LLVM IR, reading each callee in place of its call.

#include <deque>

#include "lang/from_cuda/builder.hpp"
#include "lang/from_cuda/llvm/debug_info.hpp"

namespace kernwerk::lang::from_cuda {

class Reader {
 public:
  Reader(LlvmModule& module, DebugInfo& debug, Location start)
      : module_{module}, debug_{debug}, out_{start} {}

  // A reader serves one of these calls.
  Kernel kernel(std::string_view function);
  /// Sets the variable's size and first bytes, and gives a kernel that writes the addresses among them.
  Kernel initializer(std::string_view global, VariableEntry& variable);

 private:
  struct Typed {
    const LlvmType* type = nullptr;
    Value value;
    std::string_view attributes;

    /// The scalars of one lane of a vector; or of any other value, whatever the lane.
    Value lane(std::size_t index) const;
  };

  struct Label {
    std::vector<std::string_view> phis;
    std::vector<std::string_view> instructions;
    std::optional<std::size_t> block;
    std::vector<Value> incoming;  ///< For each phi, what the block before assigns.
  };

  /// How a function that calls itself is entered again.
  struct Recursion {
    /// The blocks of one recursive call, in their order.
    struct Call {
      Location where;
      std::size_t saving, entering, restoring, after;
    };

    bool is_possible = false;
    std::size_t first_variable = 0;
    std::size_t start = 0;
    Value parameters;
    Operand caller;  ///< Counts `calls` from 1, and is 0 in the outermost call.
    std::vector<Call> calls;
  };

  /// One call of a function.
  struct Frame {
    std::string_view function;
    std::unordered_map<std::string_view, Value> values;
    std::map<std::string, Label, std::less<>> labels;
    std::deque<std::string_view> unread;  ///< In this order, a value's definition comes before its uses.
    std::string_view label;
    Value result;
    std::optional<std::size_t> after;  ///< The block that it returns to.
    Recursion recursion;
  };

  // values.cpp
  Typed typed(Cursor& cursor);
  Value value(Cursor& cursor, const LlvmType& type);
  Value literal(std::string_view token, const LlvmType& type);
  Operand address_of(std::string_view symbol);
  Value variables(const LlvmType& type);
  void initialize(Cursor& cursor, const LlvmType& type, const Operand& place,
                  std::vector<unsigned char>& bytes);

  // functions.cpp
  Value inline_call(std::string_view function, const LlvmType& result, std::vector<Value> arguments);
  void read_block(std::string_view name);
  void read_statement(std::string_view line);
  void name_stack_object(std::string_view line);
  std::size_t go_to(std::string_view name);
  bool read_terminator(std::string_view opcode, Cursor& cursor);

  // operations.cpp. An operation may be an instruction, or part of a constant.
  Value operation(std::string_view opcode, Cursor& cursor);
  Value memory_operation(std::string_view opcode, Cursor& cursor, bool is_volatile);
  Value element_address(Cursor& cursor);
  Value comparison(std::string_view predicate, Cursor& cursor);
  Value cast(std::string_view opcode, Cursor& cursor);
  Typed second_operand(Cursor& cursor, const Typed& first);
  Value member_operation(std::string_view opcode, Cursor& cursor);
  Value lane_operation(std::string_view opcode, Cursor& cursor);

  // calls.cpp
  Value call(Cursor& cursor);
  Value call_function(std::string_view function, const LlvmType& result, const std::vector<Typed>& arguments);
  Value call_pointer(const Operand& pointer, const LlvmType& result, const std::vector<Typed>& arguments);
  Value call_intrinsic(std::string_view name, const LlvmType& result, const std::vector<Typed>& arguments);
  void fault(std::string_view message);

  // recursion.cpp
  Operand stack_object(std::uint64_t bytes, std::uint64_t alignment);
  void prepare_recursion(std::vector<Value>& arguments);
  Value recursive_call(Frame& callee, const std::vector<Value>& arguments);
  void finish_recursion();

  Frame& frame() { return frames_.back(); }

  LlvmModule& module_;
  DebugInfo& debug_;
  Builder out_;
  std::deque<Frame> frames_;
  std::map<std::string_view, Operand> addresses_;
  int constant_depth_ = 0;
  std::set<std::string_view> recursive_;  ///< The kernel is read again whenever it shows another.
  Operand depth_;                         ///< How many recursive calls are open.
};

/// Inline assembly: our headers' ways to reach OpenCL C, and the simplest instructions of PTX.
Value read_assembly(Builder& out, std::string_view code, std::string_view constraints,
                    const std::vector<LlvmType::Scalar>& results, const Value& arguments);

/// A register such as "tid.x" or "laneid".
Operand special_register(Builder& out, std::string_view name);

}  // namespace kernwerk::lang::from_cuda
