// Adds two vectors with the kernel in add.cl or add.cu: vector_add [PATH/add.cl | PATH/add.cu]

#include <algorithm>
#include <iostream>
#include <vector>

#include <kernwerk/kernwerk.hpp>

namespace kw = kernwerk;

int main(int argc, char** argv) try {
  const int n = 1'000'003;
  const kw::Context context{kw::default_device()};
  const kw::Queue queue{context};
  const kw::Kernel add =
      kw::Program::from_file(context, argc > 1 ? argv[1] : EXAMPLE_DIR "/add.cl").kernel("add");
  const kw::Buffer<float> a{context, std::vector(n, 1.f)}, b{context, std::vector(n, 2.f)}, c{context, n};
  queue.launch(add, kw::Range{n}, a, b, c);
  const auto right = std::ranges::count(queue.read(c), 3.f);
  std::cout << "1 + 2 = 3 in " << right << " of " << n << " elements on " << context.device().id() << '\n';
  return right == n ? 0 : 1;
} catch (const kw::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
