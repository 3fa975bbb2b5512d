// Barriers and fences.
#pragma once

// The fence holds back accesses through restrict pointers too, which a memory clobber does not.
#define KW_WAIT(what, outputs, ...)                          \
  __atomic_signal_fence(__ATOMIC_SEQ_CST);                   \
  asm volatile("wait " what:outputs:__VA_ARGS__ : "memory"); \
  __atomic_signal_fence(__ATOMIC_SEQ_CST)

namespace kw_detail {

KW_FUNCTION void barrier() { KW_WAIT("barrier", , ); }

KW_FUNCTION int count(bool is_counted) {
  int total;
  KW_WAIT("count", "=r"(total), "r"(unsigned(is_counted)));
  return total;
}

}  // namespace kw_detail

// Clang has a built-in function of this name, which its versions translate differently.
#define __syncthreads __kw_syncthreads
KW_FUNCTION void __syncthreads() { kw_detail::barrier(); }
KW_FUNCTION int __syncthreads_count(int predicate) { return kw_detail::count(predicate); }
KW_FUNCTION int __syncthreads_or(int predicate) { return kw_detail::count(predicate) != 0; }
KW_FUNCTION int __syncthreads_and(int predicate) { return kw_detail::count(!predicate) == 0; }

KW_FUNCTION void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
KW_FUNCTION void __threadfence_block() { __threadfence(); }
KW_FUNCTION void __threadfence_system() { __threadfence(); }
KW_FUNCTION void __nanosleep(unsigned) {}
