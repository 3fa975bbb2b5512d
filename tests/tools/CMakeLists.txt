if(NOT KERNWERK_TOOLS)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
kernwerk_test(command SOURCES bench_test.cpp bundle_test.cpp command_test.cpp overrun_test.cpp package_test.cpp
                      release_files_test.cpp
              LIBRARIES kernwerk_test_support kernwerk_measure PkgConfig::stb)
target_compile_definitions(test_command PRIVATE SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
add_dependencies(test_command kernwerk kernwerk_command kernwerk_ct kernwerk_classify vector_add)
if(KERNWERK_LOOPS)
  add_dependencies(test_command kernwerk_loops)
endif()
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set_source_files_properties(package_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "CMAKE=\"${CMAKE_COMMAND}\";GENERATOR=\"${CMAKE_GENERATOR}\";COMPILER=\"${CMAKE_CXX_COMPILER}\";\
FLAGS=\"${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}\";SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";\
BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

if(KERNWERK_CLASSIFY)
  add_dependencies(test_command kernwerk-classify kernwerk_classify_io)
endif()

if(KERNWERK_CT)
  add_dependencies(test_command kernwerk-ct)
endif()
