// Times the image filters beside NPP or OpenCV and a plain copy, and checks a corner of every result.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstring>
#include <future>
#include <random>

#include "algo/image/launch.hpp"
#include "cases.hpp"
#include "support/fail.hpp"

namespace kernwerk::imaging {
namespace {

using Bytes = std::vector<std::uint8_t>;

/// "band=32,BATCH=2"
Parameters parsed(const std::string& text) {
  Parameters parameters;
  for (const std::string& pair : CLI::detail::split(text, ',')) {
    parameters[pair.substr(0, pair.find('='))] = std::stoi(pair.substr(pair.find('=') + 1));
  }
  return parameters;
}

/// Enough for any case. Read as floats, they are in [0, 255).
Bytes random_bytes(std::size_t side, bool as_floats) {
  Bytes bytes(side * side * sizeof(float));
  std::minstd_rand engine{1};
  for (std::size_t i = 0; i < bytes.size(); i += 4) {
    const auto bits = static_cast<std::uint32_t>(engine() * 2654435761U);
    const float value = static_cast<float>(bits >> 8) * (255 * 0x1p-24F);
    std::memcpy(&bytes[i], as_floats ? static_cast<const void*>(&value) : &bits, 4);
  }
  return bytes;
}

reference::Picture corner(const Case& job, const Bytes& bytes, const Extent& size, const Extent& part) {
  return reference::generate(part, job.channels, [&](long x, long y, long z, long c) -> double {
    const auto row = static_cast<std::size_t>(z) * size[1] + static_cast<std::size_t>(y);
    const auto index = (row * size[0]) * static_cast<std::size_t>(job.channels) +
                       static_cast<std::size_t>(x * job.channels + c);
    if (job.bytes) return bytes[index];
    float value = 0;
    std::memcpy(&value, &bytes[index * 4], 4);
    return value;
  });
}

/// The largest difference from the definition, away from where the corner was cut off.
double error_of(const Case& job, const reference::Picture& expected, const Bytes& result,
                const Extent& size) {
  const Extent part{expected.size[0] * 2 / 3, expected.size[1] / 2, (expected.size[2] + 1) / 2};
  const reference::Picture found = corner(job, result, size, part);
  double worst = 0;
  reference::generate(part, job.channels, [&](long x, long y, long z, long c) {
    const double error = std::abs(found.at(x, y, z, c) - expected.at(x, y, z, c));
    return worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  });
  return worst;
}

void compare(const Queue& queue, const Case& job, std::size_t side, Bytes& host,
             const std::vector<std::string>& settings) {
  const Context& context = queue.context();
  const Extent size = job.size(side), result_size = job.result_size(size);
  const auto bytes_of = [&](const Extent& of) {
    return of[0] * of[1] * of[2] * static_cast<std::size_t>(job.channels) * (job.bytes ? 1 : 4);
  };
  const Buffer<std::uint8_t> from{context, host}, to{context, host.size()};
  const auto pixels = [&](const Buffer<std::uint8_t>& buffer, const Extent& of) {
    return job.bytes ? Pixels{buffer, of, {job.channels}} : Pixels{buffer.as<float>(), of, {job.channels}};
  };
  const auto finish = [&] { queue.finish(); };
  const std::size_t moved = (bytes_of(size) + bytes_of(result_size)) / 2;

  std::vector<Contender> contenders{
      {"copy", {[&] { queue.copy(from.view(0, moved), to.view(0, moved)); }, finish}}};
  std::vector<std::future<void>> builds;
  for (const std::string& setting : settings) {
    const auto start = [&, parameters = setting.empty() ? Parameters{} : parsed(setting)] {
      const Forced forced{"image", "", parameters};
      job.run(queue, pixels(from, size), pixels(to, result_size));
    };
    builds.push_back(std::async(std::launch::async, start));
    contenders.push_back(
        {"kernwerk " + setting, {start, finish}, [&, start] {
           queue.fill(to, 0);
           start();
           return queue.read(to.view(0, job.volume ? bytes_of(size) : bytes_of({result_size[0], 128})));
         }});
  }
  for (std::future<void>& build : builds) build.get();
  [[maybe_unused]] const auto add = [&](const std::vector<Contender>& peers) {
    contenders.insert(contenders.end(), peers.begin(), peers.end());
  };
#ifdef WITH_NPP
  if (context.device().backend() == Backend::cuda) add(npp(job, queue, from, static_cast<int>(side)));
#endif
#ifdef WITH_OPENCV
  if (context.device().kind() == DeviceKind::cpu) add(opencv(job, host, static_cast<int>(side)));
#endif

  std::vector<Timed> timed(contenders.size());
  std::ranges::transform(contenders, timed.begin(), &Contender::timed);
  const std::vector<double> seconds = median_seconds(timed, 5, 0.004);

  const Extent part = job.volume ? Extent{32, 16, 16} : Extent{400, 100};
  const reference::Picture expected = job.definition(corner(job, host, size, part));
  fmt::print("{}, {}\n", job.name, size_text(size));
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    const Contender& it = contenders[i];
    const double error = it.result ? error_of(job, expected, it.result(), result_size) : 0;
    fmt::print("  {:44} {:9.4f} ms {:6.2f}x kernwerk's time   {}\n", it.name, seconds[i] * 1e3,
               seconds[i] / seconds[1], it.result ? fmt::format("error {:.1e}", error) : "");
    if (it.name.starts_with("kernwerk") && error > (job.bytes ? 0.501 : 1e-3)) {
      fail(ErrorKind::numerical, "{} is wrong", job.name);
    }
  }
}

}  // namespace
}  // namespace kernwerk::imaging

int main(int argc, char** argv) try {
  using namespace kernwerk;
  CLI::App app{"Times the image filters on KERNWERK_DEVICE, or the default device."};
  std::vector<std::string> names, known, settings;
  for (const imaging::Case& job : imaging::all_cases()) known.push_back(job.name);
  std::size_t side = 8192;
  app.add_option("case", names)->check(CLI::IsMember(known));
  app.add_option("--side", side, "Of the square image")->check(CLI::Range(400, 16384));
  app.add_option("--try", settings, "Other parameters to time too, as in band=32,BATCH=2");
  CLI11_PARSE(app, argc, argv);
  settings.insert(settings.begin(), "");

  const Queue queue{Context{default_device()}};
  fmt::print("{}: {}\n", queue.context().device().id(), queue.context().device().name());
  std::map<bool, imaging::Bytes> inputs;
  for (const imaging::Case& job : imaging::all_cases()) {
    if (!names.empty() && std::ranges::count(names, job.name) == 0) continue;
    if (!inputs.contains(job.bytes)) inputs[job.bytes] = imaging::random_bytes(side, !job.bytes);
    imaging::compare(queue, job, side, inputs[job.bytes], settings);
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
