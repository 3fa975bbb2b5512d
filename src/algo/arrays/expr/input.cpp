#include "algo/arrays/expr/input.hpp"

#include <algorithm>
#include <bit>

#include "support/fail.hpp"

namespace kernwerk::arrays {
namespace {

using detail::Node;

/// OpenCL promises 1024 bytes for a kernel's arguments. The rest are the algorithm's.
constexpr std::size_t max_argument_bytes = 800;
constexpr std::size_t max_nodes = 5000;

bool same_view(const Region& a, const Region& b) {
  return location_of(a) == location_of(b) && a.bytes == b.bytes && a.element.size == b.element.size;
}

/// What a run is moved as. Only the width of the accesses depends on where a view starts, never a result.
std::string word_name(const Region& region, Variant variant, std::size_t run, std::size_t line_step) {
  const std::size_t size = region.element.size;
  const std::size_t bytes = std::min<std::size_t>(run * size, 16);
  const bool aligned = alignment_of(region) >= bytes && line_step * size % bytes == 0;
  return type_name(variant != Variant::serial && bytes > size && aligned ? word_of(bytes) : region.element);
}

}  // namespace

Input::Input(const Queue& queue, std::string_view what, Term term, Term second)
    : queue_{queue}, what_{what}, term_{std::move(term)}, second_{std::move(second)} {
  name_for(*term_);
  if (second_) name_for(*second_);
}

const std::string& Input::name_for(const Node& node) {
  if (const auto known = names_.find(&node); known != names_.end()) return known->second;
  require_type(queue_.context().device(), node.type, what_);
  if (names_.size() > max_nodes) {
    fail(ErrorKind::unsupported, "{}: the expression has more than {} operations", what_, max_nodes);
  }
  if (node.kind == Node::Kind::index) return names_[&node] = "index";
  if (node.operands.empty()) return names_[&node] = add_leaf(node);

  if (node.kind == Node::Kind::operation && node.type.lanes == 2)
    (node.type.scalar == Scalar::f64 ? with_complex_double_ : with_complex_float_) = true;
  std::array<std::string, 3> operands;
  for (std::size_t i = 0; i < node.operands.size(); ++i) operands.at(i) = name_for(*node.operands[i]);
  const std::string name = 't' + std::to_string(names_.size());
  steps_ += fmt::format("const {} {} = {}; ", type_name(node.type), name, code_of(node, operands));
  return names_[&node] = name;
}

std::string Input::add_leaf(const Node& node) {
  const bool is_array = node.kind == Node::Kind::array;
  if (is_array) {
    require_context(queue_, span_of(node.array), fmt::format("{}: an input", what_));
    for (const Leaf& leaf : leaves_) {
      if (leaf.node->kind == node.kind && same_view(leaf.region, span_of(node.array)) &&
          same_type(leaf.node->type, node.type)) {
        return leaf.name;
      }
    }
  }
  // A buffer is a pointer and an offset, and a scalar may be padded.
  argument_bytes_ += is_array ? 16 : node.type.size > 8 ? 24 : 8;
  if (argument_bytes_ > max_argument_bytes) {
    fail(ErrorKind::unsupported,
         "{}: an expression takes {} buffers or {} scalars at most: assign a part of it to a buffer", what_,
         max_argument_bytes / 16, max_argument_bytes / 8);
  }
  leaves_.push_back(
      {&node, is_array ? stored(span_of(node.array)) : Region{}, 'x' + std::to_string(leaves_.size())});
  return leaves_.back().name;
}

std::size_t Input::run_length(std::size_t also_bytes) const {
  std::size_t widest = also_bytes;
  for (const Leaf& leaf : leaves_) widest = std::max(widest, leaf.region.element.size);
  return std::max<std::size_t>(16 / widest, 1);
}

void Input::require_size(const Region& output, std::size_t count) const {
  require_context(queue_, output, fmt::format("{}: the output", what_));
  if (count_of(output) != count) {
    fail(ErrorKind::invalid_argument, "{}: the output has {} elements, but must have {}", what_,
         count_of(output), count);
  }
}

void Input::require_output(const Region& output, std::size_t count) const {
  require_size(output, count);
  for (const Leaf& leaf : leaves_) {
    if (overlap(leaf.region, output))
      fail(ErrorKind::invalid_argument, "{}: the output overlaps an input", what_);
  }
}

void Input::require_matching_output(const Region& output) const {
  require_size(output, size());
  for (const Leaf& leaf : leaves_) {
    if (overlap(leaf.region, output) && !same_view(leaf.region, output)) {
      fail(ErrorKind::invalid_argument, "{}: the output overlaps an input without being the same elements",
           what_);
    }
  }
}

KernelText Input::text(Variant variant, std::size_t run, const Region* output, std::size_t line_step) const {
  std::string inputs;
  for (const Leaf& leaf : leaves_) {
    const std::string type = type_name(leaf.node->type);
    inputs += leaf.node->kind == Node::Kind::scalar
                  ? fmt::format("SCALAR({}, {}) ", type, leaf.name)
                  : fmt::format("ARRAY({}, {}, {}) ", type, leaf.name,
                                word_name(leaf.region, variant, run, line_step));
  }
  KernelText text;
  text.define("INPUTS(ARRAY, SCALAR)", inputs).define("STEPS", steps_).define("RUN", run);
  text.type("Value", type())
      .define("RESULT", names_.at(term_.get()))
      .define("WARPS", variant == Variant::cuda);
  if (with_complex_float_) text.define("WITH_COMPLEX_FLOAT");
  if (with_complex_double_) text.define("WITH_COMPLEX_DOUBLE");
  if (second_) text.type("Second", second_->type).define("SECOND_RESULT", names_.at(second_.get()));
  if (output) text.define("OUTPUT_WORD", word_name(*output, variant, run, 0));
  return text;
}

Event Input::launch_with(const Queue& queue, const Kernel& kernel, const Range& range,
                         const std::vector<Event>& after, std::vector<detail::Argument> arguments) const {
  for (const Leaf& leaf : leaves_) {
    const Node& node = *leaf.node;
    arguments.push_back(node.kind == Node::Kind::array ? detail::argument(leaf.region)
                                                       : value_argument(node.value.data(), node.type));
  }
  return detail::launch(queue, kernel, range, {after}, arguments);
}

}  // namespace kernwerk::arrays
