add_library(kernwerk_npy STATIC npy.cpp)
target_include_directories(kernwerk_npy PUBLIC include)
target_link_libraries(kernwerk_npy PRIVATE kernwerk_settings)

# What each program needs to run its part of `kernwerk selftest`.
add_library(kernwerk_trial STATIC trial.cpp)
target_include_directories(kernwerk_trial PUBLIC include "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(kernwerk_trial PUBLIC kernwerk_reference PRIVATE fmt::fmt)

# MPI and signal handlers, which only kernwerk-ct and kernwerk-classify link. It is not installed.
add_library(kernwerk_tools_program STATIC program/launcher.cpp program/ranks.cpp)
target_include_directories(kernwerk_tools_program PUBLIC include)
target_link_libraries(kernwerk_tools_program PUBLIC kernwerk_tools_common PRIVATE fmt::fmt)
target_compile_definitions(kernwerk_tools_program PRIVATE KERNWERK_VERSION="${PROJECT_VERSION}")
if(KERNWERK_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  target_sources(kernwerk_tools_program PRIVATE program/mpi.cpp)
  target_link_libraries(kernwerk_tools_program PRIVATE MPI::MPI_CXX)
else()
  target_sources(kernwerk_tools_program PRIVATE program/no_mpi.cpp)
endif()
