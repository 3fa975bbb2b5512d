kernwerk_test(from_cuda UNITY SOURCES *_test.cpp LIBRARIES kernwerk_test_support kernwerk_internal)
target_compile_definitions(test_from_cuda PRIVATE KERNELS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
set_property(TEST from_cuda APPEND PROPERTY ENVIRONMENT KERNWERK_CACHE_DIR=/dev/null)
