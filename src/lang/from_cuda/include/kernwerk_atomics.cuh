// Atomics.
#pragma once

#define KW_SCOPES(name, T)                                                         \
  KW_FUNCTION T name##_block(T* address, T value) { return name(address, value); } \
  KW_FUNCTION T name##_system(T* address, T value) { return name(address, value); }
#define KW_ATOMIC(name, T, function, type)                                         \
  KW_FUNCTION T name(T* address, T value) {                                        \
    T old;                                                                         \
    asm volatile("atomic " function "((volatile SPACE " type "*)%1, (" type ")%2)" \
                 : "=r"(old)                                                       \
                 : "r"(address), "r"(value)                                        \
                 : "memory");                                                      \
    return old;                                                                    \
  }                                                                                \
  KW_SCOPES(name, T)
#define KW_WORD_ATOMIC(name, function) \
  KW_ATOMIC(name, int, function, "int") KW_ATOMIC(name, unsigned, function, "uint")
KW_WORD_ATOMIC(atomicAdd, "atomic_add")
KW_WORD_ATOMIC(atomicSub, "atomic_sub")
KW_WORD_ATOMIC(atomicExch, "atomic_xchg")
KW_WORD_ATOMIC(atomicMin, "atomic_min")
KW_WORD_ATOMIC(atomicMax, "atomic_max")
KW_WORD_ATOMIC(atomicAnd, "atomic_and")
KW_WORD_ATOMIC(atomicOr, "atomic_or")
KW_WORD_ATOMIC(atomicXor, "atomic_xor")
KW_ATOMIC(atomicExch, float, "atomic_xchg", "float")
KW_ATOMIC(atomicAdd, unsigned long long, "atom_add", "ulong")
KW_ATOMIC(atomicExch, unsigned long long, "atom_xchg", "ulong")

#define KW_SWAP(name, T, function, type)                                     \
  KW_FUNCTION T name(T* address, T expected, T value) {                      \
    T old;                                                                   \
    asm volatile("atomic " function "((volatile SPACE " type "*)%1, %2, %3)" \
                 : "=r"(old)                                                 \
                 : "r"(address), "r"(expected), "r"(value)                   \
                 : "memory");                                                \
    return old;                                                              \
  }
#define KW_SWAPS(name)                              \
  KW_SWAP(name, int, "atomic_cmpxchg", "uint")      \
  KW_SWAP(name, unsigned, "atomic_cmpxchg", "uint") \
  KW_SWAP(name, unsigned long long, "atom_cmpxchg", "ulong")
KW_SWAPS(atomicCAS)
KW_SWAPS(atomicCAS_block)
KW_SWAPS(atomicCAS_system)

namespace kw_detail {

// It starts from a guess, since a plain read would race with the other threads.
template <class Word, class T, class Change>
KW_FUNCTION T update(T* address, Change change) {
  for (Word guess = 0;;) {
    const Word old = atomicCAS((Word*)address, guess, as<Word>(T(change(as<T>(guess)))));
    if (old == guess) return as<T>(old);
    guess = old;
  }
}

// Through the word that holds it.
template <class T, class Change>
KW_FUNCTION T update_half_word(T* address, Change change) {
  const unsigned shift = (size_t)address % 4 * 8;
  const auto part = [&](unsigned word) { return as<T>((unsigned short)(word >> shift)); };
  return part(update<unsigned>((unsigned*)((char*)address - shift / 8), [&](unsigned word) {
    return (word & ~(0xffffu << shift)) | unsigned(as<unsigned short>(T(change(part(word))))) << shift;
  }));
}

}  // namespace kw_detail

#define KW_UPDATE(name, T, Word, changed)                                    \
  KW_FUNCTION T name(T* address, T value) {                                  \
    return kw_detail::update<Word>(address, [&](T old) { return changed; }); \
  }                                                                          \
  KW_SCOPES(name, T)
// Devices that have 64-bit atomics need not have the extended ones.
#define KW_LONG_UPDATE(name, changed)                     \
  KW_UPDATE(name, long long, unsigned long long, changed) \
  KW_UPDATE(name, unsigned long long, unsigned long long, changed)
KW_UPDATE(atomicAdd, float, unsigned, old + value)
KW_UPDATE(atomicAdd, double, unsigned long long, old + value)
KW_UPDATE(atomicInc, unsigned, unsigned, old >= value ? 0 : old + 1)
KW_UPDATE(atomicDec, unsigned, unsigned, old == 0 || old > value ? value : old - 1)
KW_LONG_UPDATE(atomicMin, min(old, value))
KW_LONG_UPDATE(atomicMax, max(old, value))
KW_LONG_UPDATE(atomicAnd, old& value)
KW_LONG_UPDATE(atomicOr, old | value)
KW_LONG_UPDATE(atomicXor, old ^ value)

KW_FUNCTION unsigned short atomicCAS(unsigned short* address, unsigned short expected, unsigned short value) {
  return kw_detail::update_half_word(address,
                                     [&](unsigned short old) { return old == expected ? value : old; });
}
