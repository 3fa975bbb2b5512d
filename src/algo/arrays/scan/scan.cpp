#include <kernwerk/scan.hpp>

#include <algorithm>
#include <cmath>

#include "algo/arrays/expr/input.hpp"
#include "support/fail.hpp"

namespace kernwerk::detail {
namespace {

using namespace arrays;

/// The look-back kernel's tree.
constexpr std::size_t levels = 5;
constexpr std::size_t max_tiles = (std::size_t{1} << 5 * levels) - 1;
/// Keeps the counter out of the cache lines that are polled.
constexpr std::size_t board_header = 16;
constexpr std::size_t registers_per_unit = 65536;

constexpr std::array<std::byte, 16> zeros{};

struct Job {
  const Input& input;
  std::string_view code;
  const void* identity;
  const Region* stored_output;   ///< Null in a compaction.
  std::vector<Argument> output;  ///< The kernels' OUTPUT_PARAMETERS.
};

std::string_view addition(const ElementType& type) {
  if (type.scalar == Scalar::boolean) return "a | b";
  if (type.scalar == Scalar::i32) return "as_int(as_uint(a) + as_uint(b))";
  return type.scalar == Scalar::i64 ? "as_long(as_ulong(a) + as_ulong(b))" : "a + b";
}

KernelText text_for(const Job& job, Variant variant, std::size_t group, std::size_t run, std::size_t runs) {
  KernelText text = job.input.text(variant, run, job.stored_output);
  text.define("GROUP", group).define("RUNS", runs).define("ROUNDS", is_floating(job.input.type()));
  text.combine(job.code);
  return text;
}

void launch_last(const Queue& queue, const Job& job, const Kernel& kernel, const Range& range,
                 std::vector<Argument> arguments) {
  arguments.push_back(value_argument(job.identity, job.input.type()));
  arguments.insert(arguments.end(), job.output.begin(), job.output.end());
  job.input.launch_with(queue, kernel, range, {}, std::move(arguments));
}

/// False if there are too many tiles for it.
bool look_back(const Queue& queue, const Job& job) {
  const Parameters& parameters = parameters_for(queue.context().device(), Space::scan);
  const std::size_t count = job.input.size();
  const std::size_t size = job.input.type().size;
  const std::size_t run = job.input.run_length(size);
  const auto group = static_cast<std::size_t>(parameters.at("group"));
  // A narrow element takes a whole register. A short array is spread over more of the device.
  const std::size_t most_runs = count <= (1U << 22) ? 8 : static_cast<std::size_t>(parameters.at("runs"));
  const std::size_t runs =
      std::clamp<std::size_t>(most_runs * 16 / (run * std::max<std::size_t>(size, 4)), 1, most_runs);
  const std::size_t tiles = divide_up(count, group * runs * run);
  if (tiles > max_tiles) return false;

  KernelText text = text_for(job, Variant::cuda, group, run, runs);
  // Left alone, the compiler takes a few registers too many for the last group that could fit.
  const std::size_t registers = runs * run * divide_up(size, 4) + 32;
  if (runs > 8) text.define("RESIDENT", std::max<std::size_t>(registers_per_unit / (group * registers), 1));
  text.define("LEVELS", levels).define("BOARD_HEADER", board_header);
  const Kernel kernel = text.kernel(queue.context(), "scan/look_back.cl", "scan_tiles");
  Buffer<std::uint64_t> board;
  if (tiles > 1) {
    board = queue.temporary<std::uint64_t>(board_header + (tiles + tiles / 31) * divide_up(size, 4));
    queue.fill(board, 0);
  }
  launch_last(queue, job, kernel, groups(tiles, group), {argument(board), argument(tiles), argument(count)});
  return true;
}

void two_pass(const Queue& queue, const Job& job, Variant variant) {
  const Context& context = queue.context();
  const bool serial = variant == Variant::serial;
  const std::size_t count = job.input.size();
  const std::size_t group = group_size(context.device(), variant, 256);
  const std::size_t run = serial ? 8 : job.input.run_length(job.input.type().size);
  const std::size_t runs = 2;
  const std::size_t tile = group * run * runs;
  // Tiles are added up one after another, so a part must be short for a float's sake.
  const std::size_t most_tiles = serial ? 1024 : 256;
  const bool is_small = serial || count <= 4 * tile;
  const auto [parts, span] =
      partition(count, tile, is_small ? 1 : 32 * context.device().properties().compute_units, most_tiles);

  const KernelText text = text_for(job, variant, group, run, runs);
  const Kernel scan_parts = text.kernel(context, "scan/two_pass.cl", "scan_parts");
  const Region totals = temporary(queue, stored(job.input.type()), parts - 1);
  // As many blocks as a block has parts: the chains of additions are then shortest.
  const auto width = static_cast<std::size_t>(std::sqrt(parts)) + 1;
  const Region blocks = temporary(queue, totals.element, divide_up(parts - 1, width));
  if (parts > 1) {
    const Argument none = value_argument(job.identity, job.input.type());
    job.input.launch(queue, text.kernel(context, "scan/two_pass.cl", "total_parts"), groups(parts - 1, group),
                     {}, totals, span, none);
    launch(queue, text.kernel(context, "scan/two_pass.cl", "scan_totals"), groups(1, group), {},
           std::array{argument(totals), argument(blocks), argument(parts - 1), argument(width), none});
  }
  launch_last(queue, job, scan_parts, groups(parts, group),
              {argument(totals), argument(blocks), argument(width), argument(span), argument(count)});
}

Event run(const Queue& queue, const Job& job, const CommandOptions& options) {
  return as_one_command(queue, options.after, [&](const Queue& part) {
    const Variant variant = variant_for(queue.context().device());
    if (variant == Variant::cuda && look_back(part, job)) return;
    two_pass(part, job, variant == Variant::serial ? variant : Variant::portable);
  });
}

}  // namespace

Event scan(const Queue& queue, const Term& input, const Region& output, bool inclusive, std::string_view code,
           const void* identity, const CommandOptions& options) {
  const Input source{queue, inclusive ? "inclusive_scan" : "exclusive_scan", input};
  source.require_matching_output(output);
  if (source.size() == 0) return queue.marker(options);
  const Region target = stored(output);
  return run(queue,
             {source,
              identity ? code : addition(source.type()),
              identity ? identity : zeros.data(),
              &target,
              {argument(target), argument(inclusive)}},
             options);
}

Event compact(const Queue& queue, const Term& input, const Term& keep, const Region& output,
              const Buffer<std::uint64_t>& count, const CommandOptions& options) {
  if (length_of(input) != length_of(keep)) {
    fail(ErrorKind::invalid_argument, "compact: the input has {} elements, but the condition has {}",
         length_of(input), length_of(keep));
  }
  const Input source{queue, "compact", cast_term(keep, word_of(length_of(keep) > UINT32_MAX ? 8 : 4)), input};
  const std::size_t room = count_of(output);
  source.require_output(output, room);
  source.require_output(region_of(count), 1);
  if (overlap(output, region_of(count)))
    fail(ErrorKind::invalid_argument, "compact: the count overlaps the output");
  if (source.size() == 0) return queue.fill(count, 0, options);
  const Region target = stored(output);
  return run(queue,
             {source, "a + b", zeros.data(), nullptr, {argument(target), argument(room), argument(count)}},
             options);
}

std::size_t compact(const Queue& queue, const Term& input, const Term& keep, const Region& output,
                    const CommandOptions& options) {
  const auto count = queue.temporary<std::uint64_t>(1);
  const std::size_t kept = queue.read(count, {{compact(queue, input, keep, output, count, options)}})[0];
  if (kept > count_of(output)) {
    fail(ErrorKind::invalid_argument, "compact: {} elements are kept, but the output has room for {}", kept,
         count_of(output));
  }
  return kept;
}

}  // namespace kernwerk::detail
