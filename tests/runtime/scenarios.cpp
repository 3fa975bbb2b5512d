// Small programs whose whole run is the subject of a test. Each prints its result.

#include <clocale>
#include <iostream>
#include <locale>
#include <map>
#include <optional>
#include <tuple>

#include <kernwerk/kernwerk.hpp>

#include "lang/translate.hpp"
#include "runtime/library.hpp"

namespace kw = kernwerk;

namespace {

constexpr const char* source =
    "kernel void scale(global float* x, float by) { x[get_global_id(0)] *= by * 1.5e+0f; }";

int scaled(const kw::Queue& queue, const kw::Buffer<float>& x) {
  queue.write(x, std::vector(x.size(), 4.F));
  queue.launch(kw::Program::from_source(queue.context(), source).kernel("scale"), kw::Range{x.size()}, x,
               2.5);
  return static_cast<int>(queue.read(x).back());
}

void plain() {
  const kw::Queue queue{kw::Context{kw::default_device()}};
  std::cout << scaled(queue, {queue.context(), 1009}) << (kw::compile_count() > 0 ? " compiled" : " cached");
}

// Made before the drivers start, so destroyed after they end.
std::optional<kw::Queue> early_queue;
std::optional<kw::Kernel> early_kernel;
kw::Buffer<float> early_buffer;

void statics() {
  static const kw::Context context{kw::default_device()};
  static const kw::Buffer<float> buffer{context, 1009};
  static const kw::PinnedBuffer<float> pinned{context, 1009};
  early_queue.emplace(context);
  early_buffer = {context, 1 << 20};
  std::cout << scaled(*early_queue, buffer);
  early_kernel = kw::Program::from_source(context, source).kernel("scale");
  early_queue->launch(*early_kernel, kw::Range{1 << 20}, early_buffer, 1);
}

void comma() {
  const std::string before = kw::lang::to_standalone_cuda({source, "scale.cl"});
  std::locale::global(std::locale{""});
  const std::string name = std::setlocale(LC_ALL, nullptr);
  std::cout << std::localeconv()->decimal_point << ' ';
  plain();
  std::cout << (kw::lang::to_standalone_cuda({source, "scale.cl"}) == before ? " same" : " different")
            << (name == std::setlocale(LC_ALL, nullptr) ? " untouched" : " changed");
}

void fault() {
  const kw::Queue queue{kw::Context{kw::default_device()}};
  const auto program = kw::Program::from_source(
      queue.context(),
      "kernel void harmless(void) {} kernel void culprit(global int* nowhere) { *nowhere = 1; }");
  queue.launch(program.kernel("harmless"), kw::Range{1}).wait();
  queue.launch(program.kernel("culprit"), kw::Range{1}, nullptr);
  try {
    queue.finish();
  } catch (const kw::Error& error) {
    std::cout << (error.kind() == kw::ErrorKind::fault ? "fault: " : "other: ") << error.what();
  }
}

/// One kernel on many queues of two contexts at once, in ranges that grow and that gain or lose an offset.
void crowd() {
  const char* text = R"(kernel void count(global int* launches, float decay) {
    float x = 1;
    for (int i = 0; i < 100000; ++i) x = x * decay + 1;
    if (get_global_id(0) == get_global_offset(0) && x > 0) ++*launches;
  })";
  const std::array contexts{kw::Context{kw::default_device()}, kw::Context{kw::default_device()}};
  std::vector<std::tuple<kw::Queue, kw::Kernel, kw::Buffer<int>>> users;
  for (std::size_t i = 0; i < 6; ++i) {
    const kw::Context& context = contexts[i / 4];
    users.emplace_back(kw::Queue{context}, kw::Program::from_source(context, text).kernel("count"),
                       kw::Buffer<int>{context, 1});
  }
  for (int round = 0; round < 40; ++round) {
    for (int place = 0; const auto& [queue, kernel, launches] : users) {
      const int width = ++place == 6 ? round + 2 : 1;
      queue.launch(kernel, kw::Range{width}.group(1).offset(round % 3 == 0 ? place % 2 : 0), launches, 0.5);
    }
    for (const auto& user : users) std::get<kw::Queue>(user).finish();
  }
  for (const auto& [queue, kernel, launches] : users) std::cout << queue.read(launches)[0] << ' ';
}

void default_id() { std::cout << kw::default_device().id(); }

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)()> scenarios{{"plain", plain}, {"statics", statics},
                                                    {"comma", comma}, {"fault", fault},
                                                    {"crowd", crowd}, {"default", default_id}};
  scenarios.at(argc > 1 ? argv[1] : "")();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
