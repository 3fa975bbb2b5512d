kernwerk_test(runtime SOURCES *_test.cpp LIBRARIES kernwerk_test_support kernwerk_internal)
set_source_files_properties(backend_test.cpp PROPERTIES COMPILE_DEFINITIONS KERNWERK_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

# What needs a process of its own: its exit, its environment, a lost device.
add_executable(runtime_scenarios scenarios.cpp)
target_link_libraries(runtime_scenarios PRIVATE kernwerk_internal)
add_dependencies(test_runtime runtime_scenarios)

add_executable(runtime_hosts hosts.cpp)
target_link_libraries(runtime_hosts PRIVATE kernwerk::kernwerk)
add_dependencies(test_runtime runtime_hosts)
