kernwerk_test(stand_in SOURCES stand_in_test.cpp LIBRARIES kernwerk_test_support kernwerk::kernwerk)

find_package(fmt REQUIRED)
add_library(stand_in_cuda SHARED stand_in_cuda.cpp)
target_include_directories(stand_in_cuda PRIVATE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(stand_in_cuda PRIVATE fmt::fmt-header-only)
set_target_properties(stand_in_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 CXX_VISIBILITY_PRESET default
                                               LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin/stand_in")

add_executable(every_algorithm every_algorithm.cpp)
target_link_libraries(every_algorithm PRIVATE kernwerk::kernwerk)
add_dependencies(test_stand_in stand_in_cuda every_algorithm kernwerk_command)
