if(NOT KERNWERK_TOOLS OR NOT KERNWERK_CT)
  return()
endif()

find_library(KERNWERK_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
find_package(ZLIB REQUIRED)
include_directories(SYSTEM "${KERNWERK_NIFTI_INCLUDE_DIR}")
add_compile_definitions(SCANS_DIR="${PROJECT_SOURCE_DIR}/../shared/data/ct" OCLGRIND_ICD="${KERNWERK_OCLGRIND_ICD}"
                        HAS_MPI=$<BOOL:${KERNWERK_MPI}>)
kernwerk_test(ct SOURCES *.cpp
              LIBRARIES kernwerk_ct_command kernwerk_reference kernwerk_test_support PkgConfig::stb ZLIB::ZLIB
                        "${KERNWERK_nifti2_LIBRARY}")
add_dependencies(test_ct kernwerk-ct kernwerk_command registration)
