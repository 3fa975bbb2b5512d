kernwerk_test(lang SOURCES *.cpp LIBRARIES kernwerk_lang)
target_compile_definitions(test_lang PRIVATE LANGUAGE_TEST_KERNELS="${PROJECT_SOURCE_DIR}/tests/language")

# Built by every build of the tests, so that it keeps compiling; fuzz/run links it with libFuzzer.
add_library(fuzz_translate OBJECT fuzz/translate.cpp)
target_link_libraries(fuzz_translate PRIVATE kernwerk_lang)
