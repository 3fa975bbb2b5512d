kernwerk_test(from_cuda SOURCES *_test.cpp LIBRARIES kernwerk_test_support kernwerk_internal)
target_compile_definitions(test_from_cuda PRIVATE KERNELS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
