# What kernwerk-ct and kernwerk-classify share. It is not installed.
add_library(kernwerk_tools_common STATIC output.cpp progress.cpp table.cpp)
target_include_directories(kernwerk_tools_common PUBLIC include "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(kernwerk_tools_common PRIVATE fmt::fmt)
