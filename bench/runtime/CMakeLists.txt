kernwerk_bench(runtime SOURCES runtime.cpp)
