// What CUDA C++ has without any #include. The files of this folder are compiled by Clang, with the ending .h,
// and reach OpenCL C through the inline assembly that llvm/assembly.cpp reads.
#pragma once

#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define CUDART_VERSION 13000

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global, used))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__
#define __inline_hint__
#define __grid_constant__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__ __align__
#define __launch_bounds__(threads, ...) __attribute__((launch_bounds(threads)))
#define __maxnreg__(count)
#define offsetof __builtin_offsetof
#define NULL 0

#define KW_FUNCTION __device__ __forceinline__
#define KW_CONSTEXPR __host__ __device__ __forceinline__ constexpr

// Returns an expression of OpenCL C, in which %1, %2 and so on are the inputs. Integers arrive there
// unsigned.
#define KW_RETURN(Result, expression, ...)                   \
  Result kw_result;                                          \
  asm("opencl " expression : "=r"(kw_result) : __VA_ARGS__); \
  return kw_result
// An error if a kernel can reach it.
#define KW_REFUSE(construct) asm volatile("refuse " construct)

typedef unsigned long size_t;
typedef long ptrdiff_t;
typedef long clock_t;

namespace kw_detail {
template <class A, class B>
struct Same {};
template <class A>
struct Same<A, A> {
  using type = A;
};
template <class T>
struct Plain {
  using type = T;
};
template <class T>
struct Plain<T&> : Plain<T> {};

template <class To, class From>
KW_FUNCTION To as(From value) {
  return __builtin_bit_cast(To, value);
}
}  // namespace kw_detail

namespace std {
typedef decltype(nullptr) nullptr_t;

template <class T>
class initializer_list {
 public:
  KW_CONSTEXPR initializer_list() = default;
  KW_CONSTEXPR const T* begin() const { return first_; }
  KW_CONSTEXPR const T* end() const { return first_ + size_; }
  KW_CONSTEXPR size_t size() const { return size_; }

 private:
  const T* first_ = nullptr;
  size_t size_ = 0;
};

template <class T>
KW_CONSTEXPR typename kw_detail::Plain<T>::type&& move(T&& value) {
  return static_cast<typename kw_detail::Plain<T>::type&&>(value);
}
template <class T>
KW_CONSTEXPR T&& forward(typename kw_detail::Plain<T>::type& value) {
  return static_cast<T&&>(value);
}
}  // namespace std

KW_FUNCTION void* operator new(size_t, void* place) noexcept { return place; }
KW_FUNCTION void* operator new[](size_t, void* place) noexcept { return place; }
__device__ void* operator new(size_t);
__device__ void* operator new[](size_t);
// Virtual destructors name these.
__device__ inline void operator delete(void*) noexcept {}
__device__ inline void operator delete[](void*) noexcept {}
__device__ inline void operator delete(void*, size_t) noexcept {}
__device__ inline void operator delete[](void*, size_t) noexcept {}

extern "C" __device__ int printf(const char* format, ...);
extern "C" __device__ __attribute__((noreturn)) void __kw_fault(const char* message);
KW_FUNCTION void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
KW_FUNCTION void* memset(void* to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }
KW_FUNCTION void __trap() { __builtin_trap(); }

#define assert(...) ((__VA_ARGS__) ? (void)0 : __kw_fault("the assertion '" #__VA_ARGS__ "' failed"))

// Vectors.

#define KW_VECTORS(name, T)                                                \
  struct name##1 {                                                         \
    T x;                                                                   \
  };                                                                       \
  struct alignas(2 * sizeof(T)) name##2 {                                  \
    T x, y;                                                                \
  };                                                                       \
  struct name##3 {                                                         \
    T x, y, z;                                                             \
  };                                                                       \
  struct alignas(sizeof(T) == 8 ? 16 : 4 * sizeof(T)) name##4 {            \
    T x, y, z, w;                                                          \
  };                                                                       \
  KW_CONSTEXPR name##1 make_##name##1(T x) { return {x}; }                 \
  KW_CONSTEXPR name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  KW_CONSTEXPR name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  KW_CONSTEXPR name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
