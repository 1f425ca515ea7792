# Instrumented programs for cli/test_record*.py and cli/test_probe.py.
add_library(plugin MODULE plugin.c)
target_link_libraries(plugin tkl_probe)

string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
add_executable(scenes scenes.c scenes_threads.c scenes_processes.c scenes_${system}.c no_leak_check.c)
target_link_libraries(scenes tkl_probe Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(scenes plugin)

if(WIN32)
    add_executable(plugin_host plugin_host_windows.c)
    add_dependencies(scenes plugin_host)
endif()

add_executable(scopes scopes.cpp)
target_link_libraries(scopes tkl_probe)

add_executable(servant servant.c no_leak_check.c)
target_link_libraries(servant tkl_probe)

add_executable(hitches hitches.c)
target_link_libraries(hitches tkl_probe tkl_os)
add_executable(ringed ringed.c)
target_link_libraries(ringed tkl_probe)

add_executable(marks marks.c)
target_link_libraries(marks tkl_probe)

if(NOT WIN32)
    add_executable(crowds crowds.c)
    target_link_libraries(crowds tkl_probe)
endif()

if(WIN32)
    add_subdirectory(windows/etw)
    add_executable(wpr wpr_windows.c) # a stand-in, in a folder of its own for the PATH
    set_target_properties(wpr PROPERTIES RUNTIME_OUTPUT_DIRECTORY stand-ins)
endif()

add_executable(known_trace known_trace.c)
target_link_libraries(known_trace tkl_model)

if(WIN32)
    add_executable(symbolizer symbolizer_windows.c)
    target_link_libraries(symbolizer tkl_os)
    return()
endif()

# Real ELF files for cli/test_symbols.py: one program, linked in two ways with known build ids.
function(stack_program name)
    add_executable(${name} stack.cpp)
    target_compile_options(${name} PRIVATE -O0 -fPIE -fno-sanitize=all)
    target_link_options(${name} PRIVATE -fno-sanitize=all ${ARGN})
    target_link_libraries(${name} ${CMAKE_DL_LIBS})
endfunction()
stack_program(stack_movable -pie LINKER:--build-id=0x0102030405060708090a0b0c0d0e0f1011121314)
stack_program(stack_fixed -no-pie LINKER:--build-id=0xa1a2a3a4a5a6a7a8)

# For cli/test_perf.py to record.
add_executable(sampled sampled.cpp)
target_compile_options(sampled PRIVATE -O0 -fno-omit-frame-pointer -fno-sanitize=all)
target_link_options(sampled PRIVATE -fno-sanitize=all -pthread LINKER:--build-id)

# For cli/test_lttng_linux.py.
if(TARGET tkl_lttng)
    add_executable(lttng_hazards lttng_hazards.c)
    target_link_libraries(lttng_hazards tkl_probe)
endif()

# For cli/test_markers.py, with a stand-in for Android's library.
if(NOT WIN32)
    add_executable(marker_scenes marker_scenes.c)
    target_link_libraries(marker_scenes tkl_probe ${CMAKE_DL_LIBS} m)
    add_library(android MODULE android_stand_in.c)
    set_target_properties(android PROPERTIES C_VISIBILITY_PRESET default
                                             LIBRARY_OUTPUT_DIRECTORY android)
    add_dependencies(marker_scenes plugin android)
endif()

add_executable(rivals rivals.c)
target_link_libraries(rivals tkl_probe Threads::Threads)

# For cli/test_system_linux.py: optimized as games are, with no frame pointers.
function(workload_program name)
    add_executable(${name} workload.c)
    target_compile_options(${name} PRIVATE -O2 -fomit-frame-pointer -fno-sanitize=all)
    target_link_options(${name} PRIVATE -fno-sanitize=all -pthread LINKER:--build-id ${ARGN})
endfunction()
workload_program(workload)
workload_program(workload_static -static)

# For cli/faults.py. It needs tail calls: LeakSanitizer knows the loader's memory by malloc's caller.
add_library(fault_shim MODULE fault_shim.c)
set_target_properties(fault_shim PROPERTIES C_VISIBILITY_PRESET default)
target_compile_options(fault_shim PRIVATE -O2 -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(fault_shim PRIVATE -fno-sanitize=all)
target_link_libraries(fault_shim Threads::Threads ${CMAKE_DL_LIBS})
