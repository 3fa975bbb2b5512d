#!/usr/bin/env bash
# Usage: scripts/amd_registers.sh FOLDER [ARCHITECTURE...]
# Compiles the kernels that KERNWERK_DUMP left in FOLDER for AMD's GPUs, gfx90a and gfx1100 unless told, and prints
# what each needs. It fails if one does not compile, or spills to memory. docs/internals/lesser-devices.md has an example.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
# shellcheck source=scripts/setup.sh
source "$root/scripts/setup.sh"

shopt -s nullglob
files=("${1:-/nonexistent}"/*.translated-*.cl)
((${#files[@]} > 0)) || die "Name a folder that KERNWERK_DUMP has filled on an OpenCL device."
architectures=("${@:2}")
((${#architectures[@]} > 0)) || architectures=(gfx90a gfx1100)

# AMD's library of OpenCL built-ins, and the Clang that made it. Debian 12's library lacks gfx1100.
tools=${KERNWERK_AMD_TOOLS:-$root/build-test/amd}
if [[ ! -x $tools/bin/clang-19 ]]; then
  command -v micromamba >/dev/null || die "This needs micromamba, to install Clang 19 and rocm-device-libs."
  micromamba create --quiet --yes --prefix "$tools" --channel conda-forge clang-19 rocm-device-libs=6.4.3
fi

# Reads assembly, whose metadata lists each kernel's fields in alphabetical order. Scalar registers spill to lanes of
# vector registers, so only the vector ones reach memory.
report() {
  awk -v file="$1" -v architecture="$2" '
    /^[A-Za-z_][A-Za-z_0-9.]*:/ { defined[$1] = 1 }
    $1 == ".hidden" { named[$2] = 1 }
    /^    \.[a-z_]+: / { field[$1] = $2 }
    /^    \.vgpr_spill_count:/ {
      printf "%-8s %7d %7d %7d %7d %7d  %s in %s\n", architecture, field[".vgpr_count:"], $2, field[".sgpr_spill_count:"],
             field[".private_segment_fixed_size:"], field[".group_segment_fixed_size:"], field[".name:"], file
      if ($2 > 0) failed = 1
    }
    END {
      for (name in named) if (!((name ":") in defined)) { print file " calls " name ", which AMD lacks"; failed = 1 }
      exit failed
    }'
}

printf '%-8s %7s %7s %7s %7s %7s  %s\n' '' vector vector scalar scratch local '' GPU used spilled spilled bytes bytes kernel
status=0
for file in "${files[@]}"; do
  for architecture in "${architectures[@]}"; do
    "$tools/bin/clang-19" --no-default-config --target=amdgcn-amd-amdhsa -mcpu="$architecture" -O3 -w -cl-std=CL1.2 \
      -cl-fp32-correctly-rounded-divide-sqrt --rocm-device-lib-path="$tools/lib/amdgcn/bitcode" -S -o - "$file" |
      report "$(basename "${file%.translated-*}")" "$architecture" || status=1
  done
done
exit $status
