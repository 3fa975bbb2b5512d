if(KERNWERK_GL)
  kernwerk_test(gl SOURCES *_test.cpp LIBRARIES kernwerk_test_support kernwerk::gl "${KERNWERK_EPOXY_LIBRARY}")
endif()
