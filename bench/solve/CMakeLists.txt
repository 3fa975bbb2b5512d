kernwerk_bench(solve SOURCES main.cpp)
kernwerk_peer(solve WITH_CUSOLVER SOURCES cusolver.cpp LIBRARIES CUDA::cusolver CUDA::cublas CUDA::cudart)
kernwerk_peer(solve WITH_OPENBLAS SOURCES openblas.cpp LIBRARIES PkgConfig::openblas)
