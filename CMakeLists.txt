cmake_minimum_required(VERSION 3.25)
project(kernwerk VERSION 0.1.0 LANGUAGES CXX)

option(KERNWERK_TOOLS "Build the kernwerk command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(KERNWERK_CT "Build kernwerk-ct" ${KERNWERK_TOOLS})
option(KERNWERK_GL "Build the OpenGL component" OFF)
option(KERNWERK_TESTS "Build the tests" OFF)
option(KERNWERK_BENCH "Build the benchmarks that run peers beside kernwerk" OFF)
option(KERNWERK_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
include(cmake/embed.cmake)
set(CMAKE_INSTALL_RPATH "$ORIGIN" "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")

# Options structs are meant to be initialised in part.
add_compile_options(-Wall -Wextra -Wconversion -Wno-missing-field-initializers
                    $<$<BOOL:${KERNWERK_WERROR}>:-Werror>)

add_subdirectory(src)
if(KERNWERK_BENCH)
  add_subdirectory(bench)
endif()
if(KERNWERK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

install(DIRECTORY include/kernwerk TYPE INCLUDE)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/kernwerk")
install(EXPORT kernwerk-targets NAMESPACE kernwerk:: DESTINATION "${package_dir}")
write_basic_package_version_file(kernwerk-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/kernwerk-config.cmake "${PROJECT_BINARY_DIR}/kernwerk-config-version.cmake"
        DESTINATION "${package_dir}")
