if(NOT KERNWERK_TOOLS)
  return()
endif()

find_package(fmt REQUIRED)
kernwerk_test(classify SOURCES classifier_test.cpp
              LIBRARIES kernwerk_classify_internal kernwerk_reference kernwerk_test_support fmt::fmt)
find_file(KERNWERK_OCLGRIND_ICD liboclgrind-rt-icd.so PATHS /usr/lib/oclgrind /usr/local/lib)
target_compile_definitions(test_classify PRIVATE OCLGRIND_ICD="${KERNWERK_OCLGRIND_ICD}")

if(KERNWERK_CLASSIFY)
  find_package(GDAL REQUIRED)
  include_directories(SYSTEM ${GDAL_INCLUDE_DIRS})
  kernwerk_test(maps SOURCES files_test.cpp not_data_test.cpp program_test.cpp real_scenes_test.cpp units_test.cpp
                             scenes.cpp
                LIBRARIES kernwerk_classify_io_internal kernwerk_reference kernwerk_test_support fmt::fmt GDAL::GDAL)
  target_compile_definitions(test_maps PRIVATE SCENES_DIR="${PROJECT_SOURCE_DIR}/../shared/data/scenes"
                                               MPIRUN="$<$<BOOL:${KERNWERK_MPI}>:${MPIEXEC_EXECUTABLE}>")
  add_dependencies(test_maps kernwerk-classify kernwerk_command)
endif()
