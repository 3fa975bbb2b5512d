// The peer: one ray a work-item, which samples a float texture at even steps from one face of the volume to
// the other. A pose is its source, and its top left pixel with the change per column and per row, in voxels.

__constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

__kernel void plain(__read_only image3d_t attenuation, float4 spacing, float step,
                    __global const float4* poses, __global float* images) {
  int column = get_global_id(0), row = get_global_id(1);
  __global const float4* pose = poses + 4 * get_global_id(2);
  float3 source = pose[0].xyz;
  float3 stride =
      step * normalize(pose[1].xyz + (float)column * pose[2].xyz + (float)row * pose[3].xyz - source);
  float3 low = (-0.5f - source) / stride,
         high = (convert_float4(get_image_dim(attenuation)).xyz + 0.5f - source) / stride;
  float3 enter = fmin(low, high), leave = fmax(low, high);
  float first = fmax(fmax(enter.x, enter.y), enter.z);
  int count = (int)ceil(fmin(fmin(leave.x, leave.y), leave.z) - first);
  float3 at = source + (first + 0.5f) * stride;
  float sum = 0;
#pragma unroll 8
  for (int n = 0; n < count; ++n, at += stride) sum += read_imagef(attenuation, linear, (float4)(at, 0)).x;
  images[(get_global_id(2) * get_global_size(1) + row) * get_global_size(0) + column] =
      sum * length(stride * spacing.xyz);
}

// Makes the benchmark's volumes: a scan on another grid of the same extent.
__kernel void resample(__global const float* scan, int4 size, __global float* voxels) {
  float3 own = (float3)(get_global_id(0), get_global_id(1), get_global_id(2));
  float3 count = (float3)(get_global_size(0), get_global_size(1), get_global_size(2)),
         last = convert_float3(size.xyz - 1);
  float3 at = clamp((own + 0.5f) * (last + 1) / count - 0.5f, (float3)(0), last);
  float sum = 0;
  for (int corner = 0; corner < 8; ++corner) {
    float3 cell = floor(at) + (float3)(corner & 1, corner >> 1 & 1, corner >> 2),
           weight = 1 - fabs(at - cell);
    int3 index = convert_int3(min(cell, last));
    sum += weight.x * weight.y * weight.z * scan[(index.z * size.y + index.y) * size.x + index.x];
  }
  voxels[(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0)] =
      rint(sum);
}
