// A work-item takes a block of pixels through one tree after another, which keeps that tree in the cache.
// After each count, the pixels whose winner is sure leave, and the others close up.

#define BLOCK (TILES * LANES)
// The padding keeps the rows out of each other's cache sets.
#define PITCH (BLOCK + LANES)
#define AT_ONCE 8

#if SWEEP
// Small trees: every pixel meets every split, with no branch and no gather. A pixel holds the leftmost leaf
// that it may still reach, with the class in its low byte. Splits come parents first, and move it on to their
// right side.
typedef struct {
  int band, threshold, leftmost, leftmost_on_right;
} Step;
#define VALUE(pixel, band) values[(band)*PITCH + (pixel)]

FUNCTION void vote(global const Step* steps, global const uint* roots, int tree, int end, int class_count,
                   int open, int* values, int* votes) {
  for (int pixel = 0; pixel < open; pixel += AT_ONCE * LANES) {
    for (int t = tree; t < end; ++t) {
      ints leaf[AT_ONCE];
      UNROLL for (int i = 0; i < AT_ONCE; ++i) leaf[i] = steps[roots[t]].leftmost;
      for (uint s = roots[t]; s < roots[t + 1]; ++s) {
        const Step step = steps[s];
        const ints* band = (const ints*)&VALUE(pixel, step.band);
        UNROLL for (int i = 0; i < AT_ONCE; ++i) {
          leaf[i] =
              (leaf[i] == step.leftmost) & (band[i] > step.threshold) ? step.leftmost_on_right : leaf[i];
        }
      }
      for (int index = 0; index < class_count; ++index) {
        ints* tally = (ints*)(votes + index * PITCH + pixel);
        UNROLL for (int i = 0; i < AT_ONCE; ++i) tally[i] -= (leaf[i] & 255) == index;
      }
    }
  }
}
#else
// Large trees: several pixels walk down in step, so that their loads overlap.
typedef Node Step;
#define VALUE(pixel, band) values[(pixel)*BANDS + (band)]

FUNCTION size_t child(volatile global const Node* root, size_t node, const int* pixel) {
  const size_t link = root[node].link;
  return (link >> 10) + (pixel[link & 1023] > root[node].threshold);
}

FUNCTION void vote(global const Step* steps, global const uint* roots, int tree, int end, int class_count,
                   int open, int* values, int* votes) {
  for (; tree < end; ++tree) {
    // Without `volatile`, the compiler packs the walks into vectors, whose gathers are slower.
    volatile global const Node* root = steps + roots[tree];
    for (int pixel = 0; pixel < open; pixel += AT_ONCE) {
      const int* own = &VALUE(pixel, 0);
      volatile uint at[AT_ONCE] = {0};
      for (int lowest = 0; lowest < FIRST_LEAF;) {
        ROLLED for (int round = 0; round < 2; ++round) {
          UNROLL for (int i = 0; i < AT_ONCE; ++i) {
            at[i] = (uint)child(root, child(root, at[i], own + i * BANDS), own + i * BANDS);
          }
        }
        lowest = FIRST_LEAF;
        UNROLL for (int i = 0; i < AT_ONCE; ++i) lowest = min(lowest, root[at[i]].threshold);
      }
      UNROLL for (int i = 0; i < AT_ONCE; ++i) votes[(root[at[i]].threshold & 255) * PITCH + pixel + i] += 1;
    }
  }
}
#endif

kernel void classify(PIXELS, global uchar* restrict classes, global uchar* restrict confidence,
                     global const void* restrict steps, global const uint* restrict roots, int tree_count,
                     int class_count) {
  ints value_rows[BANDS][PITCH / LANES], vote_rows[CLASSES][PITCH / LANES];
  int *values = (int*)value_rows, *votes = (int*)vote_rows;
  int place[BLOCK];  // In the block; negative for a pixel without data.
  const ulong first = first_pixel(0);
  if (first >= count) return;
  int open = (int)min(count - first, (ulong)BLOCK);

  for (int tile = 0; tile < TILES; ++tile) {
    const int start = tile * LANES;
    ints ordered[BANDS], missing = -1;
    EACH_BAND(band) ordered[band] = 0;
    if (start < open) missing = load_ordered(THE_PIXELS, first + start, ordered);
    EACH_BAND(band) {
#if SWEEP
      value_rows[band][tile] = ordered[band];
#else
      EACH_LANE(lane) VALUE(start + lane, band) = ((const int*)ordered)[band * LANES + lane];
#endif
    }
    for (int index = 0; index < class_count; ++index) vote_rows[index][tile] = 0;
    store_lanes((start + (ints)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)) ^ missing,
                place + start);
  }

  for (int tree = 0;;) {
    int kept = 0;
    for (int pixel = 0; pixel < open; ++pixel) {
      if (place[pixel] < 0) {
        classes[first + ~place[pixel]] = NO_DATA;
        if (confidence) confidence[first + ~place[pixel]] = NO_DATA;
        continue;
      }
      Tally tally = {0, 0, 0};
      const int counted = tree == 0 ? 0 : class_count;
      for (int index = 0; index < counted; ++index) add_class(&tally, index, votes[index * PITCH + pixel]);
      if (is_sure(tally, tree_count - tree)) {
        classes[first + place[pixel]] = (uchar)tally.winner;
        if (confidence) confidence[first + place[pixel]] = (uchar)PERCENT(tally.most, tree_count);
        continue;
      }
      if (kept != pixel) {
        place[kept] = place[pixel];
        EACH_BAND(band) VALUE(kept, band) = VALUE(pixel, band);
        for (int index = 0; index < counted; ++index)
          votes[index * PITCH + kept] = votes[index * PITCH + pixel];
      }
      ++kept;
    }
    open = kept;
    if (open == 0) return;
    const int end = next_count(tree, tree_count, confidence != 0);
    vote(steps, roots, tree, end, class_count, open, values, votes);
    tree = end;
  }
}
