#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "algo/arrays/choice.hpp"
#include "algo/arrays/expr/node.hpp"
#include "algo/arrays/kernel_text.hpp"

namespace kernwerk::arrays {

using detail::Term;

template <class T>
detail::Argument argument_of(const T& value) {
  return detail::argument(value);
}
inline detail::Argument argument_of(const detail::Argument& argument) { return argument; }

/// An expression as the input of a kernel that includes expr/input.clh.
class Input {
 public:
  /// `what` names the algorithm in errors. `second` is as long as `term`.
  Input(const Queue& queue, std::string_view what, Term term, Term second = {});

  std::size_t size() const { return detail::length_of(term_); }
  const ElementType& type() const { return term_->type; }

  /// The elements in 16 bytes of its widest array, or of a type of `also_bytes`.
  std::size_t run_length(std::size_t also_bytes = 1) const;

  /// Throws unless `output` has `count` elements of the queue's context, and shares no byte with the arrays.
  void require_output(const Region& output, std::size_t count) const;

  /// The same for an output that is written element for element, and so may be one of the arrays.
  void require_matching_output(const Region& output) const;

  /// Runs start at multiples of `run` from a multiple of `line_step`. `output` is what store_run() writes.
  KernelText text(Variant variant, std::size_t run, const Region* output = nullptr,
                  std::size_t line_step = 0) const;

  /// The input's own arguments follow `leading`.
  template <class... Args>
  Event launch(const Queue& queue, const Kernel& kernel, const Range& range, const std::vector<Event>& after,
               const Args&... leading) const {
    return launch_with(queue, kernel, range, after, {argument_of(leading)...});
  }
  Event launch_with(const Queue& queue, const Kernel& kernel, const Range& range,
                    const std::vector<Event>& after, std::vector<detail::Argument> arguments) const;

 private:
  const std::string& name_for(const detail::Node& node);
  std::string add_leaf(const detail::Node& node);
  void require_size(const Region& output, std::size_t count) const;

  struct Leaf {
    const detail::Node* node;
    Region region;
    std::string name;
  };

  const Queue& queue_;
  std::string_view what_;
  Term term_;
  Term second_;
  std::unordered_map<const detail::Node*, std::string> names_;
  std::vector<Leaf> leaves_;
  std::size_t argument_bytes_ = 0;
  std::string steps_;
  bool with_complex_float_ = false;
  bool with_complex_double_ = false;
};

/// A value whose type is known only at run time.
inline detail::Argument value_argument(const void* value, const ElementType& type) {
  return {detail::Argument::Kind::value, value, stored(type)};
}

}  // namespace kernwerk::arrays
