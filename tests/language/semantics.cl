// Where OpenCL C and C++ disagree, or where a translation could easily go wrong. Each kernel marks the lines
// whose checks held, and those whose checks failed. `one` is 1, which the compiler cannot know.

#define CHECK(...) marks[__LINE__] |= (__VA_ARGS__) ? 1 : 2
#define SAME(a, b) CHECK(all((a) == (b)))
#define TEST(name) kernel void name(global int* marks, int one)

TEST(shifts) {
  CHECK((one << (32 + one)) == 2);
  CHECK((one << 33) == 2 && (-8 >> (32 + one)) == -4);
  CHECK(((long)one << (64 + 32 * one)) == 0x100000000);
  CHECK(((uchar)one << (8 * one)) == 256);
  SAME((uchar2)(1, 128) << (uchar2)(8 + one), (uchar2)(2, 0));
  SAME((char4)(-128) >> (7 + 8 * one), (char4)(-1));
  SAME((long2)(1) << (long2)(65, -one), (long2)(2, LONG_MIN));
  int x = 3;
  x <<= 33L * one;
  CHECK(x == 6);
}

TEST(truth) {
  const float4 v = (float4)(1, 2, NAN, 4) * one;
  SAME(v > 1.5f, (int4)(0, -1, 0, -1));
  SAME(!(char2)(0, one), (char2)(-1, 0));
  SAME((int2)(one, 0) && (int2)(2, 2), (int2)(-1, 0));
  SAME(isnan(v), (int4)(0, 0, -1, 0));
  CHECK(isnan(v.z) == 1 && sizeof(one < 2) == 4 && sizeof('a') == 4);
  SAME((int4)(1, -1, INT_MIN, 0) * one ? (int4)(5) : (int4)(6), (int4)(6, 5, 5, 6));
  SAME(v > 1.5f ? 1.0f : 0.0f, (float4)(0, 1, 0, 1));
  CHECK(select(5, 6, one) == 6);
  SAME(select((int2)(5), (int2)(6), (uint2)(one, 1u << 31)), (int2)(5, 6));
  CHECK(max(one<2, one> 2) == 1 && !any(one) && any(-one));
  bool flag = 0.5f * one;
  CHECK(flag == 1 && flag++ == 1 && flag == 1 && --flag == 0);
  SAME((int2)(bool)one, (int2)(-1));
}

TEST(components) {
  int8 v = (int8)((int2)(0, one), 2, (int4)(3, 4, 5, 6), 7);
  SAME(v.hi.even, (int2)(4, 6));
  SAME(v.s7700, (int4)(7, 7, 0, 0));
  v.s01 = v.s10;
  v.hi.odd += 10;
  v.lo.hi++;
  SAME(v, (int8)(1, 0, 3, 4, 4, 15, 6, 17));
  SAME(v--, (int8)(1, 0, 3, 4, 4, 15, 6, 17));
  CHECK((++v).s7 == 17 && (int4)(1, 2, 3, 4).z == 3);
  int2 pairs[2] = {(int2)(1, 2), {3, 4}};
  int i = 0;
  pairs[i++].yx *= (int2)(10, 100);
  CHECK(i == 1 && pairs[0].x == 100 && pairs[0].y == 20 && pairs[1].y == 4);
  SAME(shuffle(v, (uint2)(7, 8 + 2 * one)), (int2)(17, 3));
  SAME(shuffle2(v.s01, v.s23, (uint4)(3, 2, one, 4)), (int4)(4, 3, 0, 1));
  SAME((uchar2)(200, one) + (uchar)100, (uchar2)(44, 101));
  CHECK(as_uint((uchar4)(one, 2, 3, 4)) == 0x04030201 && as_int2(1L << 32).y == 1);
}

TEST(three_vectors) {
  typedef struct {
    char tag;
    float3 position;
  } Point;
  CHECK(sizeof(float3) == 16 && sizeof(Point) == 32 && vec_step(char3) == 4);
  float packed[7] = {0, 1, 2, 3, 4, 5, 6};
  SAME(vload3(one, packed), (float3)(3, 4, 5));
  vstore3((float3)(9), 0, packed + one);
  CHECK(packed[0] == 0 && packed[3] == 9 && packed[4] == 4);
  CHECK(dot((float3)(1, 2, 3), (float3)(one)) == 6 && all((int3)(-one)) && all((int3)(6) / (one + 1) == 3));
  SAME(cross((float3)(one, 0, 0), (float3)(0, 1, 0)), (float3)(0, 0, 1));
  CHECK((float3)(1, 2, 3).hi.x == 3);
}

