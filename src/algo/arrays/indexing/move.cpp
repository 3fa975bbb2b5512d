#include <kernwerk/indexing.hpp>

#include <bit>

#include "algo/arrays/expr/input.hpp"
#include "support/fail.hpp"

namespace kernwerk::detail {

Event move_by_index(const Queue& queue, bool gathers, const Region& input, const Term& indices,
                    const Region& output, const IndexOptions& options) {
  using namespace arrays;
  const char* what = gathers ? "gather" : "scatter";
  const Input chosen{queue, what, indices};
  const std::size_t count = count_of(gathers ? output : input);
  const std::size_t limit = count_of(gathers ? input : output);
  if (chosen.size() != count) {
    fail(ErrorKind::invalid_argument, "{}: there are {} indices, but the {} has {} elements", what,
         chosen.size(), gathers ? "output" : "input", count);
  }
  require_context(queue, input, fmt::format("{}: the input", what));
  chosen.require_output(output, count_of(output));
  if (overlap(input, output)) fail(ErrorKind::invalid_argument, "{}: the output overlaps the input", what);
  if (count == 0) return queue.marker({options.after});

  const std::size_t size = input.element.size;
  const ElementType word =
      word_of(std::size_t{1} << std::countr_zero(size | alignment_of(input) | alignment_of(output) | 16U));
  KernelText text = chosen.text(Variant::portable, 1);
  text.type("Word", word).define("WORDS", size / word.size).define("GATHERS", gathers);
  const Kernel kernel = text.kernel(queue.context(), "indexing/move.cl", "move_by_index");
  const auto move = [&](const Queue& part, const std::vector<Event>& after,
                        const Buffer<std::uint64_t>& report) {
    return chosen.launch(part, kernel, Range{count * (size / word.size)}, after, input.as(word),
                         output.as(word), limit, report);
  };
  if (options.skip_out_of_range) return move(queue, options.after, {});

  return as_one_command(queue, options.after, [&](const Queue& part) {
    const auto report = part.temporary<std::uint64_t>(3);
    const auto seen = std::make_shared<std::array<std::uint64_t, 3>>();
    part.fill(report, 0);
    move(part, {}, report);
    transfer(part, place(report), host_place(*seen, seen), {}, false);
    part.call([seen, what, limit, is_signed = is_signed_integer(chosen.type())] {
      const auto [failed, position, index] = *seen;
      if (failed == 0) return;
      fail(ErrorKind::fault, "{}: index {}, at position {}, is out of range for {} elements", what,
           is_signed ? std::to_string(static_cast<std::int64_t>(index)) : std::to_string(index), position,
           limit);
    });
  });
}

}  // namespace kernwerk::detail
