kernwerk_bench(front_end SOURCES front_end.cpp)

find_path(KERNWERK_OPENCL_HPP_DIR CL/opencl.hpp)
if(TARGET OpenCL::OpenCL AND KERNWERK_OPENCL_HPP_DIR)
  kernwerk_bench(translated SOURCES translated.cpp raw_opencl.cpp LIBRARIES OpenCL::OpenCL)
  kernwerk_embed(bench_translated NAMESPACE kernwerk::bench BASE "${CMAKE_CURRENT_SOURCE_DIR}"
                 FILES "${CMAKE_CURRENT_SOURCE_DIR}/typical.cl")
endif()
