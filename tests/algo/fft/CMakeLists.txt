find_package(PkgConfig REQUIRED)
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3 fftw3f fftw3l)
kernwerk_algorithm_test(fft PkgConfig::fftw)
# The references are too slow without it.
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O1)
