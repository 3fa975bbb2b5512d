// A work-item walks down each tree with its LANES pixels at once. It picks bands and classes by number, so it
// keeps them in local memory, of which it touches only its own columns. Trees are stored level by level: at
// each step, neighbouring work-items read from the same few cache lines.

// The walks wait for memory, so resident groups count for more than the registers that loading would like.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), kernwerk_min_groups(6))) void classify(
    PIXELS, global uchar* restrict classes, global uchar* restrict confidence,
    global const void* restrict nodes, global const uint* restrict roots, int tree_count, int class_count) {
  local int all_values[BANDS][LANES][GROUP];
  local ushort all_votes[CLASSES][GROUP][LANES];
  const int item = (int)get_local_id(0);
  const ulong first = first_pixel(0);
  if (first >= count) return;

  ints ordered[BANDS];
  const ints missing = load_ordered(THE_PIXELS, first, ordered);
  int lanes[LANES], sure[LANES], winner[LANES], percent[LANES];
  EACH_BAND(band) {
    store_lanes(ordered[band], lanes);
    EACH_LANE(lane) all_values[band][lane][item] = lanes[lane];
  }
  for (int index = 0; index < class_count; ++index) EACH_LANE(lane) all_votes[index][item][lane] = 0;
  store_lanes(missing, sure);
  EACH_LANE(lane) winner[lane] = percent[lane] = 0;

  for (int tree = 0; any_lane(load_lanes(sure) == 0);) {
    for (const int end = next_count(tree, tree_count, confidence != 0); tree < end; ++tree) {
      global const Node* root = (global const Node*)nodes + roots[tree];
      Node node[LANES];
      EACH_LANE(lane) node[lane] = *root;
      for (bool walking = true; walking;) {
        walking = false;
        EACH_LANE(lane) {
          if (sure[lane] || node[lane].threshold >= FIRST_LEAF) continue;
          const int value = all_values[node[lane].link & 1023][lane][item];
          node[lane] = root[(node[lane].link >> 10) + (value > node[lane].threshold)];
          walking = true;
        }
      }
      EACH_LANE(lane) if (!sure[lane]) all_votes[node[lane].threshold & 255][item][lane] += 1;
    }
    EACH_LANE(lane) {
      if (sure[lane]) continue;
      Tally tally = {0, 0, 0};
      for (int index = 0; index < class_count; ++index)
        add_class(&tally, index, all_votes[index][item][lane]);
      sure[lane] = is_sure(tally, tree_count - tree);
      winner[lane] = tally.winner;
      percent[lane] = tally.most;
    }
  }
  store_bytes(missing ? NO_DATA : load_lanes(winner), classes, first, count);
  if (confidence)
    store_bytes(missing ? NO_DATA : PERCENT(load_lanes(percent), tree_count), confidence, first, count);
}
