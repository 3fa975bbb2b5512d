// Correlates images with a target in three features at once: value, horizontal and vertical gradient. Parts
// carry their own means, so that no sum of squares cancels however large an image's offset is.

typedef struct {
  float4 mean_a, mean_b;  // The count is in mean_a.w.
  float4 aa, bb, ab;      // Sums of products of the deviations from the means.
} Moments;

Moments joined(Moments p, Moments q) {
  float count = p.mean_a.w + q.mean_a.w, share = q.mean_a.w / count, weight = p.mean_a.w * share;
  float4 a = q.mean_a - p.mean_a, b = q.mean_b - p.mean_b;
  Moments both = {p.mean_a + share * a, p.mean_b + share * b, p.aa + q.aa + weight * a * a,
                  p.bb + q.bb + weight * b * b, p.ab + q.ab + weight * a * b};
  both.mean_a.w = count;
  return both;
}

// Sobel's gradients, with the outermost pixels repeated.
float3 features(__global const float* image, int width, int height, int x, int y) {
  int left = x - (x > 0), right = x + (x + 1 < width);
  __global const float* row = image + y * width;
  __global const float *above = y > 0 ? row - width : row, *below = y + 1 < height ? row + width : row;
  float falling = below[right] - above[left], rising = above[right] - below[left];
  return (float3)(row[x], falling + rising + 2 * (row[right] - row[left]),
                  falling - rising + 2 * (below[x] - above[x]));
}

Moments of_pixel(__global const float* image, __global const float* target, int width, int height, int n) {
  int x = n % width, y = n / width;
  return (Moments){(float4)(features(image, width, height, x, y), 1),
                   (float4)(features(target, width, height, x, y), 0), (float4)(0), (float4)(0), (float4)(0)};
}

__kernel void measure(__global const float* restrict images, __global const float* restrict target, int width,
                      int height, __global Moments* restrict parts) {
  int part = (int)get_global_id(0), count = (int)get_global_size(0), pixels = width * height;
  __global const float* image = images + get_global_id(1) * pixels;
  Moments sum = of_pixel(image, target, width, height, part);
  for (int n = part + count; n < pixels; n += count)
    sum = joined(sum, of_pixel(image, target, width, height, n));
  parts[get_global_id(1) * count + part] = sum;
}

__kernel void merge(__global const Moments* restrict many, int per_image, __global Moments* restrict few) {
  int part = (int)get_global_id(0), count = (int)get_global_size(0);
  many += get_global_id(1) * per_image;
  Moments sum = many[part];
  for (int n = part + count; n < per_image; n += count) sum = joined(sum, many[n]);
  few[get_global_id(1) * count + part] = sum;
}

__kernel void conclude(__global const Moments* sums, __global float2* scores) {
  Moments sum = sums[get_global_id(0)];
  float3 spread = sqrt(sum.aa.xyz) * sqrt(sum.bb.xyz);
  float3 ratio = spread == 0 ? (float3)(0) : sum.ab.xyz / spread;
  // Rounding may pass 1. A target that holds NaN gives NaN.
  ratio = fabs(ratio) > 1 ? sign(ratio) : ratio;
  scores[get_global_id(0)] = (float2)(ratio.x, (ratio.y + ratio.z) / 2);
}
