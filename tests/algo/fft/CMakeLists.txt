find_package(PkgConfig REQUIRED)
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3 fftw3f fftw3l)
kernwerk_test(fft SOURCES *.cpp LIBRARIES kernwerk_internal kernwerk_test_support PkgConfig::fftw)
# The references are too slow without it.
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O1)

find_library(KERNWERK_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
target_compile_definitions(test_fft PRIVATE OCLGRIND_ICD="${KERNWERK_OCLGRIND_ICD}")
