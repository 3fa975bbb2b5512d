kernwerk_bench(fft SOURCES main.cpp)
kernwerk_peer(fft WITH_CUFFT SOURCES cufft.cpp LIBRARIES CUDA::cufft CUDA::cudart)

find_library(KERNWERK_FFTW_THREADS fftw3f_threads)
if(PkgConfig_FOUND AND KERNWERK_FFTW_THREADS)
  pkg_check_modules(fftwf QUIET IMPORTED_TARGET fftw3f)
  add_library(fftw_threads INTERFACE)
  target_link_libraries(fftw_threads INTERFACE "${KERNWERK_FFTW_THREADS}")
endif()
kernwerk_peer(fft WITH_FFTW SOURCES fftw.cpp LIBRARIES fftw_threads PkgConfig::fftwf)

find_path(KERNWERK_VKFFT_INCLUDE_DIR vkFFT.h)
if(KERNWERK_VKFFT_INCLUDE_DIR)
  add_library(vkfft INTERFACE)
  target_include_directories(vkfft SYSTEM INTERFACE "${KERNWERK_VKFFT_INCLUDE_DIR}")
endif()
kernwerk_peer(fft WITH_VKFFT SOURCES vkfft.cpp LIBRARIES vkfft OpenCL::OpenCL)
# Its header is a megabyte of code that only writes kernels.
set_source_files_properties(vkfft.cpp PROPERTIES COMPILE_OPTIONS -O0)
