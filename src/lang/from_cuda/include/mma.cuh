// Enough of the tensor cores' interface for the error to name them, and the line that uses them.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision {
typedef float tf32;
}

template <class Use, int m, int n, int k, class T, class Layout = void>
struct fragment {
  static constexpr int num_elements = 8;
  T x[num_elements];
  KW_FUNCTION fragment() { KW_REFUSE("tensor cores (wmma::fragment)"); }
};

KW_REFUSED(int, fill_fragment, "tensor cores")
KW_REFUSED(int, load_matrix_sync, "tensor cores")
KW_REFUSED(int, store_matrix_sync, "tensor cores")
KW_REFUSED(int, mma_sync, "tensor cores")
KW_REFUSED(float, __float_to_tf32, "tensor cores")

}  // namespace nvcuda::wmma