struct Inner {
  short a[3];
  union {
    float real;
    uint bits;
  };
};
struct Outer {
  const int id;
  struct Inner inner[2];
  char name[4];
};
struct __attribute__((packed)) Tight {
  char c;
  int i;
};
enum Colour { red = -1, green, blue = 5 };

int sum3(const int* values) { return values[0] + values[1] + values[2]; }

TEST(initializers) {
  struct Outer a = {.inner[1].a[2] = 7, {.bits = 0x3f800000}, "abc", .id = one};
  CHECK(a.id == 1 && a.inner[0].a[0] == 0 && a.inner[1].a[2] == 7 && a.inner[1].real == 1 &&
        a.name[2] == 'c');
  struct Outer b = {1, 2, 3, 4, 5.5f, 6};
  CHECK(b.inner[0].a[2] == 4 && b.inner[0].real == 5.5f && b.inner[1].a[0] == 6 && b.name[0] == 0);
  int sparse[] = {[4] = 1.9f * one, 2, [1] = 3};
  CHECK(sizeof sparse == 24 && sparse[0] == 0 && sparse[1] == 3 && sparse[4] == 1 && sparse[5] == 2);
  int* literal = (int[]){one, 2, 3};
  literal[1] += sum3((int[3]){10, 20});
  CHECK(sum3(literal) == 36 && (struct Inner){{1, 2}}.a[one] == 2);
  struct Tight tight[2] = {{1, 2}, {3, 4}};
  tight[one].i += 0x01000000;
  CHECK(sizeof tight == 10 && tight[one].i == 0x01000004);
  enum Colour colour = green;
  colour++;
  CHECK(colour == 1 && (colour | blue) == 5 && red < 0);
  char bytes[] =
      "\x80\n"
      "?";
  CHECK(sizeof bytes == 4 && bytes[0] == -128 && bytes[one] == 10);
}

typedef struct {
  char c;
  float2 v __attribute__((packed));
  int i;
  short s __attribute__((aligned(16)));
} Mixed;

__attribute__((noinline)) int misalignment(void) {
  volatile int8 wide = 0;
  volatile size_t address = (size_t)&wide;
  return address % 32;
}

TEST(layout) {
  CHECK(misalignment() == 0);
  local Mixed mixed[2];
  struct Wide {
    char c;
  } __attribute__((aligned(32))) wide[2];
  char bytes[3] __attribute__((aligned(64)));
  local Mixed* chosen = mixed + one;
  CHECK(sizeof(Mixed) == 32 && (local char*)&chosen->i - (local char*)chosen == 12);
  CHECK((char*)&wide[one] - (char*)wide == 32 && (size_t)(bytes + one) % 64 == 1);
  chosen->v = (float2)(1, 2);
  chosen->v += chosen->v;
  chosen->v.yx *= (float2)(1, 10);
  barrier(CLK_LOCAL_MEM_FENCE);
  SAME(mixed[1].v, (float2)(20, 4));
}

TEST(jumps) {
  int total = 0;
  if (one) goto later;
  const int skipped = 5;
  int table[2] = {skipped, 2};
  total += table[0];
later:
  for (int i = 0, *p = &total; i < 3; ++i) {
    int i = 10;
    *p += i;
  }
  switch (one) {
    case 0:;
      float4 unused = 1;
      total += unused.x;
    case green + 1:
      total += 1;
    default:
      total += 100;
  }
  CHECK(total == 131);
}

constant float scale = 2.5f;
constant float2 derived = (float2)(2 * scale, 1 / scale);
constant int primes[] = {2, 3, 5, 7};
constant int* constant third = &primes[2];
constant struct Inner one_record = {{4, 5, 6}};
constant short* constant inside = one_record.a + 1;
constant float* constant of_scale = &scale;
constant float extremes[] = {INFINITY, -FLT_MAX, 1e-45f};
constant char greeting[] = "hi";

TEST(constants) {
  constant short own[2] = {-1, 300};
  CHECK(derived.x == 5 && third[one] == 7 && own[one] == 300 && greeting[one] == 'i' && "xyz"[one] == 'y');
  CHECK(inside[one] == 6 && of_scale == &scale);
  CHECK(isinf(extremes[one - 1]) && extremes[one] < -3e38f && as_int(extremes[2 * one]) == 1);
  CHECK(0x7fffffff + 1u == 0x80000000 && -0x80000000 > 0 && -2147483648 < 0 && 010 == 8 && 0x1p-1f == .5f);
}