KW_VECTORS(char, signed char)
KW_VECTORS(uchar, unsigned char)
KW_VECTORS(short, short)
KW_VECTORS(ushort, unsigned short)
KW_VECTORS(int, int)
KW_VECTORS(uint, unsigned)
KW_VECTORS(long, long)
KW_VECTORS(ulong, unsigned long)
KW_VECTORS(longlong, long long)
KW_VECTORS(ulonglong, unsigned long long)
KW_VECTORS(float, float)
KW_VECTORS(double, double)

#define KW_ALIGNED_VECTOR(name, T, bytes) \
  struct alignas(bytes) name {            \
    T x, y, z, w;                         \
  };                                      \
  KW_CONSTEXPR name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }
#define KW_ALIGNED_VECTORS(name, T) \
  KW_ALIGNED_VECTOR(name##4_16a, T, 16) KW_ALIGNED_VECTOR(name##4_32a, T, 32)
KW_ALIGNED_VECTORS(long, long)
KW_ALIGNED_VECTORS(ulong, unsigned long)
KW_ALIGNED_VECTORS(longlong, long long)
KW_ALIGNED_VECTORS(ulonglong, unsigned long long)
KW_ALIGNED_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  KW_CONSTEXPR dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x{x}, y{y}, z{z} {}
  KW_CONSTEXPR dim3(uint3 v) : x{v.x}, y{v.y}, z{v.z} {}
  KW_CONSTEXPR operator uint3() const { return {x, y, z}; }
};

// A thread's place.

#define KW_AXIS(axis, source)                          \
  __declspec(property(get = kw_##axis)) unsigned axis; \
  static KW_FUNCTION unsigned kw_##axis() { return __nvvm_read_ptx_sreg_##source##_##axis(); }
#define KW_PLACE(name, source)                               \
  struct kw_##name {                                         \
    KW_AXIS(x, source)                                       \
    KW_AXIS(y, source)                                       \
    KW_AXIS(z, source)                                       \
    KW_FUNCTION operator uint3() const { return {x, y, z}; } \
    KW_FUNCTION operator dim3() const { return {x, y, z}; }  \
  };                                                         \
  static constexpr __device__ kw_##name name{};
KW_PLACE(threadIdx, tid)
KW_PLACE(blockIdx, ctaid)
KW_PLACE(blockDim, ntid)
KW_PLACE(gridDim, nctaid)
constexpr __device__ int warpSize = 32;

// Memory.

#define KW_HINTED_LOAD(name)             \
  template <class T>                     \
  KW_FUNCTION T name(const T* address) { \
    return *address;                     \
  }
#define KW_HINTED_STORE(name)                                                   \
  template <class T>                                                            \
  KW_FUNCTION void name(T* address, typename kw_detail::Plain<T>::type value) { \
    *address = value;                                                           \
  }
KW_HINTED_LOAD(__ldg)
KW_HINTED_LOAD(__ldca)
KW_HINTED_LOAD(__ldcg)
KW_HINTED_LOAD(__ldcs)
KW_HINTED_LOAD(__ldlu)
KW_HINTED_LOAD(__ldcv)
KW_HINTED_STORE(__stwb)
KW_HINTED_STORE(__stcg)
KW_HINTED_STORE(__stcs)
KW_HINTED_STORE(__stwt)

// By the tags of pointers.cpp.
KW_FUNCTION unsigned __isShared(const void* address) { return (size_t)address >> 61 == 2; }
KW_FUNCTION unsigned __isLocal(const void* address) { return (size_t)address >> 61 == 3; }
KW_FUNCTION unsigned __isGlobal(const void* address) { return (size_t)address >> 62 != 1; }

// clang.cpp adds the other parts.
// clang-format off
#include <kernwerk_intrinsics.h>
#include <kernwerk_math.h>
#include <kernwerk_barriers.h>
#include <kernwerk_refused.h>
// clang-format on
