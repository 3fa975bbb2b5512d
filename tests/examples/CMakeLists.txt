if(NOT KERNWERK_TOOLS)
  return()
endif()

add_compile_options(-Wno-sign-conversion)  # As in the examples.

find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)
kernwerk_test(examples SOURCES *.cpp
              LIBRARIES kernwerk_test_support kernwerk::kernwerk PkgConfig::stb PkgConfig::sndfile)
add_dependencies(test_examples examples)
target_compile_definitions(test_examples PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
