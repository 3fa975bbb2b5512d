if(NOT KERNWERK_LOOPS)
  return()
endif()
enable_language(C)
find_package(OpenMP REQUIRED COMPONENTS C)

# The same C twice: as it is written, and with the compiler free to reorder sums.
foreach(variant strict fast)
  add_library(bench_loops_${variant} OBJECT serial.c)
  target_compile_options(bench_loops_${variant} PRIVATE -O3 -march=native -Wno-conversion)
  target_link_libraries(bench_loops_${variant} PRIVATE OpenMP::OpenMP_C)
  foreach(name add jacobi row_sums forces)
    target_compile_definitions(bench_loops_${variant} PRIVATE ${name}=${variant}_${name})
  endforeach()
endforeach()
target_compile_options(bench_loops_fast PRIVATE -ffast-math)

kernwerk_bench(loops SOURCES loops.cpp LIBRARIES kernwerk_loops_internal kernwerk_internal bench_loops_strict bench_loops_fast)
kernwerk_embed(bench_loops NAMESPACE bench BASE "${CMAKE_CURRENT_SOURCE_DIR}"
               FILES "${CMAKE_CURRENT_SOURCE_DIR}/serial.c" "${CMAKE_CURRENT_SOURCE_DIR}/by_hand.cl")
