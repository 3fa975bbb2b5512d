# A copy of this folder also builds by itself, against an installed kernwerk.
cmake_minimum_required(VERSION 3.25)
project(kernwerk_examples LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(kernwerk REQUIRED)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
pkg_check_modules(sndfile QUIET IMPORTED_TARGET sndfile)
pkg_check_modules(window QUIET IMPORTED_TARGET glfw3 epoxy)

# The examples index with int, as their kernels do. Clang's -Wconversion, unlike GCC's, objects to that.
add_compile_options(-Wno-sign-conversion)

add_library(example_common STATIC common/arguments.cpp common/files.cpp common/picture.cpp)
target_include_directories(example_common PUBLIC .)
target_compile_features(example_common PUBLIC cxx_std_20)
target_link_libraries(example_common PRIVATE kernwerk::kernwerk PkgConfig::stb)

add_custom_target(examples)

# example(<folder> <program> <library>...). A program reads its kernels from EXAMPLE_DIR when it starts.
function(example folder name)
  add_executable(${name} ${folder}/${name}.cpp)
  target_compile_definitions(${name} PRIVATE EXAMPLE_DIR="${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  target_link_libraries(${name} PRIVATE kernwerk::kernwerk ${ARGN})
  add_dependencies(examples ${name})
endfunction()

example(vector_add vector_add)
if(TARGET kernwerk::loops)
  example(vector_add vector_add_loop kernwerk::loops)
endif()
foreach(name galaxy atoms shallow_water radar ultrasound motion)
  example(${name} ${name} example_common)
endforeach()
if(sndfile_FOUND)
  example(filter_wav filter_wav example_common PkgConfig::sndfile)
endif()
if(window_FOUND AND TARGET kernwerk::gl)
  example(galaxy galaxy_live example_common kernwerk::gl PkgConfig::window)
endif()
if(TARGET kernwerk::ct_io)
  example(registration registration kernwerk::ct_io)
endif()
