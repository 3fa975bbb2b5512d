// Finds the overruns of a kernel that cannot be rewritten, such as a cubin.
//
// Each array gets a margin on both sides. A write into a margin shows afterwards. A read from one shows when
// the results change with what the margin holds. So the kernel runs once with zeros in all margins, and then
// once for each array, with ones in its margins.

#include <algorithm>

#include "run/checking.hpp"
#include "run/operands.hpp"
#include "runtime/library.hpp"
#include "support/digest.hpp"
#include "support/fail.hpp"

namespace kernwerk::command {
namespace {

constexpr std::size_t least_margin = 1 << 20, largest_margin = 1 << 28;
constexpr std::size_t no_array = SIZE_MAX;

/// Results may also change because atomics come in another order. That will not keep step with the margin so
/// many times.
constexpr int confirmations = 10;

/// A copy of an array on the device, between two margins.
class FramedArray {
 public:
  /// The margin after the array has room for as many elements as `longest`, within limits.
  FramedArray(const Queue& queue, const detail::Region& array, std::size_t longest, std::size_t most_bytes,
              unsigned char filling)
      : size_{array.bytes}, filling_{filling} {
    const std::size_t element = array.element.size, count = size_ / element;
    const std::size_t wanted = std::min(longest - count, largest_margin / element) + least_margin / element;
    const std::size_t room = most_bytes / element - std::min(count, most_bytes / element);
    const std::size_t reachable = size_ + std::min(wanted, room) * element;
    whole_ = Bytes{queue.context(), least_margin + reachable, uninitialized};
    queue.fill(whole_, filling);
    queue.copy(Bytes{array.as(detail::element_type<unsigned char>)}, whole_.view(least_margin, size_));
    argument_ = region_of(whole_.view(least_margin, reachable)).as(array.element);
  }

  Argument argument() const { return argument_; }

  /// Throws if the kernel has written into a margin.
  std::string digest_of_array(const Queue& queue) const {
    const std::vector<unsigned char> bytes = queue.read(whole_);
    const auto is_intact = [&](std::span<const unsigned char> margin) {
      return std::ranges::count(margin, filling_) == std::ssize(margin);
    };
    if (!is_intact(std::span{bytes}.first(least_margin)))
      fail(ErrorKind::fault, "out-of-bounds write before the start of the array");
    if (!is_intact(std::span{bytes}.subspan(least_margin + size_)))
      fail(ErrorKind::fault, "out-of-bounds write past the array's {} elements",
           size_ / argument_.element.size);
    return digest({reinterpret_cast<const char*>(bytes.data()) + least_margin, size_});
  }

 private:
  using Bytes = Buffer<unsigned char>;

  std::size_t size_;
  unsigned char filling_;
  Bytes whole_;
  detail::Region argument_;  ///< With the margin after it, which thus comes along if the launch makes a copy.
};

/// Runs the kernel with ones in the margins of the argument `marked`, and gives a digest of its results.
std::string run_framed(const PlannedLaunch& launch, std::size_t marked) {
  const Queue& queue = launch.queue;
  const lang::KernelSignature& signature = signature_of(launch.kernel);
  std::vector<Operand> operands = launch.operands;
  std::size_t longest = launch.work_items;
  std::vector<Argument> arguments = upload_operands(queue, signature, operands);
  const auto region = [&](std::size_t i) { return operands[i].region(); };
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].is_buffer()) longest = std::max(longest, region(i).bytes / region(i).element.size);
  }

  std::vector<std::optional<FramedArray>> frames(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].is_buffer()) continue;
    const bool is_constant = signature.parameters[i].kind == lang::ParameterKind::constant_pointer;
    const std::size_t most_bytes =
        is_constant ? queue.context().device().properties().constant_memory_bytes : SIZE_MAX;
    arguments[i] =
        frames[i].emplace(queue, region(i), longest, most_bytes, i == marked ? 0xff : 0).argument();
    queue.finish();
    operands[i].release();
  }
  queue.launch_with(launch.kernel, launch.range, arguments, launch.options);
  queue.finish();

  std::string results;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (const std::optional<FramedArray>& frame = frames[i]) {
      for_parameter(signature, i, [&] { results += frame->digest_of_array(queue); });
    } else if (operands[i].is_output()) {
      operands[i].download(queue);
      results += digest(operands[i].array().bytes);
    }
  }
  return results;
}

}  // namespace

void rehearse_with_margins(const PlannedLaunch& launch) {
  const std::string usual = run_framed(launch, no_array);
  for (std::size_t i = 0; i < launch.operands.size(); ++i) {
    if (!launch.operands[i].is_buffer()) continue;
    int times = 0;
    while (times < confirmations && run_framed(launch, i) != usual && run_framed(launch, no_array) == usual)
      ++times;
    if (times < confirmations) continue;
    for_parameter(signature_of(launch.kernel), i, [] {
      fail(ErrorKind::fault, "out-of-bounds read: the results depend on the memory around the array");
    });
  }
}

}  // namespace kernwerk::command
