kernwerk_bench(group SOURCES group.cpp)
