# What the CT and classification code shares. Libraries link it, so it has no MPI and no signal handler.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kernwerk_tools_common STATIC ${sources})
target_include_directories(kernwerk_tools_common PUBLIC include PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_include_directories(kernwerk_tools_common SYSTEM PRIVATE "${KERNWERK_XXHASH_INCLUDE_DIR}")
target_link_libraries(kernwerk_tools_common PUBLIC kernwerk::kernwerk PRIVATE fmt::fmt)
