kernwerk_algorithm_test(image)
# The references are too slow without it.
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O1)
