if(KERNWERK_TOOLS)
  kernwerk_test(common SOURCES *.cpp LIBRARIES kernwerk_tools_common kernwerk_test_support kernwerk::kernwerk)
endif()
