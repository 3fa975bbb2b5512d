#pragma once

// LLVM's operations on numbers, as expressions of OpenCL C. Where C++ leaves the result open and programs
// rely on it all the same, as for long shifts and floats past an integer's range, it is the GPU's.

#include <string_view>

#include "lang/from_cuda/builder.hpp"

namespace kernwerk::lang::from_cuda {

// Each takes one lane: a scalar, or the two halves of a wide integer. An operation that is unknown is
// refused.

Value binary(Builder& out, std::string_view opcode, bool cannot_overflow, const Value& a, const Value& b);
Operand compare(Builder& out, std::string_view predicate, const Value& a, const Value& b);
Value convert(Builder& out, std::string_view opcode, const Value& from, const std::vector<ValueType>& to);

/// `name` is "fshl" for llvm.fshl.i32, and "sadd.sat" for llvm.sadd.sat.i8.
Value intrinsic(Builder& out, std::string_view name, ValueType result, const Value& arguments);

}  // namespace kernwerk::lang::from_cuda
