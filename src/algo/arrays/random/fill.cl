// A work-item turns blocks of the sequence into RUN elements each: four of up to 32 bits, or two of 64.

#include <kernwerk/random.clh>

#if defined(UNIFORM)
#define DISTRIBUTION_PARAMETERS Value low, Value width, Value highest
#define DISTRIBUTION_ARGUMENTS low, width, highest

FUNCTION void draw(Value* values, ulong seed, ulong block, DISTRIBUTION_PARAMETERS) {
  const uint4 words = kw_random_block(seed, 0, block);
#if RUN == 4
  const Value fractions[] = {kw_uniform_float(words.x), kw_uniform_float(words.y), kw_uniform_float(words.z),
                             kw_uniform_float(words.w)};
#else
  const Value fractions[] = {kw_uniform_double(words.x, words.y), kw_uniform_double(words.z, words.w)};
#endif
  // fma rounds alike on every device, though it may round up to the limit.
  UNROLL for (uint k = 0; k < RUN; ++k) values[k] = min(fma(fractions[k], width, low), highest);
}

#elif defined(NORMAL)
#define DISTRIBUTION_PARAMETERS Value mean, Value deviation
#define DISTRIBUTION_ARGUMENTS mean, deviation

FUNCTION void draw(Value* values, ulong seed, ulong block, DISTRIBUTION_PARAMETERS) {
  const uint4 words = kw_random_block(seed, 0, block);
#if RUN == 4
  const float2 first = kw_normal_floats(words.x, words.y), second = kw_normal_floats(words.z, words.w);
  const Value normals[] = {first.x, first.y, second.x, second.y};
#else
  const double2 pair = kw_normal_doubles(words);
  const Value normals[] = {pair.x, pair.y};
#endif
  UNROLL for (uint k = 0; k < RUN; ++k) values[k] = fma(normals[k], deviation, mean);
}

#else
// Lemire's method: the high half of bits * choices, drawn again while the low half is one of `surplus` values
// that would favour some results. No choices stands for all of them.
#define DISTRIBUTION_PARAMETERS Bits low, Bits choices, Bits surplus
#define DISTRIBUTION_ARGUMENTS low, choices, surplus

#if RUN == 4
#define HIGH_PRODUCT(a, b) (uint)((ulong)(a) * (b) >> 32)
#else
#define HIGH_PRODUCT mul_hi
#endif

FUNCTION Bits bits_for(uint k, uint4 words) {
#if RUN == 4
  return k == 0 ? words.x : k == 1 ? words.y : k == 2 ? words.z : words.w;
#else
  return k == 0 ? upsample(words.y, words.x) : upsample(words.w, words.z);
#endif
}

FUNCTION void draw(Value* values, ulong seed, ulong block, DISTRIBUTION_PARAMETERS) {
  const uint4 words = kw_random_block(seed, 0, block);
  UNROLL for (uint k = 0; k < RUN; ++k) {
    Bits bits = bits_for(k, words);
    for (ulong stream = 1UL << 63; bits * choices < surplus; ++stream)
      bits = bits_for(k, kw_random_block(seed, stream, block));
    values[k] = (Value)(low + (choices == 0 ? bits : HIGH_PRODUCT(bits, choices)));
  }
}
#endif

#define Run JOIN(Value, RUN)

// The first `skipped` elements of `first_block` lie before the output. `aligned` says that blocks can be
// stored whole.
GROUP_KERNEL fill_random(global Value* output, ulong count, ulong seed, ulong first_block, uint skipped,
                         int aligned, DISTRIBUTION_PARAMETERS) {
  const ulong first = get_group_id(0) * (GROUP * BLOCKS) + get_local_id(0);
  // An index before the output wraps to one beyond it.
  const ulong group_start = get_group_id(0) * (GROUP * BLOCKS * RUN) - skipped;
  if (aligned && group_start < count && count - group_start >= GROUP * BLOCKS * RUN) {
    for (uint b = 0; b < BLOCKS; ++b) {
      Value values[RUN];
      draw(values, seed, first_block + first + b * GROUP, DISTRIBUTION_ARGUMENTS);
#if GROUP == 1
      // Vectors here would keep a CPU's compiler from vectorising across the blocks.
      UNROLL for (uint k = 0; k < RUN; ++k) output[group_start + (ulong)b * RUN + k] = values[k];
#else
      ((global Run*)(output + group_start))[get_local_id(0) + (ulong)b * GROUP] = JOIN(vload, RUN)(0, values);
#endif
    }
    return;
  }
  for (ulong block = first; block < first + GROUP * BLOCKS && block * RUN < count + skipped; block += GROUP) {
    Value values[RUN];
    draw(values, seed, first_block + block, DISTRIBUTION_ARGUMENTS);
    UNROLL for (uint k = 0; k < RUN; ++k) {
      const ulong index = block * RUN + k - skipped;
      if (index < count) output[index] = values[k];
    }
  }
}
