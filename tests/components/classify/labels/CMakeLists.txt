if(NOT KERNWERK_TOOLS)
  return()
endif()

find_package(fmt REQUIRED)
kernwerk_test(accuracy SOURCES accuracy_test.cpp LIBRARIES kernwerk_classify_internal kernwerk_test_support fmt::fmt)

if(KERNWERK_CLASSIFY)
  find_package(GDAL REQUIRED)
  find_package(nlohmann_json REQUIRED)
  include_directories(SYSTEM ${GDAL_INCLUDE_DIRS})
  kernwerk_test(labels SOURCES areas_test.cpp ground_test.cpp labels_test.cpp tables_test.cpp ../scenes.cpp
                LIBRARIES kernwerk_classify_io_internal kernwerk_test_support fmt::fmt GDAL::GDAL nlohmann_json::nlohmann_json)
  target_compile_definitions(test_labels PRIVATE SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
  add_dependencies(test_labels kernwerk-classify kernwerk_command)
endif()
