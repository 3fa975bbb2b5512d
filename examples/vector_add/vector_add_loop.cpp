// Adds two vectors with the serial C function in add.c: vector_add_loop [PATH/add.c]

#include <algorithm>
#include <iostream>
#include <vector>

#include <kernwerk/loop.hpp>

namespace kw = kernwerk;

int main(int argc, char** argv) try {
  const int n = 1'000'003;
  const kw::Loop add = kw::Loop::from_file(argc > 1 ? argv[1] : EXAMPLE_DIR "/add.c");
  const kw::Context context{kw::default_device()};
  const kw::Queue queue{context};
  const kw::Buffer<float> a{context, std::vector(n, 1.f)}, b{context, std::vector(n, 2.f)}, c{context, n};
  add.run(queue, n, a, b, c);
  const auto right = std::ranges::count(queue.read(c), 3.f);
  std::cout << add.explain() << right << " of " << n << " sums are 3 on " << context.device().id() << '\n';
  return right == n ? 0 : 1;
} catch (const kw::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
