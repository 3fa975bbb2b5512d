find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

# CLI11 takes long to optimise, so the build for tests does not. Other builds must: the linker takes the copies of
# inline functions in main.cpp for the whole program.
function(kernwerk_program name)
  add_executable(${name} main.cpp ${ARGN})
  set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Test>:-O0>)
  target_link_libraries(${name} PRIVATE CLI11::CLI11 fmt::fmt)
  target_compile_definitions(${name} PRIVATE KERNWERK_VERSION="${PROJECT_VERSION}")
  install(TARGETS ${name})
endfunction()

add_subdirectory(common)
add_subdirectory(kernwerk)
add_subdirectory(ct)
add_subdirectory(classify)
