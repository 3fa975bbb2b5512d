if(NOT KERNWERK_TOOLS)
  return()
endif()

find_package(CLI11 REQUIRED)
add_executable(squares squares/main.cpp)
target_link_libraries(squares PRIVATE kernwerk_tools_program CLI11::CLI11)

kernwerk_test(common SOURCES *.cpp LIBRARIES kernwerk_tools_program kernwerk_test_support kernwerk::kernwerk)
target_compile_definitions(test_common PRIVATE MPIRUN="$<$<BOOL:${KERNWERK_MPI}>:${MPIEXEC_EXECUTABLE}>"
                                               MPI_LIBRARY="${MPI_mpi_LIBRARY}")
add_dependencies(test_common squares)
