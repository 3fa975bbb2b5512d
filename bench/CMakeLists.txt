# Every peer is optional: a benchmark runs those that were found. tools/measure/timing.hpp has the clock.
find_package(CUDAToolkit QUIET)
find_package(OpenCL QUIET)
find_package(CLBlast QUIET)
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(openblas QUIET IMPORTED_TARGET openblas)
endif()

# The files of the peers give their helpers the same names.
set(CMAKE_UNITY_BUILD OFF)

# kernwerk_bench(<name> SOURCES <file>... LIBRARIES <target>...) makes the program bench_<name>.
function(kernwerk_bench name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(bench_${name} ${arg_SOURCES})
  target_link_libraries(bench_${name} PRIVATE kernwerk_measure ${arg_LIBRARIES})
endfunction()

# kernwerk_peer(<name> <macro> SOURCES <file>... LIBRARIES <target>...) adds a peer to bench_<name>, and defines
# the macro there, if all its libraries were found.
function(kernwerk_peer name macro)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LIBRARIES")
  foreach(library IN LISTS arg_LIBRARIES)
    if(NOT TARGET ${library})
      message(STATUS "bench_${name} is built without ${library}")
      return()
    endif()
  endforeach()
  target_sources(bench_${name} PRIVATE ${arg_SOURCES})
  target_link_libraries(bench_${name} PRIVATE ${arg_LIBRARIES})
  target_compile_definitions(bench_${name} PRIVATE ${macro})
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area IN LISTS areas)
  cmake_path(GET area PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
