# A project of its own, as a user would write it. It takes an installed kernwerk, or fetches the one in REPOSITORY.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(kernwerk GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(kernwerk)
else()
  find_package(kernwerk 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE kernwerk::kernwerk)
