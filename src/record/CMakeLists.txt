tkl_module(record tkl_readers)

file(RELATIVE_PATH bin_to_lib /${CMAKE_INSTALL_FULL_BINDIR} /${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(linux/lttng/tracer.c PROPERTIES
                            COMPILE_DEFINITIONS TKL_BIN_TO_LIB="${bin_to_lib}")
