if(NOT KERNWERK_CT)
  return()
endif()

find_package(ZLIB REQUIRED)
find_package(PNG REQUIRED)
find_package(nlohmann_json REQUIRED)

set(sources batch drr film formats info inputs look phantom poses records render schema)
if(KERNWERK_GL)
  find_package(glfw3 3.3 QUIET)
endif()
if(TARGET glfw)
  list(APPEND sources view window)
else()
  list(APPEND sources no_view)
endif()
list(TRANSFORM sources REPLACE ".+" "command/\\0.cpp")
add_library(kernwerk_ct_command STATIC ${sources})
target_include_directories(kernwerk_ct_command PUBLIC "${PROJECT_SOURCE_DIR}/components/ct"
                                               INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(kernwerk_ct_command SYSTEM PRIVATE "${KERNWERK_NIFTI_INCLUDE_DIR}")
target_link_libraries(kernwerk_ct_command PUBLIC kernwerk_ct_io kernwerk_tools_program
                                          PRIVATE kernwerk_npy fmt::fmt PNG::PNG ZLIB::ZLIB nlohmann_json::nlohmann_json)
if(TARGET glfw)
  target_link_libraries(kernwerk_ct_command PRIVATE kernwerk::gl glfw "${KERNWERK_EPOXY_LIBRARY}")
endif()

add_library(kernwerk_ct_checks OBJECT selftest/checks.cpp selftest/pictures.cpp)
target_include_directories(kernwerk_ct_checks PRIVATE "${PROJECT_SOURCE_DIR}/components/ct")
target_link_libraries(kernwerk_ct_checks PUBLIC kernwerk_ct kernwerk_trial)

kernwerk_program(kernwerk-ct)
target_link_libraries(kernwerk-ct PRIVATE kernwerk_ct_command kernwerk_ct_checks)
