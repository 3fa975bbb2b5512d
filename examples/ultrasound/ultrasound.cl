// Lengths are in millimetres. The probe lies along the picture's top edge, and both are centred on x = 0.

typedef struct {
  float pitch, samples_per_mm, samples_per_cycle;
} Probe;

// Delay and sum. `echoes` has a row for each element. Delays fall between samples, where the sampler
// interpolates; past the end of the record it gives 0.
__kernel void beamform(__read_only image2d_t echoes, sampler_t sampler, Probe probe, float pixel_size,
                       __global float* picture) {
  const int column = get_global_id(0), row = get_global_id(1), elements = get_image_height(echoes);
  const float x = (column - get_global_size(0) / 2.0f) * pixel_size, depth = row * pixel_size;
  // The aperture grows with depth, which keeps the resolution the same.
  const float reach = depth / 3 + probe.pitch;
  float2 sum = 0;
  float weights = 0;
  for (int element = 0; element < elements; ++element) {
    const float aside = (element - (elements - 1) / 2.0f) * probe.pitch - x;
    if (fabs(aside) >= reach) continue;
    // A plane wave goes straight down, and its echo comes straight back to the element.
    const float delay = (depth + sqrt(depth * depth + aside * aside)) * probe.samples_per_mm;
    // Two samples a quarter of a cycle apart give the envelope. A texel's centre is at 0.5.
    const float2 at = (float2)(delay, element) + 0.5f, eighth = (float2)(probe.samples_per_cycle / 8, 0);
    const float weight = 1 - aside * aside / (reach * reach);
    sum += weight *
           (float2)(read_imagef(echoes, sampler, at - eighth).x, read_imagef(echoes, sampler, at + eighth).x);
    weights += weight;
  }
  picture[row * get_global_size(0) + column] = weights > 0 ? length(sum) / weights : 0;
}
