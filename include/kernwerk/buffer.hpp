#pragma once

/// @file
/// Arrays on a device, and host memory that a device can reach.

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

#include <kernwerk/device.hpp>
#include <kernwerk/scalar.hpp>

namespace kernwerk {

/// The type of `uninitialized`.
struct Uninitialized {
  explicit Uninitialized() = default;
};
/// Give this to a buffer's constructor to skip setting the elements to zero.
inline constexpr Uninitialized uninitialized{};

namespace detail {

struct Memory;

enum class MemoryKind { device, constant, pinned, registered, managed };

/// A buffer without its static type.
struct KERNWERK_API Region {
  std::shared_ptr<Memory> memory;  ///< Null in a default-constructed buffer.
  std::size_t offset = 0;          ///< In bytes.
  std::size_t bytes = 0;
  ElementType element;

  Region view(std::size_t first, std::size_t count) const;
  Region as(const ElementType& other) const;
  std::byte* host() const;
};

/// Zeros, a copy of `source`, or neither.
KERNWERK_API Region allocate(const Context& context, MemoryKind kind, const ElementType& element,
                             std::size_t count, bool zeroed, const void* source = nullptr);
KERNWERK_API Region register_memory(const Context& context, const ElementType& element, void* data,
                                    std::size_t count, std::shared_ptr<void> owner);

template <class R, class T>
concept RangeOf = std::ranges::contiguous_range<R> && std::ranges::sized_range<R> &&
    std::is_same_v<std::ranges::range_value_t<R>, T>;

/// The three ways in which every kind of memory is made.
template <class Base, MemoryKind kind>
class Allocated : public Base {
  using T = typename Base::value_type;

 public:
  Allocated() = default;
  Allocated(const Context& context, Size count)
      : Base{allocate(context, kind, element_type<T>, count, true)} {}
  Allocated(const Context& context, Size count, Uninitialized)
      : Base{allocate(context, kind, element_type<T>, count, false)} {}
  template <RangeOf<T> R>
  Allocated(const Context& context, const R& host)
      : Base{allocate(context, kind, element_type<T>, std::ranges::size(host), false,
                      std::ranges::data(host))} {}
  Allocated(const Context&, std::initializer_list<T>) = delete;
};

}  // namespace detail

/// An array on a device, or a part of one. Copies and views share the memory, which the last of them frees.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>, "buffers hold plain data");

 public:
  using value_type = T;

  Buffer() = default;

  /// Makes `count` elements that are zero.
  Buffer(const Context& context, Size count)
      : Buffer{detail::allocate(context, detail::MemoryKind::device, detail::element_type<T>, count, true)} {}
  /// Makes `count` elements with unspecified values.
  Buffer(const Context& context, Size count, Uninitialized)
      : Buffer{detail::allocate(context, detail::MemoryKind::device, detail::element_type<T>, count, false)} {
  }
  /// Copies a contiguous range, such as a `std::vector`, to the device.
  template <detail::RangeOf<T> R>
  Buffer(const Context& context, const R& host)
      : Buffer{detail::allocate(context, detail::MemoryKind::device, detail::element_type<T>,
                                std::ranges::size(host), false, std::ranges::data(host))} {}

  /// Deleted, because `{3}` could be a size or a value.
  Buffer(const Context&, std::initializer_list<T>) = delete;

  explicit Buffer(detail::Region region) : region_{std::move(region)} {}

  // Moving copies, so that a size never outlives its memory.
  Buffer(const Buffer&) = default;
  Buffer& operator=(const Buffer&) = default;
  ~Buffer() = default;

  /// The number of elements.
  std::size_t size() const { return region_.bytes / sizeof(T); }
  bool empty() const { return region_.bytes == 0; }

  /// A part of this buffer, in the same memory.
  Buffer view(Size first, Size count) const { return Buffer{region_.view(first, count)}; }

  /// A view of the same bytes as elements of another type.
  template <class U>
  Buffer<U> as() const {
    return Buffer<U>{region_.as(detail::element_type<U>)};
  }

  friend const detail::Region& region_of(const Buffer& buffer) { return buffer.region_; }

 private:
  detail::Region region_{{}, 0, 0, detail::element_type<T>};
};

/// Deduces the element type from the host's range.
template <std::ranges::contiguous_range R>
Buffer(const Context&, const R&) -> Buffer<std::ranges::range_value_t<R>>;

/// Device memory that kernels only read, at most `constant_memory_bytes` of it. It has the constructors of a
/// `Buffer`.
template <class T>
class ConstantBuffer : public detail::Allocated<Buffer<T>, detail::MemoryKind::constant> {
 public:
  using detail::Allocated<Buffer<T>, detail::MemoryKind::constant>::Allocated;
};

/// A buffer whose elements the host may also touch, whenever no queued work uses them.
template <class T>
class HostBuffer : public Buffer<T> {
 public:
  HostBuffer() = default;
  explicit HostBuffer(const detail::Region& region)
      : Buffer<T>{region}, data_{reinterpret_cast<T*>(region.host())} {}

  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + this->size(); }
  T& operator[](std::size_t index) const { return data_[index]; }
  HostBuffer view(Size first, Size count) const { return HostBuffer{region_of(*this).view(first, count)}; }

 private:
  T* data_ = nullptr;
};

/// Page-locked host memory: the fastest source and target of transfers. It has the constructors of a
/// `Buffer`.
template <class T>
class PinnedBuffer : public detail::Allocated<HostBuffer<T>, detail::MemoryKind::pinned> {
 public:
  using detail::Allocated<HostBuffer<T>, detail::MemoryKind::pinned>::Allocated;
};

/// Memory that moves to whoever uses it: CUDA's managed memory, or OpenCL's fine-grained shared virtual
/// memory. It has the constructors of a `Buffer`.
template <class T>
class ManagedBuffer : public detail::Allocated<HostBuffer<T>, detail::MemoryKind::managed> {
 public:
  using detail::Allocated<HostBuffer<T>, detail::MemoryKind::managed>::Allocated;
};

/// Host memory that kernwerk does not own. The caller keeps it alive until the work that uses it is done.
template <class T>
struct Borrowed {
  std::span<T> memory;
};

/// Lends host memory to an asynchronous transfer or a `RegisteredBuffer`, without a copy.
template <std::ranges::contiguous_range R>
requires std::ranges::borrowed_range<R>
auto borrow(R&& memory) {
  return Borrowed<std::remove_reference_t<std::ranges::range_reference_t<R>>>{memory};
}

/// The caller's own memory, page-locked or used in place for as long as this object and its work last.
template <class T>
class RegisteredBuffer : public HostBuffer<T> {
 public:
  RegisteredBuffer() = default;
  /// Uses memory that the caller keeps alive, as `kw::borrow` gives it.
  RegisteredBuffer(const Context& context, Borrowed<T> host)
      : RegisteredBuffer{context, host.memory, nullptr} {}
  /// Takes the vector over.
  RegisteredBuffer(const Context& context, std::vector<T>&& host)
      : RegisteredBuffer{context, std::make_shared<std::vector<T>>(std::move(host))} {}

  /// Uses memory that `owner` keeps alive, and holds `owner` until the last view and its work are gone.
  RegisteredBuffer(const Context& context, std::span<T> host, const std::shared_ptr<void>& owner)
      : HostBuffer<T>{
            detail::register_memory(context, detail::element_type<T>, host.data(), host.size(), owner)} {}

 private:
  RegisteredBuffer(const Context& context, const std::shared_ptr<std::vector<T>>& host)
      : RegisteredBuffer{context, *host, host} {}
};

}  // namespace kernwerk
