# The few tests of the algorithms that must reach what the shared library does not export.
kernwerk_test(algo_internals SOURCES *.cpp LIBRARIES kernwerk_measure kernwerk_test_support)
add_dependencies(test_algo_internals kernwerk_command)
