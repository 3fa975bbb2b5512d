// Writes alpha * b as a real matrix with twice the rows and columns: x + iy becomes the rows (x, y) and (-y,
// x). Multiplying by it, the parts of a complex row give the parts of the complex product.

#include "algo/gemm/kernels/numbers.clh"

// Work-items are columns by rows by matrices.
kernel void expand(Product p, number alpha, number beta, const global number* restrict b,
                   global number* restrict to) {
  const long column = get_global_id(0), k = get_global_id(1), matrix = get_global_id(2);
  const number value = times(
      alpha,
      with_sign(b[matrix * p.b.batch_step + column * p.b.line_step + k * p.b.k_step], p.b.imaginary_sign));
  to += 2 * (matrix * p.k + k) * p.n + column;
  to[0] = value;
  to[p.n] = (number)(-value.y, value.x);
}
