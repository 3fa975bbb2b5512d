// Instantiates the templates of kernwerk.hpp, as users call them. `.ci/headers` compiles it with each
// compiler, for nvcc as a .cu file; nothing runs it.

#include <kernwerk/kernwerk.hpp>

namespace kw = kernwerk;

using Complex = std::complex<float>;
using Counts = kw::Buffer<std::uint64_t>;
using Floats = kw::Buffer<float>;

void memory(const kw::Context& context, const kw::Queue& queue, std::vector<float>& host) {
  const kw::Buffer copied{context, host};
  const Floats blank{context, 8, kw::uninitialized};
  const kw::ConstantBuffer<float> constant{context, host};
  const kw::PinnedBuffer<float> pinned{context, 8};
  const kw::ManagedBuffer<float> managed{context, 8};
  const kw::RegisteredBuffer<float> registered{context, kw::borrow(host)};
  host = queue.read(copied.view(1, 2).as<float>());
  queue.read(copied, host);
  queue.write(copied, host);
  queue.read_async(copied).wait();
  queue.read_async(copied, pinned);
  queue.read_async(copied, kw::borrow(host));
  queue.write_async(copied, std::vector<float>(8));
  queue.write_async(copied, registered);
  queue.copy(constant, managed);
  queue.fill(queue.temporary<float>(8), 1);
  queue.map(blank)[0] = 1;
  kw::pipeline(context, host, host, [](const kw::Queue&, const Floats&, const Floats&, std::size_t) {});
}

void launches(const kw::Queue& queue, const kw::Kernel& kernel, const Floats& a, std::vector<float>& host) {
  const kw::Event first = queue.launch(kernel, kw::Range{8}, a, 1.5f, 2);
  queue.launch(kernel, kw::Range{8, 8}, kw::LaunchOptions{.after = {first}}, a);
  const kw::DeviceGroup group{kw::find_devices("all")};
  group.run(group.kernel_from_source("", "k"), kw::Range{8}, kw::split(host, {.halo = 1}),
            kw::replicated(host), 1.5f);
}

void expressions(const kw::Array& array, const Floats& a, const kw::Buffer<kw::Half>& halves) {
  const kw::Expression<kw::Half> typed = kw::sqrt(halves * 0.5) + kw::cast<kw::Half>(a);
  const kw::Number two = kw::Number{2}.as<kw::BFloat16>();
  const kw::ArrayExpression mixed =
      kw::where(array > 0, typed * two, kw::cast<int>(array) + kw::indices({2, 4}));
  kw::apply(kw::Operation::add, {kw::cast(mixed, kw::DType::float32), 1});
  kw::result_type(kw::Operation::sqrt, {{array.dtype()}});
}

void arrays(const kw::Queue& queue, const Floats& a, const kw::Buffer<int>& i, const kw::Buffer<Complex>& z,
            const Counts& counts) {
  kw::assign(queue, a, kw::where(a > 0 && !kw::isnan(a), kw::sqrt(a) * 2 + i, -kw::pow(a, 2)));
  kw::assign(queue, i, (~i >> 1u) % kw::cast<int>(kw::indices(8)));
  kw::assign(queue, z, kw::exp(z) / kw::make_complex(a, kw::abs(z)));
  const kw::Operator<float> larger{"max(a, b)", 0};
  queue.fill(a, kw::sum(queue, a) + kw::dot(queue, a, a) + kw::mean(queue, a) + kw::minimum(queue, a) +
                    kw::variance(queue, a, {.sample = true}) + kw::maximum(queue, a, {.skip_nan = true}) +
                    kw::argmin(queue, a).value + kw::reduce(queue, a, larger));
  kw::sum(queue, kw::each_row(a, 2, 4), a);
  kw::mean(queue, kw::each_column(kw::matrix(a, 2, 4)), a);
  kw::variance(queue, a, a);
  kw::minimum(queue, a, a);
  kw::maximum(queue, a, a);
  kw::argmin(queue, a, counts);
  kw::argmax(queue, a, counts);
  kw::reduce(queue, a, a, larger);
  kw::inclusive_scan(queue, i, a);
  kw::inclusive_scan(queue, a, a, larger);
  kw::exclusive_scan(queue, i, a);
  kw::exclusive_scan(queue, a, a, larger);
  kw::compact(queue, a, a > 0, a);
  kw::compact(queue, a, a > 0, a, counts);
  kw::sort(queue, a, {.descending = true});
  kw::sort(queue, a, i);
  kw::argsort(queue, a, i);
  kw::gather(queue, a, i, a);
  kw::scatter(queue, a, i + 1, a);
  kw::histogram(queue, a, counts, 0, 1);
}

template <class T>
void matrices(const kw::Queue& queue, const kw::Buffer<T>& x) {
  const kw::Matrix<T> a = kw::matrix(x, 2, 2, {.layout = kw::Layout::column_major});
  kw::gemm(queue, a, a.transposed(), a);
  kw::gemm(queue, a, a, a, {.alpha = 2, .beta = 1});
  kw::gemv(queue, a, x, x);
  kw::transpose(queue, a, a);
}

void algebra(const kw::Queue& queue, const Floats& x, const kw::Buffer<Complex>& z,
             const kw::Matrix<kw::Half>& halves, const kw::Matrix<double>& a) {
  matrices(queue, x);
  matrices(queue, z);
  kw::gemm(queue, halves, halves, kw::matrix(x, 2, 2));
  kw::gemm(queue, a, a, a, {.alpha = 2});
  kw::solve(queue, a, a);
  kw::solve_lower(queue, a, a, {.unit_diagonal = true});
  kw::solve_upper(queue, a, a);
  kw::Lu{queue, a}.solve(queue, a);
  kw::Cholesky{queue, a}.solve(queue, a);
  kw::Lu{queue, a, {.allow_ill_conditioned = true}}.condition(queue);
  kw::Cholesky{queue, a}.condition(queue);
}

void random_numbers(const kw::Queue& queue, const Floats& a, const kw::Buffer<double>& wide,
                    const kw::Buffer<int>& i) {
  kw::fill_uniform(queue, a, 1);
  kw::fill_uniform(queue, wide, 1, {.low = -1});
  kw::fill_normal(queue, a, 1, {.mean = 2});
  kw::fill_normal(queue, wide, 1);
  kw::fill_integers(queue, i, 1, 6, 1);
}

void signals(const kw::Queue& queue, const Floats& a, const kw::Buffer<Complex>& z,
             const std::vector<float>& taps) {
  kw::Fft<float>{queue.context(), {8}, {.batch = 2}}.forward(queue, z, z);
  kw::RealFft<float>{queue.context(), {8, 8}}.inverse(queue, z, a);
  kw::Convolution<float>{queue.context(), taps, 8}.apply(queue, a, a);
  kw::OverlapSave<float>{queue.context(), taps}.process(queue, a, a);
  const kw::Pixels pixels{a, {2, 2}, {.channels = 2}};
  kw::gaussian_blur(queue, pixels, pixels, 1.5, {.border = kw::Border::wrap});
  kw::box_blur(queue, pixels, pixels, {3, 3});
}
