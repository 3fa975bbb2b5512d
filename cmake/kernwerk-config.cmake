include("${CMAKE_CURRENT_LIST_DIR}/kernwerk-targets.cmake")
