add_executable(vector_add vector_add/vector_add.cpp)
target_link_libraries(vector_add PRIVATE kernwerk::kernwerk)
target_compile_definitions(vector_add PRIVATE ADD_CL="${CMAKE_CURRENT_SOURCE_DIR}/vector_add/add.cl")
