if(NOT KERNWERK_CLASSIFY)
  return()
endif()

find_package(GDAL REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB commands CONFIGURE_DEPENDS command/*.cpp)
kernwerk_program(kernwerk-classify ${commands})
target_include_directories(kernwerk-classify PRIVATE .)
target_link_libraries(kernwerk-classify PRIVATE kernwerk_classify_io_internal kernwerk_tools_program GDAL::GDAL
                                                nlohmann_json::nlohmann_json)
