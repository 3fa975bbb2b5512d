kernwerk_test(runtime SOURCES *_test.cpp LIBRARIES kernwerk_test_support kernwerk_internal)

# What needs a process of its own: its exit, its environment, a lost device.
add_executable(runtime_scenarios scenarios.cpp)
target_link_libraries(runtime_scenarios PRIVATE kernwerk_internal)
add_dependencies(test_runtime runtime_scenarios)
