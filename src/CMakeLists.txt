find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_path(KERNWERK_OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
find_path(KERNWERK_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(kernwerk_settings INTERFACE)
target_include_directories(kernwerk_settings INTERFACE "${PROJECT_SOURCE_DIR}/include" .)
target_include_directories(kernwerk_settings SYSTEM INTERFACE "${KERNWERK_OPENCL_INCLUDE_DIR}"
                                                              "${KERNWERK_XXHASH_INCLUDE_DIR}")
target_compile_definitions(kernwerk_settings INTERFACE KERNWERK_VERSION="${PROJECT_VERSION}")
target_link_libraries(kernwerk_settings INTERFACE $<IF:$<BOOL:${KERNWERK_LINK_FMT}>,fmt::fmt,fmt::fmt-header-only>
                                                  nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

# One archive per layer, so that the language's tests and fuzzer build without the runtime.
function(kernwerk_layer name)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC kernwerk_settings)
  set_target_properties(${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  # A folder is compiled as one file; the small ones of the array algorithms share one.
  foreach(source IN LISTS sources)
    file(RELATIVE_PATH path "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
    string(REGEX MATCH "^(algo/(fft|gemm|image|solve)|lang/from_cuda|[a-z]+)" folder "${path}")
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

kernwerk_layer(kernwerk_lang support lang)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cl *.clh *.cu *.cuh *.json)
kernwerk_embed(kernwerk_lang NAMESPACE kernwerk BASE "${CMAKE_CURRENT_SOURCE_DIR}" FILES ${kernels})

# For the command, the tests and the benchmarks. It is not installed.
kernwerk_layer(kernwerk_internal backend runtime algo group)
target_link_libraries(kernwerk_internal PUBLIC kernwerk_lang)

kernwerk_library(kernwerk SOURCES version.cpp $<TARGET_OBJECTS:kernwerk_lang> $<TARGET_OBJECTS:kernwerk_internal>)
target_link_libraries(kernwerk PRIVATE kernwerk_settings)
target_include_directories(kernwerk PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(kernwerk PUBLIC cxx_std_20)
