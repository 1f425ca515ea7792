# Each file in programs/ is a generator of inputs or a timed loop, for the suites to run.
file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
foreach(source ${programs})
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench-${name} ${source})
    set_target_properties(bench-${name} PROPERTIES OUTPUT_NAME ${name})
    target_link_libraries(bench-${name} tickline_library tkl_probe)
endforeach()
target_compile_options(bench-call_maze PRIVATE -fno-omit-frame-pointer)
