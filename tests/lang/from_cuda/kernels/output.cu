#include <assert.h>
#include <stdio.h>

__device__ char name[] = "kernwerk";

__global__ void print(int number, float real) {
  printf("%d %5u|%-4x|%lld %c %.2f %e 100%%\n", -number, number, number, -(1LL << 40) * number, 'a' + number,
         real, 0.5);
  printf("%s, %s, %6.4s|\n", "literal", number > 5 ? "many" : "few", name);
}

__global__ void demand(int number) { assert(number < 10); }

__device__ int depth_of(volatile int* count) { return (*count)-- > 0 ? depth_of(count) * 2 % 7 + *count : 0; }
__global__ void recurse(int levels, int* out) { *out = depth_of(&levels); }
