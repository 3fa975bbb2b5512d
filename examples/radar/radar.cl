#include <kernwerk/random.clh>

// Stands in for the receiver: a row of samples for each pulse, with noise of power 1. A target is
// (delay in samples, cycles of Doppler shift from pulse to pulse, amplitude, unused).
__kernel void simulate(__global float2* echoes, __global const float4* targets, int target_count,
                       __global const float2* chirp, int chirp_length) {
  const int sample = get_global_id(0), pulse = get_global_id(1);
  const uint4 words = kw_random_block(/*seed=*/1, /*stream=*/pulse, /*block=*/sample);
  float2 sum = M_SQRT1_2_F * kw_normal_floats(words.x, words.y);
  for (int t = 0; t < target_count; ++t) {
    const int since = sample - (int)round(targets[t].x);
    if (since < 0 || since >= chirp_length) continue;
    const float half_turns = 2 * targets[t].y * pulse;
    const float2 sent = targets[t].z * chirp[since];
    sum += cospi(half_turns) * sent + sinpi(half_turns) * (float2)(-sent.y, sent.x);
  }
  echoes[pulse * get_global_size(0) + sample] = sum;
}

// From a row for each pulse to a row for each range. Hann's window keeps a strong target from leaking into
// other speeds, and the alternating sign puts speed 0 in the middle of the spectrum.
__kernel void corner_turn(__global const float2* by_pulse, __global float2* by_range) {
  const int pulse = get_global_id(0), pulses = get_global_size(0);
  const int range = get_global_id(1), ranges = get_global_size(1);
  const float window = 0.5f - 0.5f * cospi(2.0f * pulse / pulses);
  by_range[range * pulses + pulse] = (pulse % 2 ? -window : window) * by_pulse[pulse * ranges + range];
}

// A detector with a constant false-alarm rate. It takes the noise from a ring of cells around each cell, past
// a guard zone that the target itself may fill. A cell that tops its guard zone gets its ratio to that noise.
#define GUARD 3
#define REACH 7
__kernel void cfar(__global const float* power, __global float* ratios) {
  const int speed = get_global_id(0), speeds = get_global_size(0);
  const int range = get_global_id(1), ranges = get_global_size(1);
  const int cell = range * speeds + speed;
  ratios[cell] = 0;
  float noise = 0;
  int count = 0;
  for (int r = max(range - REACH, 0); r <= min(range + REACH, ranges - 1); ++r) {
    for (int s = speed - REACH; s <= speed + REACH; ++s) {
      const int other = r * speeds + (s + speeds) % speeds;  // Speeds wrap around.
      if (abs(r - range) > GUARD || abs(s - speed) > GUARD) {
        noise += power[other];
        ++count;
      } else if (power[other] > power[cell] || (power[other] == power[cell] && other < cell)) {
        return;
      }
    }
  }
  ratios[cell] = power[cell] * count / noise;
}
