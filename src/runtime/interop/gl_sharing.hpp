#pragma once

// The runtime's half of the GL component. It is exported for that library alone, and calls no GL function.

#include <cstdint>
#include <optional>

#include <kernwerk/queue.hpp>

namespace kernwerk::backend {
struct GlResource;
}

namespace kernwerk::detail {

/// A buffer or an image that commands may use only while it is acquired.
class KERNWERK_API GlShare {
 public:
  /// `properties` name the GL context to OpenCL.
  static Context open(const Device& device, const std::vector<std::intptr_t>& properties);

  GlShare(const Context& context, unsigned buffer, std::size_t bytes);
  GlShare(const Context& context, unsigned target, unsigned texture, ImageFormat format,
          const Extent& extent);

  /// If not, `bytes` and `image` are ordinary ones.
  bool zero_copy() const { return resource_ != nullptr; }
  const Region& bytes() const { return bytes_; }
  const std::optional<Image>& image() const { return image_; }

  void acquire(const Queue& queue);
  /// Blocks until the queue has finished.
  void release(const Queue& queue);

  /// Keeps an error from a destructor for the queue's next wait.
  static void defer(const Queue& queue, std::exception_ptr error);

 private:
  Context context_;
  std::shared_ptr<backend::GlResource> resource_;
  Region bytes_;
  std::optional<Image> image_;
};

}  // namespace kernwerk::detail
