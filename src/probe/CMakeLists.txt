# Runs inside other people's programs, so it links nothing of ours. Linking it turns the macros on.
tkl_module(probe Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(tkl_probe PUBLIC TICKLINE_ENABLE)
set_target_properties(tkl_probe PROPERTIES OUTPUT_NAME tickline-probe EXPORT_NAME probe
                                           ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_library(tickline::probe ALIAS tkl_probe)

# In its place, for a build in which the macros compile to nothing.
add_library(tkl_headers INTERFACE)
target_include_directories(tkl_headers INTERFACE ${TKL_PUBLIC_HEADERS})
set_target_properties(tkl_headers PROPERTIES EXPORT_NAME headers)
add_library(tickline::headers ALIAS tkl_headers)

# These run seldom, and add to every program.
if(NOT MSVC)
    set_source_files_properties(file.c file_writer.c process.c sites.c threads.c
                                PROPERTIES COMPILE_OPTIONS -Os)
endif()

set(TICKLINE_BACKEND "" CACHE STRING "Fixes the probe's back end: ring, atrace, gpuvis, lttng or etw")
if(TICKLINE_BACKEND)
    target_compile_definitions(tkl_probe PRIVATE TICKLINE_BACKEND=${TICKLINE_BACKEND})
endif()

file(GLOB_RECURSE parts CONFIGURE_DEPENDS *.[ch] ${PROJECT_SOURCE_DIR}/include/tickline/probe.h)
set(joiner ${PROJECT_SOURCE_DIR}/cmake/OneFile.cmake)
set(one_file ${PROJECT_BINARY_DIR}/tickline-probe.c)
add_custom_command(OUTPUT ${one_file} DEPENDS ${parts} ${joiner}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${one_file} -P ${joiner})
add_custom_target(tkl_probe_one_file ALL DEPENDS ${one_file})
