#pragma once

/// @file
/// Fourier transforms, and convolution by means of them.

#include <complex>
#include <concepts>
#include <memory>
#include <span>
#include <vector>

#include <kernwerk/queue.hpp>

namespace kernwerk {

/// Which direction is divided by the number of points, as in NumPy's `norm`.
enum class FftScaling {
  backward,  ///< The inverse.
  ortho,     ///< Both, by its square root.
  forward,
  none,
};

/// Options of an `Fft` or a `RealFft`.
struct FftOptions {
  Size batch = 1;  ///< Arrays that follow each other in one buffer.
  FftScaling scaling = FftScaling::backward;
};

/// Which results a convolution gives, for a row of n samples and a filter of m taps. The first three are
/// SciPy's.
enum class ConvolutionMode {
  full,      ///< n + m - 1 results.
  same,      ///< The n in the middle.
  valid,     ///< The n - m + 1 for which the filter lies inside the row.
  circular,  ///< n results of a row that repeats.
};

/// Options of a `Convolution`.
struct ConvolutionOptions {
  Size batch = 1;  ///< Rows that follow each other in one buffer.
  ConvolutionMode mode = ConvolutionMode::full;
  bool correlate = false;  ///< Correlates instead of convolving.
};

/// Options of an `OverlapSave`.
struct OverlapSaveOptions {
  Size channels = 1;         ///< A block holds one channel's samples after the other's.
  bool correlate = false;    ///< Makes it the matched filter: the taps are reversed and conjugated.
  bool interleaved = false;  ///< The channels take turns instead, as in a sound file.
};

namespace detail {

struct FftState;
struct ConvolutionState;
struct OverlapSaveState;

template <class T>
concept FftReal = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept FftSample =
    FftReal<T> || std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

struct Taps {
  template <FftSample T>
  explicit Taps(std::span<const T> taps)
      : data{taps.data()}, count{taps.size()}, real{FftReal<T>}, wide{sizeof(T) == (FftReal<T> ? 8 : 16)} {}

  const void* data;
  std::size_t count;
  bool real, wide;
};

class KERNWERK_API FftPlan : public Handle<const FftState> {
 public:
  FftPlan(const Context& context, const std::vector<Size>& shape, bool wide, bool real,
          const FftOptions& options);
  std::size_t size() const;
  std::size_t spectrum_size() const;
  Event transform(const Queue& queue, const Region& in, const Region& out, bool inverse,
                  const CommandOptions& options) const;
};

class KERNWERK_API ConvolutionPlan : public Handle<const ConvolutionState> {
 public:
  ConvolutionPlan(const Context& context, const Taps& taps, std::size_t length,
                  const ConvolutionOptions& options);
  std::size_t output_size() const;
  Event apply(const Queue& queue, const Region& in, const Region& out, const CommandOptions& options) const;
};

class KERNWERK_API OverlapSavePlan : public Handle<const OverlapSaveState> {
 public:
  OverlapSavePlan(const Context& context, const Taps& taps, const OverlapSaveOptions& options);
  Event process(const Queue& queue, const Region& in, const Region& out, const CommandOptions& options) const;
  Event reset(const Queue& queue, const CommandOptions& options) const;
};

}  // namespace detail

/// A plan for NumPy's `fftn` and `ifftn`, in float or double.
template <detail::FftReal Real>
class Fft {
 public:
  /// The shape has one to three lengths, of which the last is contiguous: `{rows, columns}`.
  Fft(const Context& context, const std::vector<Size>& shape, const FftOptions& options = {})
      : plan_{context, shape, std::same_as<Real, double>, false, options} {}

  /// The number of elements in a buffer of samples, for the whole batch.
  std::size_t size() const { return plan_.size(); }

  /// The number of elements in a buffer of spectra, which is the same.
  std::size_t spectrum_size() const { return plan_.spectrum_size(); }

  /// Transforms samples into spectra. `in` is left as it was, unless it shares memory with `out`, which it
  /// may.
  Event forward(const Queue& queue, const Buffer<std::complex<Real>>& in,
                const Buffer<std::complex<Real>>& out, const CommandOptions& options = {}) const {
    return plan_.transform(queue, region_of(in), region_of(out), false, options);
  }

  /// Transforms spectra back into samples. `in` and `out` may share memory here too.
  Event inverse(const Queue& queue, const Buffer<std::complex<Real>>& in,
                const Buffer<std::complex<Real>>& out, const CommandOptions& options = {}) const {
    return plan_.transform(queue, region_of(in), region_of(out), true, options);
  }

 private:
  detail::FftPlan plan_;
};

/// A plan for NumPy's `rfftn` and `irfftn`, in float or double. Where the samples' last length is n, the
/// spectrum's is n / 2 + 1.
template <detail::FftReal Real>
class RealFft {
 public:
  /// The shape is that of the samples: one to three lengths, of which the last is contiguous.
  RealFft(const Context& context, const std::vector<Size>& shape, const FftOptions& options = {})
      : plan_{context, shape, std::same_as<Real, double>, true, options} {}

  /// The number of reals in a buffer of samples, for the whole batch.
  std::size_t size() const { return plan_.size(); }

  /// The number of complex elements in a buffer of spectra, for the whole batch.
  std::size_t spectrum_size() const { return plan_.spectrum_size(); }

  /// Transforms samples into spectra. `in` is left as it was, unless it shares memory with `out`, which it
  /// may.
  Event forward(const Queue& queue, const Buffer<Real>& in, const Buffer<std::complex<Real>>& out,
                const CommandOptions& options = {}) const {
    return plan_.transform(queue, region_of(in), region_of(out), false, options);
  }

  /// Transforms spectra back into samples. `in` and `out` may share memory here too.
  Event inverse(const Queue& queue, const Buffer<std::complex<Real>>& in, const Buffer<Real>& out,
                const CommandOptions& options = {}) const {
    return plan_.transform(queue, region_of(in), region_of(out), true, options);
  }

 private:
  detail::FftPlan plan_;
};

/// Convolves or correlates rows of one length with a filter, in float, double or their complex types.
template <detail::FftSample T>
class Convolution {
 public:
  Convolution(const Context& context, std::span<const T> taps, Size length,
              const ConvolutionOptions& options = {})
      : plan_{context, detail::Taps{taps}, length, options} {}

  /// The number of results for the whole batch.
  std::size_t output_size() const { return plan_.output_size(); }

  /// `in` and `out` may share memory.
  Event apply(const Queue& queue, const Buffer<T>& in, const Buffer<T>& out,
              const CommandOptions& options = {}) const {
    return plan_.apply(queue, region_of(in), region_of(out), options);
  }

 private:
  detail::ConvolutionPlan plan_;
};

/// Filters an endless stream, which starts from silence. Copies share the stream.
template <detail::FftSample T>
class OverlapSave {
 public:
  OverlapSave(const Context& context, std::span<const T> taps, const OverlapSaveOptions& options = {})
      : plan_{context, detail::Taps{taps}, options} {}

  /// Gives one result for each sample of a block of any size. `in` and `out` may share memory. A block must
  /// run after the one before: use one in-order queue, or `after`.
  Event process(const Queue& queue, const Buffer<T>& in, const Buffer<T>& out,
                const CommandOptions& options = {}) const {
    return plan_.process(queue, region_of(in), region_of(out), options);
  }

  /// Starts a new stream.
  Event reset(const Queue& queue, const CommandOptions& options = {}) const {
    return plan_.reset(queue, options);
  }

 private:
  detail::OverlapSavePlan plan_;
};

}  // namespace kernwerk
