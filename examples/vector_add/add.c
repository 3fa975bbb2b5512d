// Plain C: kernwerk proves the iterations independent, and makes a work-item of each.
void add(int n, const float* a, const float* b, float* c) {
  for (int i = 0; i < n; i++) c[i] = a[i] + b[i];
}
