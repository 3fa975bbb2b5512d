kernwerk_test(image SOURCES *.cpp LIBRARIES kernwerk_internal kernwerk_test_support)
# The references are too slow without it.
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O1)

find_library(KERNWERK_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
target_compile_definitions(test_image PRIVATE OCLGRIND_ICD="${KERNWERK_OCLGRIND_ICD}")
