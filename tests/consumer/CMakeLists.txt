# A project of its own, as a user would write it. The package tests build it against an installed kernwerk.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(kernwerk 0.1 REQUIRED)

set(example "${CMAKE_CURRENT_SOURCE_DIR}/../../examples/vector_add")
add_executable(consumer "${example}/vector_add.cpp")
target_compile_definitions(consumer PRIVATE EXAMPLE_DIR="${example}")
target_link_libraries(consumer PRIVATE kernwerk::kernwerk)
