#pragma once

/// @file
/// What the transfers of a `Queue` take and return.

#include <cstddef>
#include <memory>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include <kernwerk/buffer.hpp>
#include <kernwerk/event.hpp>
#include <kernwerk/image.hpp>

namespace kernwerk {

class Queue;

/// Where a box lies in an array or an image. Opposite an image, an array's elements count as whole pixels.
struct Window {
  Origin origin{};
  Size row_pitch = 0;    ///< Elements from row to row; 0 if rows are as wide as the box. Not for images.
  Size slice_pitch = 0;  ///< Elements from slice to slice; 0 if slices are as high as the box.
};

/// Options of a read, a write or a copy. Without a box, both sides must be of one size.
struct CopyOptions {
  std::vector<Event> after;
  std::optional<Extent> box;  ///< Copies only this many columns, rows and slices, between the windows.
  Window from{};
  Window to{};
};

/// A vector that a queue is filling.
template <class T>
class Download : public Event {
 public:
  /// Waits, and hands the vector over, once.
  std::vector<T> get() {
    wait();
    if (values_->size() != size_)
      throw Error{ErrorKind::invalid_argument, "the download has been taken already"};
    return std::move(*values_);
  }

 private:
  friend class Queue;
  Download(Event event, std::shared_ptr<std::vector<T>> values)
      : Event{std::move(event)}, values_{std::move(values)}, size_{values_->size()} {}

  std::shared_ptr<std::vector<T>> values_;
  std::size_t size_;
};

/// What the host does with the elements of a `Mapping`.
enum class MapMode {
  read,
  write,  ///< The old contents are not fetched: set every element.
  read_write,
};

namespace detail {

struct MappingState;
KERNWERK_API void unmap(MappingState& mapping);

/// One side of a transfer: a region, an image, or host memory.
struct Place {
  const Region* region = nullptr;
  const Image* image = nullptr;
  void* host = nullptr;
  std::size_t host_bytes = 0;
  ElementType element{};
  std::shared_ptr<void> owner{};  ///< Of the host memory, where the queue keeps it alive.
};

inline Place place(const Region& region) { return {.region = &region, .element = region.element}; }
inline Place place(const Image& image) { return {.image = &image}; }

template <class T>
Place place(const Buffer<T>& buffer) {
  return place(region_of(buffer));
}

template <std::ranges::contiguous_range R>
Place host_place(const R& host, const std::shared_ptr<void>& owner = {}) {
  using T = std::ranges::range_value_t<R>;
  return {.host = const_cast<T*>(std::ranges::data(host)),
          .host_bytes = std::ranges::size(host) * sizeof(T),
          .element = element_type<T>,
          .owner = owner};
}

/// What a transfer of elements T may have on the device's side. An image checks T when it is used.
template <class D, class T>
concept Holds = std::derived_from<D, Buffer<T>> || std::derived_from<D, Image>;

template <class R>
concept WritableRange = std::ranges::contiguous_range<R> &&
    !std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<R>>>;

}  // namespace detail

/// A buffer's elements on the host. Until its last mapping ends, commands refuse the whole buffer.
template <class T>
class Mapping {
 public:
  Mapping(Mapping&& other) noexcept
      : state_{std::move(other.state_)}, elements_{std::exchange(other.elements_, {})} {}
  Mapping& operator=(Mapping&&) = delete;
  ~Mapping() = default;

  T* data() const { return elements_.data(); }
  std::size_t size() const { return elements_.size(); }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  T& operator[](std::size_t index) const { return elements_[index]; }

  /// Gives the elements back to the device, as the destructor does, but reports errors at once.
  void unmap() {
    elements_ = {};
    if (const auto state = std::move(state_)) detail::unmap(*state);
  }

 private:
  friend class Queue;
  Mapping(std::shared_ptr<detail::MappingState> state, std::span<T> elements)
      : state_{std::move(state)}, elements_{elements} {}

  std::shared_ptr<detail::MappingState> state_;
  std::span<T> elements_;
};

}  // namespace kernwerk
