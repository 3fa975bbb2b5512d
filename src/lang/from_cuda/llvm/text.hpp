#pragma once

// LLVM IR as Clang 14 and later print it: tokens, types, and an index of a module's parts. Everything here
// points into the text.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lang/from_cuda/kernel.hpp"

namespace kernwerk::lang::from_cuda {

/// A token is a word or number with any sigil, a quoted string, or one other character.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_{text} {}

  std::string_view peek() const { return Cursor{*this}.next(); }
  std::string_view next();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  std::uint64_t number();
  /// A token; or, from an opening bracket, everything up to its match.
  std::string_view group();
  std::string_view rest() const { return rest_; }

  [[noreturn]] void unreadable() const;

 private:
  std::string_view rest_;
};

/// The bytes of a token such as c"a\0A".
std::string unquote(std::string_view token);

/// What follows `key` in `text` as a number, or `otherwise`.
std::uint64_t number_after(std::string_view text, std::string_view key, std::uint64_t otherwise);

struct LlvmType {
  enum class Kind { nothing, integer, real, pointer, array, vector, record };

  struct Scalar {
    std::uint64_t offset;
    ValueType type;
  };

  Kind kind = Kind::nothing;
  int bits = 0;
  std::uint64_t count = 0;  ///< Of an array's, vector's or record's members.
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
  std::vector<const LlvmType*> members;  ///< An array or vector lists one.
  std::vector<std::uint64_t> offsets;    ///< Of a record's members.

  const LlvmType& member(std::uint64_t i) const { return *members.at(kind == Kind::record ? i : 0); }
  std::uint64_t offset(std::uint64_t i) const {
    return kind == Kind::record ? offsets.at(i) : i * member(0).bytes;
  }
  /// What a value of the type is split into. An integer past 64 bits is two, the low one first.
  std::vector<Scalar> scalars() const;
};

struct LlvmFunction {
  std::string_view head;        ///< The line that defines or declares it.
  std::string_view parameters;  ///< With their brackets.
  std::string_view body;        ///< Empty if it is only declared.
};

struct LlvmGlobal {
  std::string_view line;
  std::string_view definition;  ///< From its type on.
  bool is_constant = false;
  bool is_external = false;
  bool is_private = false;  ///< The compiler made it, and another build may give its name to something else.
  bool is_shared = false;
};

class LlvmModule {
 public:
  explicit LlvmModule(std::string_view text);

  /// Reads a type, after any attributes before it.
  const LlvmType& type(Cursor& cursor);
  /// Whether a pointer to the function is made anywhere.
  bool is_address_taken(std::string_view function) const;
  bool is_kernel(std::string_view function) const;
  /// From __launch_bounds__; 0 without.
  std::uint64_t most_threads(std::string_view kernel) const;

  std::map<std::string_view, LlvmFunction> functions;  ///< Names have their sigils.
  std::map<std::string_view, LlvmGlobal> globals;
  std::unordered_map<std::string_view, std::string_view> metadata;

 private:
  LlvmType read_type(Cursor cursor);
  std::uint64_t annotation(std::string_view function, std::string_view key) const;

  std::string_view text_;
  std::unordered_map<std::string_view, std::string_view> named_types_;
  std::unordered_map<std::string_view, std::string_view> attributes_;
  std::unordered_map<std::string_view, std::vector<std::string_view>> annotations_;
  std::unordered_map<std::string_view, LlvmType> types_;
};

/// Removes the first line from `text`.
std::string_view take_line(std::string_view& text);

}  // namespace kernwerk::lang::from_cuda
