# A test links it together with either kernwerk or kernwerk_internal.
add_library(kernwerk_test_support STATIC devices.cpp)
target_include_directories(kernwerk_test_support PUBLIC "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(kernwerk_test_support PUBLIC GTest::gtest)
target_compile_options(kernwerk_test_support PRIVATE -O1)
