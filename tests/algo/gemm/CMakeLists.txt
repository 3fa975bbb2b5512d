kernwerk_algorithm_test(gemm)
# The reference products are too slow without it.
set_source_files_properties(exact_product.cpp reference.cpp PROPERTIES COMPILE_OPTIONS -O1)
