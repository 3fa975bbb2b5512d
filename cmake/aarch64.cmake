# cmake --toolchain cmake/aarch64.cmake, with the package g++-aarch64-linux-gnu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

# The core needs only headers, which are the same for every processor. The programs link libraries.
set(KERNWERK_TOOLS OFF CACHE BOOL "")
set(KERNWERK_LINK_FMT OFF CACHE BOOL "")
list(APPEND CMAKE_PREFIX_PATH "/usr/lib/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu/cmake")
