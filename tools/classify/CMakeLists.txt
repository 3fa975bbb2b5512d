if(NOT KERNWERK_CLASSIFY)
  return()
endif()

find_package(GDAL REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(kernwerk_classify_checks OBJECT selftest/checks.cpp)
target_link_libraries(kernwerk_classify_checks PUBLIC kernwerk_classify_internal kernwerk_trial)

file(GLOB commands CONFIGURE_DEPENDS command/*.cpp)
kernwerk_program(kernwerk-classify ${commands})
target_include_directories(kernwerk-classify PRIVATE .)
target_link_libraries(kernwerk-classify PRIVATE kernwerk_classify_io_internal kernwerk_tools_program GDAL::GDAL
                                                kernwerk_classify_checks nlohmann_json::nlohmann_json)
