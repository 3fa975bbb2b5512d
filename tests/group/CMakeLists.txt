kernwerk_test(group UNITY SOURCES *.cpp LIBRARIES kernwerk_internal kernwerk_test_support)
