// Filters of single pixels. A work-item reads in ROWS rows before it writes, to keep the memory busy.
#include "algo/image/kernels/pixels.clh"

#define FOR_ROWS _Pragma("unroll") for (int r = 0; r < ROWS; ++r)

kernel void threshold(global const IN* from, Shape in, global OUT* to, Shape out, float level, float high) {
  const int y = (int)get_global_id(1) * ROWS, z = (int)get_global_id(2), length = in.width * in.channels;
  if (y >= in.height) return;
  FOR_EACH_X(x, length, 1) {
    float samples[ROWS];
    FOR_ROWS samples[r] = from[row_start(in, min(y + r, in.height - 1), z) + x];
    FOR_ROWS if (y + r < in.height) to[row_start(out, y + r, z) + x] = rounded(samples[r] > level ? high : 0);
  }
}

kernel void to_grey(global const IN* restrict from, Shape in, global OUT* restrict to, Shape out, float first,
                    float second, float third) {
  const int y = (int)get_global_id(1) * ROWS, z = (int)get_global_id(2);
  if (y >= in.height) return;
  FOR_EACH_X(x, in.width, 1) {
    float greys[ROWS];
    FOR_ROWS {
      global const IN* pixel = from + row_start(in, min(y + r, in.height - 1), z) + x * CHANNELS;
      greys[r] = first * pixel[0] + second * pixel[1] + third * pixel[2];
    }
    FOR_ROWS if (y + r < in.height) to[row_start(out, y + r, z) + x] = rounded(greys[r]);
  }
}
