kernwerk_bench(image SOURCES main.cpp cases.cpp)
target_link_libraries(bench_image PRIVATE kernwerk_reference)

# NPP is opened at run time, so its headers are enough here.
find_path(KERNWERK_NPP_INCLUDE_DIR nppi_filtering_functions.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(KERNWERK_NPP_INCLUDE_DIR)
  add_library(npp_headers INTERFACE)
  target_include_directories(npp_headers SYSTEM INTERFACE "${KERNWERK_NPP_INCLUDE_DIR}")
endif()
kernwerk_peer(image WITH_NPP SOURCES npp.cpp LIBRARIES npp_headers CUDA::cudart_static)

# Debian has OpenCV's CMake package only with all of its modules.
find_path(KERNWERK_OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4)
if(KERNWERK_OPENCV_INCLUDE_DIR)
  add_library(opencv_filters INTERFACE)
  target_include_directories(opencv_filters SYSTEM INTERFACE "${KERNWERK_OPENCV_INCLUDE_DIR}")
  target_link_libraries(opencv_filters INTERFACE opencv_imgproc opencv_core)
endif()
kernwerk_peer(image WITH_OPENCV SOURCES opencv.cpp LIBRARIES opencv_filters)
