// What each of `to` pixels along an axis takes from `from` pixels, tap after tap. Places are found in
// integers, so that none is off by one.
#include "algo/image/kernels/shares.clh"

enum { NEAREST, LINEAR, CUBIC, AREA };

kernel void find_shares(global Share* shares, long from, long to, int taps, int interpolation) {
  if (get_global_id(0) >= taps * to) return;
  const long i = get_global_id(0) % to, tap = get_global_id(0) / to;
  const long under_centre = (2 * i + 1) * from / (2 * to);
  long place = under_centre;
  float weight = 1;
  if (interpolation == AREA) {
    place = i * from / to + tap;
    weight = (float)max(min((place + 1) * to, (i + 1) * from) - max(place * to, i * from), 0L) / from;
  } else if (interpolation != NEAREST) {
    const long centre = (2 * i + 1) * from - to, unit = 2 * to;
    place = (centre + unit) / unit - taps / 2 + tap;
    const long distance = abs(centre - unit * place);
    const float d = (float)distance / unit;
    weight = interpolation == LINEAR ? 1 - d : distance < unit ? cubic_near(d) : cubic_far(d - 1);
    // A device's division need not be exact.
    if (distance % unit == 0) weight = distance == 0;
  }
  // A tap without weight reads a pixel that has some, so that it brings in no NaN from beside.
  const Share share = {(int)clamp(weight == 0 ? under_centre : place, 0L, from - 1), weight};
  shares[get_global_id(0)] = share;
}
