# Instrumented programs for cli/test_record.py and cli/test_probe.py.
add_library(plugin MODULE plugin.c)
target_link_libraries(plugin tkl_probe)

add_executable(scenes scenes.c scenes_threads.c scenes_processes.c)
target_link_libraries(scenes tkl_probe ${CMAKE_DL_LIBS})
add_dependencies(scenes plugin)

add_executable(scopes scopes.cpp)
target_link_libraries(scopes tkl_probe)

add_executable(known_trace known_trace.c)
target_link_libraries(known_trace tkl_model)
