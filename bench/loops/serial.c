// kernwerk ignores the pragmas, which are for the host's compiler.

#include <math.h>

void add(int n, const float* a, const float* b, float* c) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) c[i] = a[i] + b[i];
}

static void relax(int h, int w, float from[h][w], float to[h][w]) {
#pragma omp parallel for
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      to[y][x] = 0.25f * (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]);
}

void jacobi(int steps, int h, int w, float a[h][w], float b[h][w]) {
  for (int t = 0; t < steps; t += 2) {
    relax(h, w, a, b);
    relax(h, w, b, a);
  }
}

void row_sums(int h, int w, const float m[h][w], float sums[h]) {
#pragma omp parallel for
  for (int y = 0; y < h; y++) {
    float sum = 0;
    for (int x = 0; x < w; x++) sum += m[y][x];
    sums[y] = sum;
  }
}

// The rows of `p` are x, y, z and mass.
void forces(int n, const float p[4][n], float f[3][n]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float fx = 0, fy = 0, fz = 0;
    for (int j = 0; j < n; j++) {
      float dx = p[0][j] - p[0][i], dy = p[1][j] - p[1][i], dz = p[2][j] - p[2][i];
      float inverse = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
      float pull = p[3][j] * inverse * inverse * inverse;
      fx += dx * pull;
      fy += dy * pull;
      fz += dz * pull;
    }
    f[0][i] = fx;
    f[1][i] = fy;
    f[2][i] = fz;
  }
}
