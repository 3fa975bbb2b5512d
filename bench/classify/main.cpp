// kernwerk's side of on_device.py, which makes the data, runs the peers and checks the results.
// bench_classify FOLDER METHOD PIXELS: trains on the folder's samples and prints "name value" lines.

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include <kernwerk/classify/classifier.hpp>

#include "measure/timing.hpp"

namespace kernwerk::classify {
namespace {

namespace fs = std::filesystem;

template <class T>
std::vector<T> load(const fs::path& path) {
  std::vector<T> values(fs::file_size(path) / sizeof(T));
  std::ifstream{path, std::ios::binary}.read(reinterpret_cast<char*>(values.data()),
                                             static_cast<std::streamsize>(values.size() * sizeof(T)));
  return values;
}

Model train_on(const fs::path& folder, std::string_view method) {
  Samples samples{.values = load<double>(folder / "samples"),
                  .classes = load<std::uint8_t>(folder / "labels")};
  samples.schema.bands.resize(samples.values.size() / samples.classes.size());
  for (int code = 0, last = std::ranges::max(samples.classes); code <= last; ++code)
    samples.schema.classes.push_back({code});
  return train(samples, {.method = static_cast<Method>(std::ranges::find(method_names, method) -
                                                       method_names.begin())});
}

void time_from_host(const Classifier& classifier, const Queue& queue, const Buffer<std::int16_t>& pixels,
                    const std::vector<std::uint8_t>& expected) {
  const PinnedBuffer<std::int16_t> pinned{queue.context(), pixels.size(), uninitialized};
  const PinnedBuffer<std::uint8_t> pinned_classes{queue.context(), expected.size()};
  queue.copy(pixels, pinned).wait();
  const std::vector<std::int16_t> pageable(pinned.begin(), pinned.end());
  std::vector<std::uint8_t> classes(expected.size());
  const std::vector<double> seconds =
      median_seconds({{[&] { queue.write(pixels, pinned); }},
                      {[&] { classifier.predict(std::span<const std::int16_t>{pinned}, pinned_classes); }},
                      {[&] { classifier.predict(pageable, classes); }}});
  if (classes != expected || !std::ranges::equal(pinned_classes, expected))
    throw std::runtime_error{"the results differ"};
  const auto count = static_cast<double>(expected.size());
  fmt::print("upload {}\npinned {}\npageable {}\n", count / seconds[0], count / seconds[1],
             count / seconds[2]);
}

void run(const fs::path& folder, std::string_view method, std::size_t least_count) {
  const Queue queue{Context{default_device()}};
  const Context& context = queue.context();
  const Model model = train_on(folder, method);
  std::size_t nodes = 0;
  for (const std::vector<Node>& tree : model.trees) nodes += tree.size();

  const Buffer<std::int16_t> given{context, load<std::int16_t>(folder / "pixels")};
  const std::size_t given_count = given.size() / model.schema.bands.size();
  const std::size_t copies = (least_count + given_count - 1) / given_count;
  const Buffer<std::int16_t> pixels{context, copies * given.size(), uninitialized};
  for (std::size_t copy = 0; copy < copies; ++copy)
    queue.copy(given, pixels.view(copy * given.size(), given.size()));
  const Buffer<std::uint8_t> classes{context, copies * given_count};

  const Classifier classifier{context, model};
  const double seconds =
      median_seconds({{[&] { classifier.predict(queue, pixels, classes); }, [&] { queue.finish(); }}})[0];
  fmt::print("nodes {}\ndevice {}\n", nodes, static_cast<double>(classes.size()) / seconds);
  const std::vector<std::uint8_t> results = queue.read(classes);
  std::ofstream{folder / "classes", std::ios::binary}.write(
      reinterpret_cast<const char*>(&results[results.size() - given_count]),
      static_cast<std::streamsize>(given_count));
  if (method == "ml") time_from_host(classifier, queue, pixels, results);
}

}  // namespace
}  // namespace kernwerk::classify

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error{"run it through bench/classify/on_device.py"};
  kernwerk::classify::run(argv[1], argv[2], std::stoul(argv[3]));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_classify: {}\n", error.what());
  return 1;
}
