add_library(kernwerk_conformance STATIC judge.cpp random_program.cpp round_trip.cpp test_file.cpp)
target_link_libraries(kernwerk_conformance PUBLIC kernwerk_internal)

find_package(CLI11 REQUIRED)
add_executable(conformance main.cpp)
target_link_libraries(conformance PRIVATE kernwerk_conformance CLI11::CLI11)

kernwerk_test(conformance SOURCES conformance_test.cpp LIBRARIES kernwerk_conformance kernwerk_test_support)
add_dependencies(test_conformance conformance)
