find_library(KERNWERK_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)

# kernwerk_algorithm_test(<name> <library>...) makes test_<name> of this folder's files. It links the shared library
# that users get. Of src/ it may include what needs no more than that exports, such as algo/common/forced.hpp.
function(kernwerk_algorithm_test name)
  kernwerk_test(${name} SOURCES *.cpp LIBRARIES kernwerk::kernwerk kernwerk_settings kernwerk_test_support ${ARGN})
  target_compile_definitions(test_${name} PRIVATE OCLGRIND_ICD="${KERNWERK_OCLGRIND_ICD}")
endfunction()
