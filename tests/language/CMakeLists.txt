find_package(fmt REQUIRED)
kernwerk_test(language SOURCES *.cpp LIBRARIES kernwerk kernwerk_test_support fmt::fmt)
file(GLOB kernels CONFIGURE_DEPENDS *.cl)
kernwerk_embed(test_language NAMESPACE language_test BASE "${CMAKE_CURRENT_SOURCE_DIR}" FILES ${kernels})
