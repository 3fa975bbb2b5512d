if(NOT KERNWERK_TOOLS OR NOT KERNWERK_CT)
  return()
endif()

# It links the installed libraries, as a user's program does.
add_executable(bench_ct main.cpp device.cpp command.cpp "${PROJECT_SOURCE_DIR}/tools/measure/timing.cpp")
target_include_directories(bench_ct PRIVATE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tools")
find_package(fmt REQUIRED)
target_link_libraries(bench_ct PRIVATE kernwerk_ct_io fmt::fmt)
kernwerk_embed(bench_ct NAMESPACE kernwerk::bench BASE "${CMAKE_CURRENT_SOURCE_DIR}" FILES "${CMAKE_CURRENT_SOURCE_DIR}/plain.cl")
add_dependencies(bench_ct kernwerk-ct)
