kernwerk_test(gemm_emulation SOURCES kernels_test.cpp machine.cpp tensor_cores.cpp ../reference.cpp)
target_compile_options(test_gemm_emulation PRIVATE -O2)
# include/ comes first, to replace instructions.cuh. The kernels are no host code, so their warnings are off.
set(folders "${CMAKE_CURRENT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
target_include_directories(test_gemm_emulation SYSTEM PRIVATE ${folders})

# Compiles a kernel for the CPU with these macros. kernels_test.cpp finds it under `name`.
function(emulate name kernel)
  add_library(emulated_${name} OBJECT build.cpp)
  target_include_directories(emulated_${name} SYSTEM PRIVATE ${folders})
  target_compile_definitions(emulated_${name} PRIVATE KERNEL_FILE="algo/gemm/kernels/${kernel}.cu" BUILD=${name}
                                                      ${kernel}=${name} ${ARGN})
  target_compile_options(emulated_${name} PRIVATE -O0 -fno-strict-aliasing)
  set_target_properties(emulated_${name} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(test_gemm_emulation PRIVATE emulated_${name})
endfunction()

set(warps WARP_M=64 WARP_N=64)
emulate(half_0 warp_half TILE_M=128 TILE_N=256 TILE_K=64 ${warps} STAGES=3 TURING=0 A_ALONG_K=1 B_ALONG_K=0)
emulate(half_1 warp_half TILE_M=128 TILE_N=256 TILE_K=32 ${warps} STAGES=4 TURING=0 A_ALONG_K=0 B_ALONG_K=1)
emulate(half_2 warp_half TILE_M=128 TILE_N=128 TILE_K=64 ${warps} STAGES=2 TURING=0 A_ALONG_K=1 B_ALONG_K=1)
emulate(half_3 warp_half TILE_M=128 TILE_N=256 TILE_K=32 ${warps} STAGES=2 TURING=1 A_ALONG_K=1 B_ALONG_K=0)
emulate(splitter_0 split HOPPER=0 TURING=0)
emulate(splitter_1 split HOPPER=0 TURING=1)
emulate(split_0 warp_split TILE_M=128 TILE_N=128 WARP_M=64 WARP_N=32 STAGES=3 TURING=0)
emulate(split_1 warp_split TILE_M=128 TILE_N=64 WARP_M=32 WARP_N=32 STAGES=2 TURING=1)
emulate(double_0 tensor_double TILE_M=64 TILE_N=64 WARP_M=32 WARP_N=32 STAGES=3 RESIDENT=1 AMPERE=1 ALIGNED=0
        A_ALONG_K=1 B_ALONG_K=0)
