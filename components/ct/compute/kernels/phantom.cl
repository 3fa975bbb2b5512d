// A chest built from signed distances, in LPS millimetres about its centre. Each function is negative inside.

float blend(float a, float b, float reach) {
  float overlap = max(reach - fabs(a - b), 0.0f);
  return min(a, b) - overlap * overlap / (4 * reach);
}

float rod(float3 p, float3 from, float3 to, float radius) {
  float3 axis = to - from;
  return length(p - from - axis * clamp(dot(p - from, axis) / dot(axis, axis), 0.0f, 1.0f)) - radius;
}

float ellipsoid(float3 p, float3 centre, float3 radii) {
  return (length((p - centre) / radii) - 1) * min(radii.x, min(radii.y, radii.z));
}

// The shapes below are of the left side; the caller mirrors them.

float spine(float3 p) {
  const float pitch = 25;
  float radius = 15.5f - p.z / 45;
  float3 q = (float3)(p.x, p.y - 60 + p.z * p.z / 1300, p.z - pitch * rint(p.z / pitch));
  float waist = radius - 2.5f + q.z * q.z / 32;
  float body = -blend(waist - length(q.xy * (float2)(1, 1.2f)), 9.5f - fabs(q.z), 3);
  float arch = rod(q, (float3)(9, 8, 2), (float3)(8, 24, 0), 3.5f);
  float transverse = rod(q, (float3)(8, 22, 2), (float3)(29, 26, 4), 3.5f);
  float spinous = rod(q, (float3)(2, 26, 3), (float3)(0, 46, -6), 4);
  return max(blend(body, min(arch, blend(transverse, spinous, 6)), 4), fabs(p.z) - 7.5f * pitch + 2);
}

// Each rib follows an ellipse from the spine downwards, and its cartilage rises again to the breastbone.
float ribs(float3 p) {
  float nearest = 100;
  for (int rib = 0; rib < 12; ++rib) {
    float level = 150 - 25.0f * rib;
    if (p.z > level + 16 || p.z < level - 85) continue;
    float fullness = (rib - 7.0f) / (rib < 7 ? 7.6f : 9.0f);
    float girth = sqrt(1 - fullness * fullness);
    float2 radii = (float2)(139, 84) * girth;
    float back = 72 - level * level / 1300;
    float2 q = (float2)(p.x, p.y - back + radii.y) / radii;
    float around = atan2(q.x, q.y) / M_PI_F;  // 0 at the spine, 1 at the breastbone.
    float end = rib < 7 ? 1.0f : 0.86f - 0.085f * (rib - 7);
    float sag = (18 + 46 * girth) * smoothstep(0.0f, 0.85f, around);
    float rise = (4 + 1.35f * rib * rib) * smoothstep(0.72f, 1.03f, around);
    float across = (length(q) - 1) * length(q) / length(q / radii);
    float height = 4 + 2.6f * sin(around * M_PI_F);
    float3 offset =
        (float3)(across / 3.6f, (p.z - level + sag - rise) / height, max(around - end, 0.0f) * 45);
    nearest = min(nearest, (length(offset) - 1) * 3.6f);
  }
  return nearest;
}

float breastbone(float3 p) {
  float below = 134 - p.z;
  float front =
      -12 - 88 * sqrt(clamp(below / 150 * (2 - below / 150), 0.0f, 1.0f)) * smoothstep(-30.0f, 40.0f, below);
  float3 q = (float3)(p.x, p.y - front, p.z);
  float top = ellipsoid(q, (float3)(0, 0, 112), (float3)(24, 11, 23));
  return blend(top, ellipsoid(q, (float3)(0, 0, 42), (float3)(16, 9, 80)), 4);
}

float shoulder(float3 p) {
  float3 bowed = p - (float3)(0, -9 * sin(p.x / 22), 4 * sin(p.x / 24 + 2));
  float collarbone = rod(bowed, (float3)(19, -30, 135), (float3)(140, 16, 153), 5.5f);
  float head = length(p - (float3)(153, 18, 124)) - 20;
  float arm = blend(head, rod(p, (float3)(158, 18, 112), (float3)(170, 22, -200), 9.5f), 14);
  float3 q = (float3)(p.x, p.y - 88 + (p.x - 55) * (p.x - 55) / 95, p.z + 0.55f * (112 - p.x));
  float blade = ellipsoid(q, (float3)(96, 0, 96), (float3)(36, 10, 46));
  return min(min(collarbone, arm), blade);
}

// Fades from one tissue to the next over about a voxel, as a scanner does.
float fill(float hounsfield, float distance, float tissue) {
  return mix(tissue, hounsfield, smoothstep(-2.5f, 2.5f, distance));
}

// `grid` holds the first voxel's position and the spacing.
__kernel void phantom(__global float* voxels, float4 grid) {
  size_t i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
  float3 p = grid.xyz + grid.w * (float3)(i, j, k);
  float3 left = (float3)(fabs(p.x), p.yz);

  float trunk = (length(p.xy / (float2)(158, 114)) - 1) * 114;
  float body = min(trunk, rod(left, (float3)(150, 18, 140), (float3)(165, 22, -200), 36));
  float hounsfield = fill(-1000, body, 40);
  if (body < 0) {
    hounsfield = fill(hounsfield, ellipsoid(left, (float3)(64, -6, 10), (float3)(52, 60, 105)), -800);
    hounsfield = fill(hounsfield, ellipsoid(p, (float3)(20, -28, -20), (float3)(56, 44, 48)), 60);
    float bone = min(blend(spine(left), ribs(left), 3), shoulder(left));
    hounsfield = fill(hounsfield, blend(bone, breastbone(left), 3), 700);
    hounsfield = fill(hounsfield, ellipsoid(p, (float3)(78, -72, 88), (float3)(17, 7, 15)), 3000);
  }
  voxels[(k * get_global_size(1) + j) * get_global_size(0) + i] = rint(hounsfield);
}
