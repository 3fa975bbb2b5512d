kernwerk_test(runtime SOURCES *_test.cpp LIBRARIES kernwerk_test_support kernwerk_internal)
set_source_files_properties(backend_test.cpp PROPERTIES COMPILE_DEFINITIONS KERNWERK_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

# What needs a process of its own: its exit, its environment, a lost device.
add_executable(runtime_scenarios scenarios.cpp)
target_link_libraries(runtime_scenarios PRIVATE kernwerk_internal)
add_dependencies(test_runtime runtime_scenarios)

add_executable(runtime_hosts hosts.cpp)
target_link_libraries(runtime_hosts PRIVATE kernwerk::kernwerk)
add_dependencies(test_runtime runtime_hosts)

add_library(stand_in_driver MODULE stand_in_driver.cpp)
target_include_directories(stand_in_driver SYSTEM PRIVATE "${KERNWERK_OPENCL_INCLUDE_DIR}")
target_link_libraries(stand_in_driver PRIVATE ${CMAKE_DL_LIBS})
target_link_options(stand_in_driver PRIVATE LINKER:--no-as-needed -l:libOpenCL.so.1)
set_target_properties(stand_in_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
                                                 CXX_VISIBILITY_PRESET default)
add_dependencies(test_runtime stand_in_driver kernwerk_command)
