kernwerk_bench(gemm SOURCES main.cpp accuracy.cpp candidates.cpp)
kernwerk_peer(gemm WITH_CUBLAS SOURCES cublas.cpp LIBRARIES CUDA::cublas CUDA::cudart)
kernwerk_peer(gemm WITH_CLBLAST SOURCES clblast.cpp LIBRARIES clblast OpenCL::OpenCL)
kernwerk_peer(gemm WITH_OPENBLAS SOURCES openblas.cpp LIBRARIES PkgConfig::openblas)
