// Casts rays at the surface where a volume reaches a threshold. Points are in millimetres from the volume's
// centre; `at` is a position in voxel indices. It interpolates by itself, since texture units differ from
// device to device and limit a volume's size.

typedef struct {
  int4 size, bricks;
  float4 to_i, to_j, to_k;  // An index is dot(xyz, point) + w.
  float4 right, up, forward;
  float pixel_size, step, threshold, span;
} Scene;

typedef struct {
  Scene scene;
  __global const float* voxels;
  __global const uchar2* clearance;  // Per brick, how many bricks away the surface is, and metal.
} World;

typedef struct {
  bool found, cut;  // A cut is where the surface is closed by a face of the volume.
  float3 point, normal;
} Hit;

#define METAL 2400.0f
#define MAX_CLEARANCE 12
#define RAYS_PER_PIXEL 4
#define PROBES_PER_RAY 5

float3 index_change(const Scene* s, float3 move) {
  return (float3)(dot(s->to_i.xyz, move), dot(s->to_j.xyz, move), dot(s->to_k.xyz, move));
}

float3 index_of(const Scene* s, float3 point) {
  return index_change(s, point) + (float3)(s->to_i.w, s->to_j.w, s->to_k.w);
}

float3 direction_of_gradient(const Scene* s, float3 per_index) {
  return normalize(per_index.x * s->to_i.xyz + per_index.y * s->to_j.xyz + per_index.z * s->to_k.xyz);
}

size_t offset_of(int4 size, int i, int j, int k) { return ((size_t)k * size.y + j) * size.x + i; }

int3 own_brick(void) { return (int3)((int)get_global_id(0), (int)get_global_id(1), (int)get_global_id(2)); }

// A brick of BRICK^3 cells has no clearance if interpolation can reach the threshold in it.
__kernel void mark_bricks(Scene scene, __global const float* voxels, __global uchar2* clearance) {
  int3 brick = own_brick();
  int3 first = brick * BRICK, last = min(first + BRICK, scene.size.xyz - 1);
  float peak = -INFINITY;
  for (int k = first.z; k <= last.z; ++k) {
    for (int j = first.y; j <= last.y; ++j) {
      for (int i = first.x; i <= last.x; ++i) peak = fmax(peak, voxels[offset_of(scene.size, i, j, k)]);
    }
  }
  clearance[offset_of(scene.bricks, brick.x, brick.y, brick.z)] =
      (uchar2)((uchar)(peak < scene.threshold), (uchar)(peak < METAL)) * (uchar2)(MAX_CLEARANCE);
}

// Once along each axis, this gives the chessboard distance to the nearest marked brick.
__kernel void spread_clearance(Scene scene, int4 axis, __global const uchar2* from, __global uchar2* to) {
  int3 brick = own_brick();
  uchar2 least = (uchar2)(MAX_CLEARANCE);
  for (int away = 1 - MAX_CLEARANCE; away < MAX_CLEARANCE; ++away) {
    int3 other = clamp(brick + away * axis.xyz, (int3)(0), scene.bricks.xyz - 1);
    least = min(least, max(from[offset_of(scene.bricks, other.x, other.y, other.z)], (uchar)abs(away)));
  }
  to[offset_of(scene.bricks, brick.x, brick.y, brick.z)] = least;
}

float within(float index, int size) { return index > 0 ? (index < size - 1 ? index : size - 1) : 0; }

float3 clamped(const Scene* s, float3 at) {
  return (float3)(within(at.x, s->size.x), within(at.y, s->size.y), within(at.z, s->size.z));
}

float between(float a, float b, float share) { return a + (b - a) * share; }

float trilinear(const World* w, float3 at) {
  int4 size = w->scene.size;
  at = clamped(&w->scene, at);
  int i = (int)at.x, j = (int)at.y, k = (int)at.z;
  size_t next_i = i + 1 < size.x, next_j = j + 1 < size.y ? size.x : 0;
  __global const float* near = w->voxels + offset_of(size, i, j, k);
  __global const float* far = k + 1 < size.z ? near + (size_t)size.x * size.y : near;
  float x = at.x - i, y = at.y - j;
  float front =
      between(between(near[0], near[next_i], x), between(near[next_j], near[next_j + next_i], x), y);
  float back = between(between(far[0], far[next_i], x), between(far[next_j], far[next_j + next_i], x), y);
  return between(front, back, at.z - k);
}

float4 spline_weights(float t) {
  float u = 1 - t;
  return (float4)(u * u * u, 4 + t * t * (3 * t - 6), 4 + u * u * (3 * u - 6), t * t * t) / 6;
}

float4 spline_slopes(float t) {
  float u = 1 - t;
  return (float4)(-u * u, t * (3 * t - 4), u * (4 - 3 * u), t * t) / 2;
}

float sum(float4 v) { return v.x + v.y + v.z + v.w; }

