kernwerk_test(arrays SOURCES *.cpp LIBRARIES kernwerk_test_support kernwerk_internal)

find_library(KERNWERK_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
target_compile_definitions(test_arrays PRIVATE OCLGRIND_ICD="${KERNWERK_OCLGRIND_ICD}")
