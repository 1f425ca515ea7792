# The probe's LTTng provider, which programs load at run time. Built where lttng-ust is present.
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND AND CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CROSSCOMPILING)
    pkg_check_modules(LTTNG_UST QUIET IMPORTED_TARGET GLOBAL lttng-ust>=2.13)
endif()
if(NOT TARGET PkgConfig::LTTNG_UST)
    return()
endif()

add_library(tkl_lttng MODULE provider.c tracepoints.c)
target_include_directories(tkl_lttng PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(tkl_lttng PRIVATE TICKLINE_ENABLE LTTNG_UST_TRACEPOINT_HIDDEN_DEFINITION
                                             LTTNG_UST_TRACEPOINT_PROVIDER_HIDDEN_DEFINITION)
target_link_libraries(tkl_lttng PRIVATE PkgConfig::LTTNG_UST Threads::Threads)
set_target_properties(tkl_lttng PROPERTIES OUTPUT_NAME tickline-lttng
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
