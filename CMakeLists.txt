cmake_minimum_required(VERSION 3.21)
project(tickline VERSION 0.3.0 LANGUAGES C)

option(TICKLINE_PROBE_ONLY "Build just the probe, which needs no other library" OFF)
option(TICKLINE_WERROR "Treat warnings as errors" OFF)
option(TICKLINE_FUZZ "Link the fuzzers with libFuzzer (needs clang)" OFF)
set(TICKLINE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

include(cmake/Toolchain.cmake)
include(cmake/Modules.cmake)
find_package(Threads REQUIRED)

if(TICKLINE_PROBE_ONLY)
    add_subdirectory(src/probe)
    add_subdirectory(src/lttng)
    return()
endif()

enable_language(CXX) # tests and examples only: the probe's header serves both languages
include(cmake/Libraries.cmake)
add_subdirectory(src)
add_subdirectory(examples)

# Built on request, as the targets bench/all and tests/all.
enable_testing()
add_subdirectory(bench EXCLUDE_FROM_ALL)
add_subdirectory(tests EXCLUDE_FROM_ALL)
