# What bindings to other languages are written on, as they see it: through the shared library.
kernwerk_test(bindings SOURCES *_test.cpp LIBRARIES kernwerk_test_support kernwerk::kernwerk)
