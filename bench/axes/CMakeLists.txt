kernwerk_bench(axes SOURCES main.cpp)
