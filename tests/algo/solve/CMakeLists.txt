kernwerk_algorithm_test(solve)
# The reference products are too slow without it.
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O1)
