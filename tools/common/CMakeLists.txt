# What kernwerk-ct and kernwerk-classify share. It is not installed.
add_library(kernwerk_tools_common STATIC dealer.cpp output.cpp progress.cpp ranks.cpp share.cpp table.cpp)
target_include_directories(kernwerk_tools_common PUBLIC include)
target_link_libraries(kernwerk_tools_common PUBLIC kernwerk::kernwerk PRIVATE fmt::fmt)

if(KERNWERK_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  target_link_libraries(kernwerk_tools_common PRIVATE MPI::MPI_CXX)
  set_source_files_properties(ranks.cpp PROPERTIES COMPILE_DEFINITIONS KERNWERK_MPI)
endif()
