#include <cstring>
#include <kernwerk/random.clh>

#include "check.cuh"

struct Complex {
  float re, im;
  __device__ Complex operator*(const Complex& b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  __device__ bool operator==(const Complex& b) const { return re == b.re && im == b.im; }
};

template <class T, int N>
struct Stack {
  T items[N];
  int size = 0;
  __device__ void push(const T& item) { items[size++] = item; }
  __device__ T pop() { return items[--size]; }
};

struct Shape {
  __device__ virtual int area() const = 0;
  __device__ virtual ~Shape() {}
};
struct Square : Shape {
  int side;
  __device__ Square(int side) : side{side} {}
  __device__ int area() const override { return side * side; }
};
struct Wedge : Square {
  using Square::Square;
  __device__ int area() const override { return Square::area() / 2; }
};

struct Counted {
  int& count;
  __device__ ~Counted() { ++count; }
};

struct Fields {
  unsigned low : 3;
  int middle : 17;
  unsigned long long high : 40;
};

#pragma pack(push, 1)
struct Packed {
  char tag;
  double value;
  short rest;
};
#pragma pack(pop)

__device__ int twice(int x) { return 2 * x; }
__device__ __noinline__ int negated(int x) { return -x; }
__device__ void exchange(int& a, int& b) {
  const int old = a;
  a = b, b = old;
}
template <class... Terms>
__device__ auto sum_of(Terms... terms) {
  return (terms + ...);
}
__device__ int collatz_steps(unsigned n) {
  int steps = 0;
again:
  switch (n == 1 ? 2 : n % 2) {
    case 1:
      n = 3 * n + 1, ++steps;
      [[fallthrough]];
    case 0:
      n /= 2, ++steps;
      goto again;
  }
  return steps;
}

__global__ void objects(int* report) {
  const int t = threadIdx.x;
  CHECK(Complex{hide(1.f), 2} * Complex{3, hide(4.f)} == Complex{-5, 10});
  Stack<short2, 40> stack;
  for (short i = 0; i < hide(40); ++i) stack.push({i, short(-t)});
  Stack<short2, 40> copy = stack;
  copy.size = t % 40 + 1;
  CHECK(copy.items[hide(39)].y == -t && copy.pop().x == t % 40);

  int a = t, b = hide(7);
  exchange(a, t % 2 ? b : a);
  CHECK(t % 2 ? a == 7 && b == t : a == t && b == 7);
  const auto add = [&, step = t](long times) { b += step * times; };
  b = 0, add(2), add(hide(3L));
  CHECK(b == 5 * t && sum_of(t, hide(0.5), 'a') == t + 97.5);

  const Square square{t};
  const Wedge wedge{t};
  const Shape* shapes[] = {&square, &wedge};
  CHECK(shapes[hide(t) % 2]->area() == t * t / (1 + t % 2));
  int (*const functions[])(int) = {twice, negated};
  CHECK(functions[hide(t) % 2](t) == (t % 2 ? -t : 2 * t));
  int ended = 0;
  for (int i = 0; i < t; ++i) {
    const Counted guard{ended};
    if (i == 9) break;
  }
  CHECK(ended == min(t, 10) && collatz_steps(hide(27)) == 111);

  // The values of one turn of a loop trade places.
  unsigned older = 0, newer = 1;
  for (int i = 0; i < hide(20); ++i) newer += older, older = newer - older;
  CHECK(older == 6765 && newer == 10946);
}

__global__ void numbers(int* report) {
  CHECK(hide(-7) / hide(2) == -3 && hide(-7) % hide(2) == -1 && hide(-7) >> hide(1) == -4);
  CHECK(hide(-7u) / hide(2u) == 0x7ffffffc && hide(-7LL) / hide(2u) == -3);
  CHECK(hide(1ULL) << hide(40) == 0x10000000000);
  CHECK(int8_t(hide(200)) == -56 && uint8_t(hide<uint8_t>(200) + 100) == 44 && hide<int16_t>(-9) / 2 == -4);
  CHECK(hide<int8_t>(-1) < hide<int8_t>(1) && hide<int16_t>(-2) >> hide(1) == -1);
  CHECK(hide(true) + hide(true) == 2);
  CHECK(int(hide(-2.9f)) == -2 && float(hide(0xffffffffu)) == 0x1p32f && double(hide(-3LL)) == -3);
  CHECK(float(hide(0.1)) == 0.1f && hide(1.f) / hide(3.f) == 0x1.555556p-2f && hide(FLT_MIN) / 4 > 0);
  CHECK(!(hide(NAN) < 1) && !(hide(NAN) >= 1) && hide(NAN) != hide(NAN) && signbit(-hide(0.f)));
  CHECK((hide(0x12345678u) << 8 | hide(0x12345678u) >> 24) == 0x34567812);

  const Fields fields{hide(5u), hide(-60000), hide(0xfedcba9876ULL)};
  Fields each[2] = {fields, fields};
  each[hide(1)].middle += 1;
  CHECK(each[hide(1)].low == 5 && each[hide(1)].middle == -59999 && each[hide(1)].high == 0xfedcba9876);
  Packed packed[3] = {};
  packed[hide(1)] = {'x', hide(2.5), -3};
  CHECK(sizeof packed == 33 && packed[hide(1)].value == 2.5 && packed[hide(1)].rest == -3 && !packed[2].tag);
  unsigned char bytes[9];
  const double one = hide(1.0);
  memset(bytes, 0xab, hide(9));
  memcpy(bytes + hide(1), &one, hide(8));
  CHECK(bytes[0] == 0xab && bytes[1] == 0 && bytes[7] == 0xf0 && bytes[8] == 0x3f);

  const unsigned __int128 wide = (unsigned __int128)hide(0xfedcba9876543210) * hide(0x123456789abcdef1);
  CHECK(uint64_t(wide >> 64) == 0x121fa00ad77d7423 && uint64_t(wide) == 0x224a4396cc6d0110);
  CHECK((wide + 5) / hide(0x123456789abcdef1) == 0xfedcba9876543210);
  CHECK((wide + 5) % hide(0xfedcba9876543210) == 5);
  CHECK(-__int128(wide) >> hide(120) == -0x13);
  CHECK(-__int128(wide) / hide(-0x123456789abcdef1) == 0xfedcba9876543210);

  static_assert(sizeof(float3) == 12 && alignof(float4) == 16 && alignof(uchar2) == 2 &&
                alignof(double2) == 16);
  const float4 vectors[] = {make_float4(1, 2, 3, 4), make_float4(5, 6, hide(7.f), 8)};
  CHECK(vectors[hide(1)].z == 7 && ((const float2*)vectors)[hide(1)].y == 4);
  const uint4 drawn = kw_philox4x32_10(make_uint4(hide(0u), 0, 0, 0), make_uint2(0, 0));
  CHECK(drawn.x == 0x6627e8d5 && drawn.w == 0x9b00dbd8);
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

// Each level has a node of its own, which the deeper ones reach. The two functions call each other.
struct Link {
  int digit;
  const Link* outer;
};
__device__ __noinline__ int descend(int level, const Link* outer);
__device__ __noinline__ int descend_twice(int level, const Link* outer) {
  const Link link{level, outer};
  return descend(level - 1, &link) + descend(level - 1, outer) + link.digit;
}
__device__ __noinline__ int descend(int level, const Link* outer) {
  if (level > 0) return descend_twice(level, outer);
  int digits = 0;
  for (; outer; outer = outer->outer) digits = 10 * digits + outer->digit;
  return digits;
}

__device__ void quicksort(short* first, short* end) {
  if (end - first < 2) return;
  short* middle = first;
  for (short* each = first; each != end; ++each) {
    const short value = *each;
    if (value <= end[-1]) *each = *middle, *middle++ = value;
  }
  quicksort(first, middle - 1);
  quicksort(middle, end);
}

__global__ void recursion(int* report) {
  const int t = threadIdx.x;
  CHECK(fibonacci(hide(t % 2 + 10)) == (t % 2 ? 89 : 55));
  CHECK(descend(hide(3), nullptr) == 123 + 23 + 13 + 3 + 12 + 2 + 1 + 3 + 2 * 2 + 4 * 1);
  short keys[7];
  for (int i = 0; i < 7; ++i) keys[i] = (3 * i + t) % 7;
  quicksort(keys, keys + hide(7));
  for (int i = 0; i < 7; ++i) CHECK(keys[i] == i);
}

__constant__ int primes[] = {2, 3, 5, 7, 11};
__device__ int cells[128];
__device__ const char* const words[] = {"zero", "one", "two"};
struct Node {
  int value;
  const Node* next;
};
__device__ Node last{5, nullptr};
__device__ Node first{4, &last};

__device__ __noinline__ void increase(int* place, int by) { *place += by; }

__global__ void pointers(int* report) {
  const int t = threadIdx.x, count = blockDim.x;
  __shared__ int tile[128];
  __shared__ int* kept[128];
  extern __shared__ int dynamic[];
  extern __shared__ unsigned char dynamic_bytes[];
  int own[4] = {};
  cells[t] = tile[t] = dynamic[t] = 0;

  const int space = hide(t) % 4;
  int* const place = space == 0 ? cells + t : space == 1 ? tile + t : space == 2 ? dynamic + t : own + t / 32;
  increase(place, t + 1);
  const int seen[] = {cells[t], tile[t], dynamic[t], own[t / 32]};
  CHECK(seen[space] == t + 1 && seen[0] + seen[1] + seen[2] + seen[3] == t + 1);
  CHECK(dynamic_bytes[4 * t] == (space == 2 ? t + 1 : 0));
  CHECK(!!__isGlobal(place) == (space == 0) && !!__isShared(place) == (space == 1 || space == 2));
  CHECK(*(int*)hide(uintptr_t(place)) == t + 1 && hide(uintptr_t(place)) % 4 == 0);
  CHECK((place == tile + t) == (space == 1) && hide(place + 3) - place == 3 && hide(place) != nullptr);

  kept[t] = space == 3 ? nullptr : place;
  __syncthreads();
  const int other = count - 1 - t;
  CHECK(other % 4 == 3 ? kept[other] == nullptr : *kept[other] == other + 1);
  __syncthreads();

  // Two arrays that trade places.
  int *from = tile, *to = dynamic;
  from[t] = t;
  for (int step = 0; step < 3 + count % 2 * 2; ++step) {
    __syncthreads();
    to[t] = from[(t + 1) % count];
    int* const old = from;
    from = to, to = old;
  }
  CHECK(from[t] == (t + 3 + count % 2 * 2) % count);

  const int* table = t % 2 ? primes : own;
  CHECK(table[hide(0)] == (t % 2 ? 2 : 0) && primes[hide(4)] == 11 && words[hide(2)][1] == 'w');
  int total = 0;
  const Node head{3, &first};
  for (const Node* node = &head; node; node = node->next) total = 10 * total + node->value;
  CHECK(total == 345);
}
