// Runs a kernel of its own and one of the library's, and reads no file.

#include <iostream>

#include <kernwerk/kernwerk.hpp>

namespace kw = kernwerk;

int main() try {
  const kw::Context context{kw::default_device()};
  const kw::Queue queue{context};
  const kw::Buffer<int> odd{context, 1009};
  const char* source =
      "kernel void odd(global int* out) { out[get_global_id(0)] = 2 * get_global_id(0) + 1; }";
  queue.launch(kw::Program::from_source(context, source).kernel("odd"), kw::Range{odd.size()}, odd);
  const auto sum = kw::sum(queue, odd);
  std::cout << "1009 odd numbers add up to " << sum << '\n';
  return sum == decltype(sum){1009} * 1009 ? 0 : 1;
} catch (const kw::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
