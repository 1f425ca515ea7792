# Runs inside other people's programs, so it links nothing of ours. Linking it turns the macros on.
tkl_module(probe Threads::Threads)
target_compile_definitions(tkl_probe PUBLIC TICKLINE_ENABLE)
set_target_properties(tkl_probe PROPERTIES OUTPUT_NAME tickline-probe
                                           ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
