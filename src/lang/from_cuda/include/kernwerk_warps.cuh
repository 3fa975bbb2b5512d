// The functions of a warp.
#pragma once

namespace kw_detail {

KW_FUNCTION unsigned lane() { return __nvvm_read_ptx_sreg_laneid(); }

KW_FUNCTION unsigned match(unsigned mask, unsigned value, unsigned wanted) {
  unsigned lanes;
  asm volatile("wait match" : "=r"(lanes) : "r"(mask), "r"(value), "r"(wanted));
  return lanes;
}

template <class T>
struct Words {
  unsigned each[(sizeof(T) + 3) / 4];
  KW_FUNCTION Words(const T& value) {
    each[sizeof each / 4 - 1] = 0;
    memcpy(each, &value, sizeof value);
  }
};

template <class T>
KW_FUNCTION T shuffle(unsigned mask, T value, unsigned source) {
  Words<T> words{value};
#pragma unroll
  for (unsigned& word : words.each) {
    const unsigned own = word;
    asm volatile("wait shuffle" : "=r"(word) : "r"(mask), "r"(own), "r"(source));
  }
  memcpy(&value, words.each, sizeof value);
  return value;
}

// As an argument of CUDA's overloads, a small integer becomes an int.
template <class T>
KW_FUNCTION T promoted(T);
KW_FUNCTION int promoted(bool), promoted(char), promoted(signed char), promoted(unsigned char),
    promoted(short), promoted(unsigned short);

// Lanes are read in segments of `width`. One that would read past its segment's end keeps its own value.
template <class T>
KW_FUNCTION auto shuffle_within(unsigned mask, T value, int source, bool is_inside) {
  return shuffle<decltype(promoted(value))>(mask, value, is_inside ? source : lane());
}

template <class T, class Combine>
KW_FUNCTION T reduce(unsigned mask, T value, Combine combine) {
  const unsigned others = match(mask, 0, 0) & ~(1u << lane());
  T total = value;
  for (unsigned source = 0; source < 32; ++source) {
    const T other = shuffle(mask, value, source);
    total = others >> source & 1 ? combine(total, other) : total;
  }
  return total;
}

}  // namespace kw_detail

KW_FUNCTION void __syncwarp(unsigned mask = ~0u) { KW_WAIT("syncwarp", , "r"(mask)); }

KW_FUNCTION unsigned __activemask() {
  unsigned lanes;
  asm volatile("wait converge" : "=r"(lanes));
  return lanes;
}

template <class T>
KW_FUNCTION auto __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return kw_detail::shuffle_within(mask, value, (kw_detail::lane() & -width) | (source & (width - 1)), true);
}
template <class T>
KW_FUNCTION auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const int source = kw_detail::lane() - delta % 32;
  return kw_detail::shuffle_within(mask, value, source, source >= int(kw_detail::lane() & -width));
}
template <class T>
KW_FUNCTION auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned source = kw_detail::lane() + delta % 32;
  return kw_detail::shuffle_within(mask, value, source, source <= (kw_detail::lane() | (width - 1)));
}
template <class T>
KW_FUNCTION auto __shfl_xor_sync(unsigned mask, T value, int flipped, int width = 32) {
  const unsigned source = kw_detail::lane() ^ (flipped & 31);
  return kw_detail::shuffle_within(mask, value, source, source <= (kw_detail::lane() | (width - 1)));
}

KW_FUNCTION unsigned __ballot_sync(unsigned mask, int predicate) {
  return kw_detail::match(mask, predicate != 0, 1);
}
KW_FUNCTION int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
KW_FUNCTION int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
KW_FUNCTION int __uni_sync(unsigned mask, int predicate) {
  return kw_detail::match(mask, !predicate, !!predicate) == 0;
}

template <class T>
KW_FUNCTION unsigned __match_any_sync(unsigned mask, T value) {
  unsigned lanes = mask;
#pragma unroll
  for (const unsigned word : kw_detail::Words<T>{value}.each) lanes &= kw_detail::match(mask, word, word);
  return lanes;
}
template <class T>
KW_FUNCTION unsigned __match_all_sync(unsigned mask, T value, int* are_equal) {
  const unsigned present = kw_detail::match(mask, 0, 0);
  *are_equal = __match_any_sync(mask, value) == present;
  return *are_equal ? present : 0;
}

#define KW_REDUCTION(name, T, combined)                                            \
  KW_FUNCTION T __reduce_##name##_sync(unsigned mask, T value) {                   \
    return kw_detail::reduce(mask, value, [](T a, T b) -> T { return combined; }); \
  }
KW_REDUCTION(add, unsigned, a + b)
KW_REDUCTION(add, int, unsigned(a) + b)
KW_REDUCTION(min, unsigned, min(a, b))
KW_REDUCTION(min, int, min(a, b))
KW_REDUCTION(max, unsigned, max(a, b))
KW_REDUCTION(max, int, max(a, b))
KW_REDUCTION(and, unsigned, a& b)
KW_REDUCTION(or, unsigned, a | b)
KW_REDUCTION(xor, unsigned, a ^ b)
