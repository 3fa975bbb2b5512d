#pragma once

#include <map>
#include <mutex>

#include <kernwerk/classify/classifier.hpp>

#include "compute/common.hpp"

namespace kernwerk::classify {

/// The text of each kernel file in this folder.
const std::map<std::string_view, std::string_view>& embedded_files();

using Defines = std::map<std::string, std::string>;

/// In OpenCL C.
std::string sample_type(const Pixels& pixels);

Buffer<std::uint8_t> bytes_of(const Pixels& pixels);

/// What the classifiers that come from one another share: a device, and the kernels built for it.
class SharedDevice {
 public:
  /// The device decides it, unless a `Forced` for "classify" does.
  struct Shape {
    bool cpu = false;
    bool fp64 = false;
  };

  explicit SharedDevice(const Context& context);

  /// Of the files' texts, one after another.
  Kernel kernel(const std::vector<std::string_view>& files, const Defines& defines, std::string_view name);

  const Context context;
  const Shape shape;

 private:
  std::mutex mutex_;
  std::map<std::string, Program> programs_;
};

/// A method's numbers, laid out as its kernel reads them.
struct Tables {
  std::vector<std::string_view> files;
  Defines defines;
  std::size_t entries = 0;           ///< Classes, neighbours or trees.
  std::vector<std::uint32_t> words;  ///< The bits of the kernel's structs.
  std::vector<std::uint32_t> roots;  ///< Where each tree starts, and where the last ends.
  std::vector<double> centre;        ///< Taken from each pixel, so that floats lose less.
  std::vector<double> exact;
  std::array<float, 4> rounding{};
  double reject = 0;
};

Tables tables_of(const Model& model, const SharedDevice& shared_device);

Classifier make_classifier(const std::shared_ptr<SharedDevice>& shared_device, const Model& model,
                           const ClassifierOptions& options);

}  // namespace kernwerk::classify
