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

kernwerk_test(selftest SOURCES selftest_test.cpp LIBRARIES kernwerk_test_support kernwerk::kernwerk kernwerk_settings)
add_executable(faulty_worker faulty_worker.cpp)
target_link_libraries(faulty_worker PRIVATE kernwerk_trial kernwerk::kernwerk)
add_dependencies(test_selftest kernwerk_command faulty_worker)

if(KERNWERK_CLASSIFY)
  add_dependencies(test_selftest kernwerk-classify)
  add_dependencies(test_command kernwerk-classify kernwerk_classify_io)
endif()

if(KERNWERK_CT)
  add_dependencies(test_command kernwerk-ct)
  add_dependencies(test_selftest kernwerk-ct)
endif()
