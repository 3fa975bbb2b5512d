// Finds the empty space that rays may skip.

#define MAX_CLEARANCE 32

int3 own_brick(void) { return (int3)((int)get_global_id(0), (int)get_global_id(1), (int)get_global_id(2)); }

// The least and the largest value that interpolation can give in each brick.
__kernel void find_ranges(Voxels voxels, Layout layout, __global float2* ranges) {
  int3 brick = own_brick();
  int3 first = max(brick * BRICK - 1, 0), last = min(brick * BRICK + BRICK - 1, layout.size.xyz - 1);
  first = min(first, last);
  float least = INFINITY, most = -INFINITY;
  for (int k = first.z; k <= last.z; ++k) {
    for (int j = first.y; j <= last.y; ++j) {
      for (int i = first.x; i <= last.x; ++i) {
        float value = voxel(voxels, &layout, i, j, k);
        least = LEAST(least, value);
        most = MOST(most, value);
      }
    }
  }
  ranges[brick_number(&layout, brick)] = (float2)(least, most);
}

// A brick has no clearance if its range meets one of the intervals.
__kernel void mark_bricks(__global const float2* ranges, __global const float2* intervals, int count,
                          __global uchar* clearance) {
  float2 range = ranges[get_global_id(0)];
  bool meets = false;
  for (int n = 0; n < count; ++n) meets |= range.y >= intervals[n].x && range.x <= intervals[n].y;
  clearance[get_global_id(0)] = meets ? 0 : MAX_CLEARANCE;
}

// Once along each axis, this gives the chessboard distance to the nearest marked brick.
__kernel void spread_clearance(Layout layout, int4 axis, __global const uchar* from, __global uchar* to) {
  int3 brick = own_brick(), places = brick * axis.xyz, counts = layout.bricks.xyz * axis.xyz;
  int place = places.x + places.y + places.z, count = counts.x + counts.y + counts.z;
  int own = brick_number(&layout, brick), stride = brick_number(&layout, axis.xyz), least = from[own];
  for (int away = 1; away < least; ++away) {
    int before = from[own - LEAST(away, place) * stride],
        after = from[own + LEAST(away, count - 1 - place) * stride];
    least = LEAST(least, MOST(LEAST(before, after), away));
  }
  to[own] = (uchar)least;
}
