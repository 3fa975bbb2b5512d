# The host's answers, by which `kernwerk selftest`, the tests and the benchmarks judge a device. It is not installed.
add_library(kernwerk_reference STATIC classify.cpp image.cpp)
target_include_directories(kernwerk_reference PUBLIC .. PRIVATE "${PROJECT_SOURCE_DIR}/include"
                                                                "${PROJECT_SOURCE_DIR}/components/classify/include")
