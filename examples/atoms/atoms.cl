// Lennard-Jones atoms in reduced units, in a cube that repeats.

// Each of the `cells` along a side is at least as wide as the forces reach.
typedef struct {
  float side, cutoff;
  int cells;
} Box;

int3 cell_of(Box box, float3 position) {
  return min(convert_int3(position * (box.cells / box.side)), box.cells - 1);
}

uint cell_number(Box box, int3 cell) { return (cell.z * box.cells + cell.y) * box.cells + cell.x; }

// The first half of a step of velocity Verlet.
__kernel void advance(__global float4* positions, __global float4* velocities, __global const float4* forces,
                      __global uint* cells, Box box, float dt) {
  const size_t i = get_global_id(0);
  velocities[i].xyz += dt / 2 * forces[i].xyz;
  const float3 moved = positions[i].xyz + dt * velocities[i].xyz;
  positions[i].xyz = moved - box.side * floor(moved / box.side);
  cells[i] = cell_number(box, cell_of(box, positions[i].xyz));
}

// The second half. Cell c holds sorted[starts[c]] up to sorted[starts[c + 1]], and sorted[i] is atom
// order[i].
__kernel void interact(__global const float4* sorted, __global const uint* starts, __global const uint* order,
                       __global float4* velocities, __global float4* forces, Box box, float dt) {
  const uint i = get_global_id(0);
  const float3 here = sorted[i].xyz;
  const int3 home = cell_of(box, here);
  float3 force = 0;
  for (int n = 0; n < 27; ++n) {
    const int3 beside = home + (int3)(n % 3, n / 3 % 3, n / 9) - 1;
    const int3 crossings = (beside + box.cells) / box.cells - 1;  // -1, 0 or 1 times through a wall.
    const float3 image = here - box.side * convert_float3(crossings);
    const uint cell = cell_number(box, beside - box.cells * crossings);
    for (uint j = starts[cell]; j < starts[cell + 1]; ++j) {
      const float3 apart = image - sorted[j].xyz;
      const float r2 = dot(apart, apart);
      if (j == i || r2 >= box.cutoff * box.cutoff) continue;
      const float inverse6 = 1 / (r2 * r2 * r2);
      force += 24 * inverse6 * (2 * inverse6 - 1) / r2 * apart;
    }
  }
  forces[order[i]].xyz = force;
  velocities[order[i]].xyz += dt / 2 * force;
}
