// The sum of each band, and the number of pixels, for each class. The order of the additions is the same on
// every device and in every run.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Column `bands` counts the pixels.
kernel void sum_segments(global const void* restrict pixels, ulong count, ulong pixel_step, ulong band_step,
                         global const uchar* restrict classes, uint class_count, uint bands,
                         ulong segment_size, global double* restrict partial) {
  global const SAMPLE* samples = pixels;
  const ulong band = get_global_id(0) % (bands + 1), segment = get_global_id(0) / (bands + 1);
  double sums[256];
  for (uint index = 0; index < class_count; ++index) sums[index] = 0;
  for (ulong pixel = segment * segment_size; pixel < min(count, (segment + 1) * segment_size); ++pixel) {
    const uint index = classes[pixel];
    if (index < class_count) sums[index] += band < bands ? samples[pixel * pixel_step + band * band_step] : 1;
  }
  for (uint index = 0; index < class_count; ++index) {
    partial[(segment * class_count + index) * (bands + 1) + band] = sums[index];
  }
}

kernel void add_segments(global const double* restrict partial, ulong segments,
                         global double* restrict total) {
  double sum = 0;
  for (ulong segment = 0; segment < segments; ++segment)
    sum += partial[segment * get_global_size(0) + get_global_id(0)];
  total[get_global_id(0)] = sum;
}
