// Exact radiographs for a CPU, of poses whose columns of pixels run along the volume's first axis, as in any
// orbit about the patient. A column's rays then all pass the same cells of the two other axes. Running sums
// along that one path, for 16 layers of voxels at a time, leave each ray two look-ups per layer that it
// meets.

#define LAYERS 16

// Where a path crosses the faces between the voxels of one axis.
typedef struct {
  float first, run;  // The t of the first crossing, and from one to the next.
  float speed;
  int index, heading;  // Of the voxel before the first crossing, and its change at each.
} Faces;

Faces faces_of(float whole, float part, float rate, float enter) {
  float cell = floor(part + enter * rate);
  return (Faces){(cell + (rate > 0) - part) / rate, 1 / fabs(rate), fabs(rate), (int)(whole + cell),
                 rate > 0 ? 1 : -1};
}

int crossed_by(const Faces* faces, float t) {
  return t < faces->first ? 0 : 1 + (int)((t - faces->first) * faces->speed);
}

typedef struct {
  Faces u, v;
  int cells;
  __local float* times;   // At which each cell begins, and the last one ends.
  __local uint* offsets;  // Of each cell's first voxel.
} Track;

// Rounding may add a sliver of the zeros around the volume.
void follow(const Layout* l, const Ray* ray, Track* track) {
  Faces u = track->u = faces_of(ray->whole.y, ray->part.y, ray->rate.y, ray->enter);
  Faces v = track->v = faces_of(ray->whole.z, ray->part.z, ray->rate.z, ray->enter);
  float t = track->times[0] = ray->enter;
  for (int along_u = 0, along_v = 0; t < ray->leave;) {
    int j = u.index + along_u * u.heading, k = v.index + along_v * v.heading;
    if (j < -1 || j > l->size.y || k < -1 || k > l->size.z) break;
    float to_u = u.first + along_u * u.run, to_v = v.first + along_v * v.run;
    track->offsets[track->cells] = offset_of(l, 0, j, k);
    t = track->times[++track->cells] = within(LEAST(to_u, to_v), t, ray->leave);
    along_u += to_u < to_v;
    along_v += !(to_u < to_v);
  }
}

// A ray's integral within the layers from `first` on, whose running sums are in `sums`.
float within_layers(Voxels voxels, const Track* track, __local const float* sums, int first, int count,
                    float whole, float part, float rate) {
  float enter = track->times[0], leave = track->times[track->cells];
  float low = part + (rate > 0 ? enter : leave) * rate, high = part + (rate > 0 ? leave : enter) * rate;
  float bottom = first - whole;
  if (!(high >= bottom && low < bottom + count)) return 0;
  int lowest = (int)MOST(floor(low) - bottom, 0.0f), highest = (int)LEAST(floor(high) - bottom, count - 1.0f);
  float slowness = 1 / rate, sum = 0, before = 0;
  for (int face = lowest; face <= highest + 1; ++face) {
    float t = within((bottom + face - part) * slowness, enter, leave);
    int cell = min(crossed_by(&track->u, t) + crossed_by(&track->v, t), track->cells - 1);
    float inside = within(t, track->times[cell], track->times[cell + 1]) - track->times[cell];
    __global const float* voxel = voxels + track->offsets[cell] + first + face;
    __local const float* so_far = sums + cell * LAYERS + face;
    if (face > lowest) sum += (so_far[-1] + inside * voxel[-1]) - before;
    if (face <= highest) before = so_far[0] + inside * voxel[0];
  }
  return rate > 0 ? sum : 0 - sum;
}

// A group is one work-item, which makes one column of one pose.
__kernel void project_columns(Voxels voxels, Layout layout, Scale scale, __global const Fan* restrict fans,
                              int height, __local float16* sums, __local float* times, __local uint* offsets,
                              __local float4* rows, __global float* restrict images) {
  int column = (int)get_global_id(0), width = (int)get_global_size(0);
  __global const Fan* fan = fans + get_global_id(1);
  if (!fan->by_columns) return;
  Ray ray;
  aim(&ray, fan, (int2)(column, 0));
  bound(&ray, (float3)(-INFINITY, 0, 0), (float3)(INFINITY, layout.size.y, layout.size.z));
  Track track = {.times = times, .offsets = offsets};
  follow(&layout, &ray, &track);

  // Each ray's course along the first axis, and its sum.
  for (int row = 0; row < height; ++row) {
    aim(&ray, fan, (int2)(column, row));
    rows[row] = (float4)(ray.whole.x, ray.part.x, ray.rate.x, 0);
  }
  for (int first = 0; first < layout.size.x && track.cells > 0; first += LAYERS) {
    float16 sum = 0;
    for (int cell = 0; cell < track.cells; ++cell) {
      sums[cell] = sum;
      sum += (times[cell + 1] - times[cell]) * vload16(0, voxels + offsets[cell] + first);
    }
    for (int row = 0; row < height; ++row) {
      float4 own = rows[row];
      rows[row].w += within_layers(voxels, &track, (__local const float*)sums, first,
                                   min(layout.size.x - first, LAYERS), own.x, own.y, own.z);
    }
  }
  for (int row = 0; row < height; ++row) {
    images[(get_global_id(1) * height + row) * width + column] =
        rows[row].w * attenuation_per_unit(&scale, (float3)(rows[row].z, ray.rate.yz));
  }
}
