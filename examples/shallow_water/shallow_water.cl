// The shallow-water equations on a turning planet, in a channel that repeats from west to east and has walls
// to the south and north. A cell is (depth, depth times eastward wind, depth times northward wind, unused).

typedef struct {
  float dx, dt, gravity, coriolis;
} Model;

float4 eastward_flux(Model m, float4 q) {
  return q * (q.y / q.x) + (float4)(0, m.gravity / 2 * q.x * q.x, 0, 0);
}

float4 northward_flux(Model m, float4 q) {
  return q * (q.z / q.x) + (float4)(0, 0, m.gravity / 2 * q.x * q.x, 0);
}

// The rate of change in the middle of a square, from the states at its corners.
float4 rate(Model m, float4 sw, float4 se, float4 nw, float4 ne) {
  const float4 mean = (sw + se + nw + ne) / 4;
  const float4 outflow =
      (eastward_flux(m, se) - eastward_flux(m, sw)) + (eastward_flux(m, ne) - eastward_flux(m, nw)) +
      (northward_flux(m, nw) - northward_flux(m, sw)) + (northward_flux(m, ne) - northward_flux(m, se));
  return m.coriolis * (float4)(0, mean.z, -mean.y, 0) - outflow / (2 * m.dx);
}

// The state at the south-west corner of cell (x, y), half a step on.
float4 corner(Model m, __global const float4* cells, int x, int y, int width, int height) {
  const int west = x > 0 ? x - 1 : width - 1, east = x < width ? x : 0;
  const int south = max(y - 1, 0) * width, north = min(y, height - 1) * width;
  float4 sw = cells[south + west], se = cells[south + east], nw = cells[north + west],
         ne = cells[north + east];
  // Beyond a wall lies the mirror image, and nothing flows through it.
  if (y == 0) sw.z = -sw.z, se.z = -se.z;
  if (y == height) nw.z = -nw.z, ne.z = -ne.z;
  float4 state = (sw + se + nw + ne) / 4 + m.dt / 2 * rate(m, sw, se, nw, ne);
  if (y == 0 || y == height) state.z = 0;
  return state;
}

// A step of Lax and Wendroff's scheme. It indexes the whole grid, though a device holds only some rows.
__kernel void advance(__global const float4* now, __global float4* next, Model m, int width, int height) {
  const int x = get_global_id(0), y = get_global_id(1);
  const float4 sw = corner(m, now, x, y, width, height), se = corner(m, now, x + 1, y, width, height);
  const float4 nw = corner(m, now, x, y + 1, width, height), ne = corner(m, now, x + 1, y + 1, width, height);
  next[y * width + x] = now[y * width + x] + m.dt * rate(m, sw, se, nw, ne);
}
