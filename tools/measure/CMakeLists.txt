# What `kernwerk bench`, `kernwerk tune` and the benchmarks measure with. It is not installed.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kernwerk_measure STATIC ${sources})
target_include_directories(kernwerk_measure PUBLIC ..)
target_link_libraries(kernwerk_measure PUBLIC kernwerk_internal)
kernwerk_embed(kernwerk_measure NAMESPACE kernwerk::measure BASE "${CMAKE_CURRENT_SOURCE_DIR}"
               FILES "${CMAKE_CURRENT_SOURCE_DIR}/ceilings.cl")
