// A work-item filters 16 pixels of a row.

#define UNCLASSIFIED 254
#define NO_DATA 255

static inline uchar16 load_row(global const uchar* row, long x, long width) {
  if (x >= 0 && x + 16 <= width) return vload16(0, row + x);
  uchar values[16];
  for (int i = 0; i < 16; ++i) values[i] = x + i >= 0 && x + i < width ? row[x + i] : NO_DATA;
  return vload16(0, values);
}

kernel void majority(global const uchar* restrict map, global uchar* restrict filtered, long width,
                     long height, long radius, int class_count) {
  const long x = get_global_id(0) * 16, y = get_global_id(1);
  const uchar16 own = load_row(map + y * width, x, width);
  uchar16 winner = own, most = 0;
  for (uchar index = 0; index < class_count; ++index) {
    uchar16 votes = 0;
    for (long row = max(y - radius, 0L); row <= min(y + radius, height - 1); ++row) {
      for (long left = x - radius; left <= x + radius; ++left) {
        votes -= as_uchar16(load_row(map + row * width, left, width) == index);
      }
    }
    winner = votes > most || (votes == most && own == index) ? (uchar16)index : winner;
    most = max(most, votes);
  }
  uchar values[16];
  vstore16(own >= (uchar)UNCLASSIFIED ? own : winner, 0, values);
  for (int i = 0; i < 16 && x + i < width; ++i) filtered[y * width + x + i] = values[i];
}
