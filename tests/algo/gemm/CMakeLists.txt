kernwerk_test(gemm SOURCES *.cpp LIBRARIES kernwerk_measure kernwerk_test_support)
# The reference products are too slow without it.
set_source_files_properties(exact_product.cpp reference.cpp PROPERTIES COMPILE_OPTIONS -O1)

find_library(KERNWERK_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
target_compile_definitions(test_gemm PRIVATE OCLGRIND_ICD="${KERNWERK_OCLGRIND_ICD}")
add_dependencies(test_gemm kernwerk_command)