// The gradient of the cubic B-spline through the voxels, which hides their grid better than differences do.
float3 gradient(const World* w, float3 at) {
  int4 size = w->scene.size;
  at = clamped(&w->scene, at);
  int i = (int)at.x, j = (int)at.y, k = (int)at.z;
  int4 columns = clamp(i + (int4)(-1, 0, 1, 2), 0, size.x - 1);
  float4 weight_y = spline_weights(at.y - j), slope_y = spline_slopes(at.y - j);
  float4 weight_z = spline_weights(at.z - k), slope_z = spline_slopes(at.z - k);
  float4 plain = 0, along_y = 0, along_z = 0;
  for (int plane = k - 1; plane <= k + 2; ++plane) {
    for (int line = j - 1; line <= j + 2; ++line) {
      __global const float* row =
          w->voxels + offset_of(size, 0, clamp(line, 0, size.y - 1), clamp(plane, 0, size.z - 1));
      float4 values = (float4)(row[columns.x], row[columns.y], row[columns.z], row[columns.w]);
      plain += values * (weight_y.x * weight_z.x);
      along_y += values * (slope_y.x * weight_z.x);
      along_z += values * (weight_y.x * slope_z.x);
      weight_y = weight_y.yzwx;
      slope_y = slope_y.yzwx;
    }
    weight_z = weight_z.yzwx;
    slope_z = slope_z.yzwx;
  }
  float4 weight_x = spline_weights(at.x - i);
  return (float3)(sum(plain * spline_slopes(at.x - i)), sum(along_y * weight_x), sum(along_z * weight_x));
}

float largest(float3 v) { return v.x > v.y ? (v.x > v.z ? v.x : v.z) : (v.y > v.z ? v.y : v.z); }
float smallest(float3 v) { return -largest(-v); }

// The first point of the surface, or of metal, along a ray from `nearest` millimetres on. It has no normal
// unless it is a cut.
Hit cast(const World* w, bool metal, float3 origin, float3 direction, float nearest) {
  const Scene* s = &w->scene;
  float threshold = metal ? METAL : s->threshold;
  Hit hit = {false, false, (float3)(0), (float3)(0)};
  float3 start = index_of(s, origin), rate = index_change(s, direction);
  // A ray along a face of the volume must not divide zero by zero.
  float3 slowness = 1 / copysign(fmax(fabs(rate), 1e-12f), rate);
  float3 ahead = step(0.0f, slowness), extent = convert_float3(s->size.xyz);
  float3 entries = ((1 - ahead) * extent - 0.5f - start) * slowness;
  float enter = fmax(largest(entries), nearest), leave = smallest((ahead * extent - 0.5f - start) * slowness);
  if (!(enter < leave)) return hit;

  if (trilinear(w, start + rate * enter) >= threshold) {
    float3 face = step(largest(entries), entries) * (1 - 2 * ahead);
    return (Hit){true, true, origin + direction * enter, direction_of_gradient(s, face)};
  }
  // Samples lie at whole steps from the origin, so that skipping does not move them.
  for (int n = (int)floor(enter / s->step) + 1; (n - 1) * s->step < leave; ++n) {
    float inside = n * s->step < leave ? n * s->step : leave;
    float3 at = clamped(s, start + rate * inside);
    int3 brick = (int3)((int)at.x, (int)at.y, (int)at.z) / BRICK;
    uchar2 clearances = w->clearance[offset_of(s->bricks, brick.x, brick.y, brick.z)];
    float clearance = metal ? clearances.y : clearances.x;
    if (clearance > 0) {
      float3 wall = (float3)(brick.x, brick.y, brick.z) + 0.5f + (2 * ahead - 1) * (clearance - 0.5f);
      float room = smallest((wall * BRICK - at) * slowness);
      n += (int)((room < s->span ? room : s->span) / s->step);
    } else if (trilinear(w, at) >= threshold) {
      float outside = fmax((n - 1) * s->step, enter);
      for (int halving = 0; halving < 7; ++halving) {
        float middle = (inside + outside) / 2;
        if (trilinear(w, start + rate * middle) >= threshold) {
          inside = middle;
        } else {
          outside = middle;
        }
      }
      hit.found = true;
      hit.point = origin + direction * ((inside + outside) / 2);
      break;
    }
  }
  return hit;
}

Hit look(const World* w, bool metal, float3 origin) {
  const Scene* s = &w->scene;
  Hit hit = cast(w, metal, origin, s->forward.xyz, -INFINITY);
  if (hit.found && !hit.cut) {
    float3 slope = gradient(w, index_of(s, hit.point));
    hit.normal = largest(fabs(slope)) > 1e-3f ? -direction_of_gradient(s, slope) : -s->forward.xyz;
  }
  return hit;
}

// From 0 in the open to 1 within the surface.
float solidity(const World* w, float3 point) {
  float3 at = index_of(&w->scene, point);
  if (largest(fabs(at - clamped(&w->scene, at))) > 0.5f) return 0;
  return within((trilinear(w, at) - w->scene.threshold) / 160 + 0.6f, 2);
}

