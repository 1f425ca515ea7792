cmake_minimum_required(VERSION 3.21)
project(tickline VERSION 0.3.0 LANGUAGES C DESCRIPTION "tells why a game's frame was slow")

# A project that adds this one to its own wants the probe, and none of the rest's libraries.
string(COMPARE NOTEQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_guest)
if(NOT is_guest AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug or another of CMake's" FORCE)
endif()

option(TICKLINE_PROBE_ONLY "Build just the probe, which needs no other library" ${is_guest})
option(TICKLINE_TESTS "Offer the tests and benchmarks, which need cmocka and C++" ${PROJECT_IS_TOP_LEVEL})
option(TICKLINE_INSTALL "Add tickline's files to what is installed" ${PROJECT_IS_TOP_LEVEL})
option(TICKLINE_WERROR "Treat warnings as errors" OFF)
option(TICKLINE_FUZZ "Link the fuzzers with libFuzzer (needs clang)" OFF)
set(TICKLINE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

include(cmake/Toolchain.cmake)
include(cmake/Modules.cmake)
find_package(Threads REQUIRED)

if(TICKLINE_PROBE_ONLY)
    add_subdirectory(src/probe)
    add_subdirectory(src/lttng)
else()
    include(GNUInstallDirs)
    include(cmake/Libraries.cmake)
    add_subdirectory(src)
    add_subdirectory(examples)
endif()

if(TICKLINE_INSTALL)
    add_subdirectory(packaging)
endif()

# Built on request, as the targets bench/all and tests/all.
if(TICKLINE_TESTS AND NOT TICKLINE_PROBE_ONLY)
    enable_language(CXX) # the probe's header serves both languages
    enable_testing()
    add_subdirectory(bench EXCLUDE_FROM_ALL)
    add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
