// Transposes a matrix whose elements have `words` words, between rows of channels and rows of moments.
kernel void swap_axes(const global uint* from, global uint* to, long rows, long columns, int words) {
  const long element = get_global_id(0) / words;
  const long word = get_global_id(0) % words;
  to[get_global_id(0)] = from[(element % rows * columns + element / rows) * words + word];
}
