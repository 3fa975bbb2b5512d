#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "peers.hpp"

namespace kernwerk::gemm_parts {
namespace {

enum class Data { normal, positive, spread };

template <class To, class From>
std::vector<To> same_bytes(const std::vector<From>& from) {
  std::vector<To> to(from.size() * sizeof(From) / sizeof(To));
  std::memcpy(to.data(), from.data(), to.size() * sizeof(To));
  return to;
}

std::vector<float> draw(Data data, std::size_t count, std::mt19937& engine) {
  std::normal_distribution<float> normal;
  std::uniform_real_distribution<float> uniform;
  std::uniform_int_distribution exponent{-40, 40};
  std::vector<float> values(count);
  for (float& value : values) {
    value = data == Data::positive ? uniform(engine) : normal(engine);
    if (data == Data::spread) value = std::ldexp(value, exponent(engine));
  }
  return values;
}

template <class T>
std::vector<T> product(const Contender& contender) {
  contender.timed.start();
  contender.timed.finish();
  return same_bytes<T>(contender.result());
}

/// By the peer, in double.
std::vector<double> reference(const Device& device, Shape shape, const std::vector<float>& a,
                              const std::vector<float>& b, bool absolute) {
  const auto widened = [&](const std::vector<float>& values) {
    std::vector<double> wide(values.begin(), values.end());
    for (double& value : wide) value = absolute ? std::abs(value) : value;
    return same_bytes<std::byte>(wide);
  };
  shape.type = Type::f64;
  return product<double>(peers(device, {shape, widened(a), widened(b)}).at(0));
}

/// The norm of the error, relative to the product's; and its largest element, relative to |a||b|.
std::array<double, 2> errors(const std::vector<float>& found, const std::vector<double>& exact,
                             const std::vector<double>& bound) {
  double error = 0, size = 0, largest = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double difference = found[i] - exact[i];
    error += difference * difference;
    size += exact[i] * exact[i];
    largest = std::max(largest, std::abs(difference) / bound[i]);
  }
  return {std::sqrt(error / size), largest};
}

}  // namespace

void compare_accuracy(const Queue& queue) {
  const Device& device = queue.context().device();
  std::mt19937 engine{1};
  for (const Shape& shape :
       {Shape{256, 256, 256}, Shape{512, 512, 512}, Shape{768, 768, 768}, Shape{1000, 1000, 1000},
        Shape{8192, 256, 256}, Shape{2048, 2048, 128}, Shape{256, 256, 8192}, Shape{2048, 2048, 2048}}) {
    for (const auto& [data, name] :
         {std::pair{Data::normal, "normal"}, {Data::positive, "positive"}, {Data::spread, "spread"}}) {
      const std::vector<float> a = draw(data, shape.m * shape.k, engine),
                               b = draw(data, shape.k * shape.n, engine);
      const Operands operands{shape, same_bytes<std::byte>(a), same_bytes<std::byte>(b)};
      const std::vector<double> exact = reference(device, shape, a, b, false),
                                bound = reference(device, shape, a, b, true);
      const Contender peer = peers(device, operands).at(0);
      const auto own = errors(product<float>(ours(queue, operands, Arithmetic::fastest)), exact, bound);
      const auto theirs = errors(product<float>(peer), exact, bound);
      fmt::print("{:4} x {:4} x {:4} {:8}  norm {:.2e}, {:.2f}x {}  largest {:.2e}, {:.2f}x\n", shape.m,
                 shape.n, shape.k, name, own[0], own[0] / theirs[0], peer.name, own[1], own[1] / theirs[1]);
    }
  }
}

}  // namespace kernwerk::gemm_parts
