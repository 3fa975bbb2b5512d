kernwerk_test(group SOURCES *.cpp LIBRARIES kernwerk_internal kernwerk_test_support)
