kernwerk_bench(arrays SOURCES main.cpp host.cpp layouts.cpp)
set_source_files_properties(host.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")

find_package(Boost QUIET)
kernwerk_peer(arrays WITH_BOOST_COMPUTE SOURCES boost_compute.cpp LIBRARIES Boost::headers OpenCL::OpenCL)

# One file needs nvcc, which is not worth making CUDA a language of the project.
if(CUDAToolkit_NVCC_EXECUTABLE)
  set(KERNWERK_CUB_ARCHITECTURE sm_90 CACHE STRING "What the benchmark's CUB kernels are compiled for")
  add_custom_command(
    OUTPUT cub.o
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -O2 -std=c++17 -arch=${KERNWERK_CUB_ARCHITECTURE} -Xcompiler -fPIC
            -c "${CMAKE_CURRENT_SOURCE_DIR}/cub.cu" -o cub.o
    DEPENDS cub.cu cub.hpp
    VERBATIM)
  kernwerk_peer(arrays WITH_CUDA SOURCES cuda.cpp "${CMAKE_CURRENT_BINARY_DIR}/cub.o"
                LIBRARIES CUDA::curand CUDA::cudart)
endif()
