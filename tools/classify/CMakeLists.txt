find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# kernwerk_classify_library(<name> <folder>) makes and installs kernwerk::<name>.
function(kernwerk_classify_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(kernwerk_${name} SHARED ${sources})
  add_library(kernwerk::${name} ALIAS kernwerk_${name})
  target_include_directories(kernwerk_${name} PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
                                                     "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>")
  target_link_libraries(kernwerk_${name} PUBLIC kernwerk::kernwerk PRIVATE fmt::fmt Threads::Threads)
  target_compile_options(kernwerk_${name} PRIVATE -fno-semantic-interposition)
  # Else a program's unoptimised copies of the JSON templates would take the place of the library's.
  target_link_options(kernwerk_${name} PRIVATE -Wl,-Bsymbolic-functions)
  set_target_properties(kernwerk_${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION}
                                                    EXPORT_NAME ${name})
  install(TARGETS kernwerk_${name} EXPORT kernwerk-targets)
endfunction()

kernwerk_classify_library(classify compute)
target_link_libraries(kernwerk_classify PRIVATE nlohmann_json::nlohmann_json)
# A fused multiply and add would let the machine decide between two splits of a tree.
target_compile_options(kernwerk_classify PRIVATE -ffp-contract=off)
file(GLOB kernels CONFIGURE_DEPENDS compute/*.cl compute/*.clh)
kernwerk_embed(kernwerk_classify NAMESPACE kernwerk::classify BASE "${CMAKE_CURRENT_SOURCE_DIR}/compute" FILES ${kernels})
install(DIRECTORY include/kernwerk TYPE INCLUDE PATTERN files.hpp EXCLUDE)

# Without being asked for, the files and the program are built if GDAL is there.
find_package(GDAL QUIET)
option(KERNWERK_CLASSIFY "Build kernwerk-classify, which needs GDAL" ${GDAL_FOUND})
if(NOT KERNWERK_CLASSIFY)
  return()
endif()
find_package(GDAL REQUIRED)

kernwerk_classify_library(classify_io io)
target_link_libraries(kernwerk_classify_io PUBLIC kernwerk_classify PRIVATE kernwerk_tools_common GDAL::GDAL PkgConfig::stb)
install(DIRECTORY include/kernwerk TYPE INCLUDE FILES_MATCHING PATTERN files.hpp)

# It takes tools/common from the library, so that both know the same rank and the same temporary files.
kernwerk_program(kernwerk-classify command/commands.cpp command/report.cpp)
target_compile_options(kernwerk-classify PRIVATE -O0)
target_include_directories(kernwerk-classify PRIVATE ../common/include)
target_link_libraries(kernwerk-classify PRIVATE kernwerk_classify_io GDAL::GDAL nlohmann_json::nlohmann_json)