typedef struct class {
  int new, delete;
} template;
int lane(int2 this) { return this.y; }
float norm(float operator) { return -operator; }

TEST(y0) {
  template namespace = {1, 2};
  int threadIdx = 3, blockDim = 4, dim3 = 5, cl = 6, class = 7, class_ = 8, xor = 9, linux = 10;
  CHECK(namespace.delete + threadIdx + blockDim + dim3 + cl + class + class_ + xor+linux == 54);
  CHECK(lane((int2)(0, one)) == 1 && norm(one) == -1);
}

kernel void called(global int* marks, int one) {
  const size_t size = get_global_size(one - 1);
  CHECK(size == 1 && get_work_dim() == 1);
}

TEST(calls_a_kernel) {
  called(marks, one);
  CHECK(get_global_size(3) == 1 && get_global_id(2 + one) == 0);
}

TEST(memory) {
  local int numbers[4], *pointer;
  local float4 vectors[2];
  pointer = numbers + one;
  *pointer = 5;
  CHECK(atomic_cmpxchg(pointer, 5, -3) == 5 && atomic_min(pointer, -4) == -3 && atomic_dec(pointer) == -4);
  CHECK(atomic_max((local uint*)pointer, 7u) == (uint)-5 && atomic_sub(pointer, 2) == -5 && numbers[1] == -7);
  volatile local float4* shaky = vectors;
  shaky[one] = (float4)(1, 2, 3, 4);
  shaky[one].xw += shaky[one].yy;
  shaky[0] = shaky[one] * 2;
  SAME(vectors[0], (float4)(6, 4, 6, 12));
  volatile struct Inner slow = {{1, 2, 3}};
  struct Inner copy = slow;
  copy.a[0] = 9;
  slow = copy;
  CHECK(slow.a[0] == 9 && slow.a[2] == 3);
  local void* untyped = numbers;
  local int* typed = untyped;
  CHECK(pointer - typed == 1 && untyped == typed && typed != NULL);
}

typedef struct {
  int values[2];
} Twins;

Twins twins_from(int first) { return (Twins){{first, first + 1}}; }

TEST(pointers_to_temporaries) {
  int* listed = (int[]){4, 5};
  CHECK(listed[one] == 5 && twins_from(7).values[one] == 8 && "ab"[one] == 'b');
}

TEST(halves) {
  ushort bits[8] = {0};
  half* stored = (half*)bits;
  const float between = 1 + 0x1p-12f * one;
  vstore_half_rtp(between, 0, stored);
  vstore_half_rtn(-between, 1, stored);
  vstore_half2_rtz((float2)(between, 1e9f), 1, stored);
  vstorea_half3((float3)(between, 1e9f, 0x1p-24f), 1, stored);
  SAME(vload8(0, bits).s0123, (ushort4)(0x3c01, 0xbc01, 0x3c00, 0x7bff));
  SAME(vload8(0, bits).s456, (ushort3)(0x3c00, 0x7c00, 1));
  SAME(vloada_half3(one, stored), (float3)(1, INFINITY, 0x1p-24f));
  SAME(vload_half3(one, stored), (float3)(65504, 1, INFINITY));
}

TEST(geometry) {
  CHECK(fabs(length((float2)(3e30f, 4e30f) * one) / 5e30f - 1) < 1e-6f);
  CHECK(fabs(distance((float2)(3e-30f, 0) * one, (float2)(0, 4e-30f)) / 5e-30f - 1) < 1e-6f);
  CHECK(distance(normalize((float3)(0, 3e-30f, 4e-30f) * one), (float3)(0, 0.6f, 0.8f)) < 1e-6f);
  SAME(normalize((float2)(one - 1)), (float2)(0));
  CHECK(fabs(fast_length((float4)(one)) - 2) < 1e-3f && fast_normalize((float2)(0, 2 * one)).y > 0.999f);
  SAME(clamp((float2)(-one, 9), 0.0f, 2.0f), (float2)(0, 2));
  SAME(mix((float2)(0, 4), (float2)(8), 0.25f * one), (float2)(2, 5));
  SAME(step(1.0f, (float2)(0, one)), (float2)(0, 1));
  CHECK(fabs(smoothstep(0.0f, 2.0f, (float)one) - 0.5f) < 1e-6f && sign(-3.0f * one) == -1);
}
