// manual_programs NAME runs one of the manual's programs: runtime_1 is the first on docs/runtime.md.
// They share one executable, so that the headers are compiled once.

#include <sysexits.h>

#include <iostream>
#include <map>
#include <string>
#include <type_traits>

#include <kernwerk/error.hpp>

template <auto program>
int status_of() {
  if constexpr (std::is_void_v<decltype(program())>) {
    program();
    return 0;
  } else {
    return program();
  }
}

#include "programs.inc"

int main(int argc, char** argv) try {
  return argc == 2 ? programs.at(argv[1])() : EX_USAGE;
} catch (const kernwerk::Error& error) {
  std::cerr << error.what() << '\n';
  return error.kind() == kernwerk::ErrorKind::unsupported ? EX_UNAVAILABLE : 1;
}