// The share of the sky that a point sees. A pixel's rays each probe their own part of a Fibonacci sphere.
float openness(const World* w, const Hit* hit, int ray) {
  const Scene* s = &w->scene;
  const float2 golden_turn = (float2)(-0.73736888f, 0.67549029f);
  float2 turn = (float2)(1, 0);
  float open = 0;
  for (int probe = 0; probe < RAYS_PER_PIXEL * PROBES_PER_RAY; ++probe) {
    turn = (float2)(turn.x * golden_turn.x - turn.y * golden_turn.y,
                    turn.x * golden_turn.y + turn.y * golden_turn.x);
    if (probe % RAYS_PER_PIXEL != ray) continue;
    float depth = 1 - (2 * probe + 1.0f) / (RAYS_PER_PIXEL * PROBES_PER_RAY);
    float3 spread =
        sqrt(1 - depth * depth) * (turn.x * s->right.xyz + turn.y * s->up.xyz) + depth * s->forward.xyz;
    float3 direction = normalize(hit->normal + 0.95f * spread);
    float light = 1;
    for (float reach = 0.009f; reach < 0.12f; reach *= 1.8f) {
      light *= 1 - 0.7f * solidity(w, hit->point + hit->normal * s->step + direction * (reach * s->span));
    }
    open += light;
  }
  return open / PROBES_PER_RAY;
}

float3 towards_lamp(const Scene* s) {
  return normalize(-0.5f * s->right.xyz + 0.55f * s->up.xyz - 0.7f * s->forward.xyz);
}

float gloss(const Scene* s, float3 normal) {
  float alignment = fmax(dot(normal, normalize(towards_lamp(s) - s->forward.xyz)), 0.0f);
  for (int squaring = 0; squaring < 5; ++squaring) alignment *= alignment;
  return alignment;
}

// Linear light. A pixel's rays each take their own corner of the lamp, which softens the shadows.
float3 shade_bone(const World* w, const Hit* hit, int ray) {
  const Scene* s = &w->scene;
  float3 right = s->right.xyz, up = s->up.xyz, normal = hit->normal, lamp = towards_lamp(s);
  float3 corner = normalize(lamp + 0.03f * ((ray & 1 ? right : -right) + (ray & 2 ? up : -up)));
  float lit = fmax(dot(normal, lamp), 0.0f);
  if (lit > 0 && cast(w, false, hit->point + normal * (2 * s->step), corner, 2 * s->step).found) lit *= 0.45f;

  const float3 albedo = (float3)(0.88f, 0.72f, 0.52f);
  float3 sky =
      mix((float3)(0.13f, 0.08f, 0.06f), (float3)(0.27f, 0.30f, 0.37f), 0.5f + 0.5f * dot(normal, up));
  float open = openness(w, hit, ray);
  float haze = 1 - 0.9f * fmax(dot(hit->point, s->forward.xyz) / s->span + 0.1f, 0.0f);
  return haze *
         (albedo * (sky * open * open + 0.8f * lit * (0.3f + 0.7f * open)) + 0.14f * lit * gloss(s, normal));
}

// Metal shows through the bone, since an implant often lies inside it.
float3 add_metal(const World* w, const Hit* bone, float3 light) {
  const Scene* s = &w->scene;
  Hit metal = look(w, true, bone->point);
  if (!metal.found) return light;
  float lit = fmax(dot(metal.normal, towards_lamp(s)), 0.0f);
  float3 steel = (float3)(0.10f, 0.27f, 0.62f) * (0.15f + lit) + 0.7f * gloss(s, metal.normal);
  return mix(light, steel, 0.65f + 0.35f * exp(-distance(metal.point, bone->point) / 8));
}

float3 to_srgb(float3 light) {
  return select(1.055f * powr(light, (float3)(1 / 2.4f)) - 0.055f, 12.92f * light, light < 0.0031308f);
}

__kernel void render(Scene scene, __global const float* voxels, __global const uchar2* clearance, int lit,
                     __global uchar* pixels) {
  World world = {scene, voxels, clearance};
  size_t column = get_global_id(0), row = get_global_id(1), width = get_global_size(0);
  float2 centre = (float2)(column + 0.5f - width / 2.0f, get_global_size(1) / 2.0f - row - 0.5f);
  float3 backdrop = (float3)(0.008f, 0.011f, 0.018f) * (1.6f - 1.2f * row / get_global_size(1));
  float3 colour = 0;
  float2 offset = (float2)(0.125f, 0.375f);  // A rotated grid.
  for (int ray = 0; ray < RAYS_PER_PIXEL; ++ray, offset = (float2)(-offset.y, offset.x)) {
    float2 place = (centre + offset) * scene.pixel_size;
    Hit hit = look(&world, false, place.x * scene.right.xyz + place.y * scene.up.xyz);
    if (lit) {
      colour += hit.found ? add_metal(&world, &hit, shade_bone(&world, &hit, ray)) : backdrop;
    } else if (hit.found) {
      colour += 0.5f + 0.5f * (float3)(hit.normal.x, hit.normal.z, -hit.normal.y);
    }
  }
  colour /= RAYS_PER_PIXEL;
  vstore3(convert_uchar3_sat_rte(255 * (lit ? to_srgb(colour) : colour)), row * width + column, pixels);
}
