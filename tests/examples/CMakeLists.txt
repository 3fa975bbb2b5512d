if(NOT KERNWERK_TOOLS)
  return()
endif()

add_compile_options(-Wno-sign-conversion)  # As in the examples.

set(page "${PROJECT_SOURCE_DIR}/docs/tutorial.md")
set(script "${CMAKE_CURRENT_SOURCE_DIR}/code_blocks.awk")
add_custom_command(OUTPUT tutorial.cpp COMMAND awk -v language=cpp -f "${script}" "${page}" > tutorial.cpp
                   DEPENDS "${script}" "${page}" VERBATIM)
add_executable(tutorial "${CMAKE_CURRENT_BINARY_DIR}/tutorial.cpp")
target_link_libraries(tutorial PRIVATE kernwerk::kernwerk)

find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)
kernwerk_test(examples SOURCES *.cpp
              LIBRARIES kernwerk_test_support kernwerk::kernwerk PkgConfig::stb PkgConfig::sndfile)
add_dependencies(test_examples examples tutorial)
target_compile_definitions(test_examples PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
