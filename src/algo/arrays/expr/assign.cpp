#include "algo/arrays/expr/input.hpp"

namespace kernwerk::detail {

Event assign(const Queue& queue, const Region& output, const Term& term, const CommandOptions& options) {
  using namespace arrays;
  const Input input{queue, "assign", term};
  input.require_matching_output(output);
  if (input.size() == 0) return queue.marker(options);

  const Variant variant = variant_for(queue.context().device());
  const std::size_t run = variant == Variant::serial ? 1 : input.run_length(output.element.size);
  const Kernel kernel = input.text(variant, run, &output).kernel(queue.context(), "expr/assign.cl", "assign");
  return input.launch(queue, kernel, Range{divide_up(input.size(), run)}, options.after, stored(output),
                      input.size());
}

}  // namespace kernwerk::detail
