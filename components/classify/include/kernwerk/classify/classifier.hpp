#pragma once

/// @file
/// Classifying pixels on a device.

#include <memory>
#include <span>
#include <variant>

#include <kernwerk/classify/model.hpp>
#include <kernwerk/queue.hpp>

namespace kernwerk::classify {

/// The result for a pixel that the model rejects. Other results are indices into the model's classes.
inline constexpr std::uint8_t unclassified = 254;
/// The result for a pixel that is masked or holds no data.
inline constexpr std::uint8_t no_data = 255;

/// Pixels on a device, in any of the types that a `Classifier` takes.
using Pixels = std::variant<Buffer<std::uint8_t>, Buffer<std::int16_t>, Buffer<std::uint16_t>, Buffer<float>,
                            Buffer<double>>;
/// Pixels on the host, in any of the types that a `Classifier` takes.
using HostPixels =
    std::variant<std::span<const std::uint8_t>, std::span<const std::int16_t>, std::span<const std::uint16_t>,
                 std::span<const float>, std::span<const double>>;

/// The order of the pixels' values in memory.
enum class Layout {
  interleaved,  ///< All bands of a pixel, then the next pixel.
  planar,       ///< All pixels of a band, then the next band.
};

/// From a number as the pixels store it to the number that the model's samples would have:
/// number * gain + bias. Where those were whole numbers, the result is rounded.
struct Conversion {
  double gain = 1;
  double bias = 0;

  bool operator==(const Conversion&) const = default;
};

/// How a `Classifier` reads the pixels' values.
struct ClassifierOptions {
  /// A value for each band, NaN where it has none; or several such rows. It gives `no_data`, as NaN and
  /// infinities always do.
  std::vector<double> nodata;
  bool zero_is_fill = false;            ///< A pixel that is 0 in every band gives `no_data` too.
  std::vector<Conversion> conversions;  ///< For each band, if the pixels are not stored as the samples were.
  /// A pixel that has one number in every band gives `no_data` too, if that is 65535, or -9999 or less.
  bool markers_are_fill = false;
};

/// Options of `Classifier::predict`.
struct PredictOptions {
  std::vector<Event> after;
  Layout layout = Layout::interleaved;
  Buffer<std::uint8_t> mask;        ///< If given, pixels where it is not 0 are `no_data`.
  Buffer<std::uint8_t> confidence;  ///< If given, it gets 0 to 100, or `no_data`.
};

namespace detail {
struct DeviceModel;
}

/// A model on a device. Copies share it, and any thread may use it.
class KERNWERK_API Classifier {
 public:
  Classifier(const Context& context, const Model& model, const ClassifierOptions& options = {});
  explicit Classifier(std::shared_ptr<const detail::DeviceModel> model) : model_{std::move(model)} {}

  /// Another model with the same options, and without building the same kernels again.
  Classifier with(const Model& model) const;

  const Context& context() const;

  Event predict(const Queue& queue, const Pixels& pixels, const Buffer<std::uint8_t>& classes,
                const PredictOptions& options = {}) const;

  /// Streams interleaved pixels of any number through the device, and returns when `classes` is complete.
  void predict(const HostPixels& pixels, std::span<std::uint8_t> classes) const;

 private:
  std::shared_ptr<const detail::DeviceModel> model_;
};

/// Gives each pixel the most frequent class in the square around it. In a tie it keeps its own class if that
/// is among the most frequent, and else takes the lowest. `unclassified` and `no_data` neither vote nor
/// change.
class KERNWERK_API MajorityFilter {
 public:
  /// `side` is odd, from 3 to 15. Classes are below `class_count`.
  MajorityFilter(const Context& context, Size side, Size class_count);

  Event apply(const Queue& queue, const Buffer<std::uint8_t>& map, const Buffer<std::uint8_t>& filtered,
              Size width, const CommandOptions& options = {}) const;

 private:
  std::size_t radius_;
  std::size_t class_count_;
  Kernel kernel_;
};

}  // namespace kernwerk::classify
