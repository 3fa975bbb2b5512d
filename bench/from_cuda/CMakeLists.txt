kernwerk_bench(from_cuda SOURCES main.cpp)
kernwerk_embed(bench_from_cuda NAMESPACE kernwerk::bench BASE "${CMAKE_CURRENT_SOURCE_DIR}"
               FILES "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu" "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl")
