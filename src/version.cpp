#include <kernwerk/kernwerk.hpp>

const char* kernwerk::version() { return KERNWERK_VERSION; }
