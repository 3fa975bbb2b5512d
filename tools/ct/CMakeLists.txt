add_library(kernwerk_ct STATIC compute/phantom.cpp compute/surface.cpp compute/volume.cpp)
target_include_directories(kernwerk_ct PUBLIC include)
target_link_libraries(kernwerk_ct PUBLIC kernwerk::kernwerk)
file(GLOB kernels CONFIGURE_DEPENDS compute/*.cl)
kernwerk_embed(kernwerk_ct NAMESPACE kernwerk::ct BASE "${CMAKE_CURRENT_SOURCE_DIR}/compute" FILES ${kernels})

if(NOT KERNWERK_CT)
  return()
endif()

# Debian's NIFTIConfig.cmake names files that its packages do not hold.
find_path(KERNWERK_NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(KERNWERK_NIFTI_LIBRARY nifti2 REQUIRED)
find_package(ZLIB REQUIRED)

add_library(kernwerk_ct_io STATIC io/nifti.cpp io/output.cpp)
target_include_directories(kernwerk_ct_io SYSTEM PRIVATE "${KERNWERK_NIFTI_INCLUDE_DIR}")
target_link_libraries(kernwerk_ct_io PUBLIC kernwerk_ct PRIVATE "${KERNWERK_NIFTI_LIBRARY}" ZLIB::ZLIB
                                                                PkgConfig::stb)

kernwerk_program(kernwerk-ct)
target_link_libraries(kernwerk-ct PRIVATE kernwerk_ct_io)
