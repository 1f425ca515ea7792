# For cli/test_etw_windows.py: programs whose calls of ETW go to recorder.c.
add_executable(etw_marks ../../marks.c recorder.c)
add_executable(etw_scenes scenes.c samples.c recorder.c)
add_library(etw_plugin MODULE plugin.c recorder.c)
set_target_properties(etw_plugin PROPERTIES PREFIX "")
add_dependencies(etw_scenes etw_plugin)
foreach(target etw_marks etw_scenes etw_plugin)
    target_link_libraries(${target} tkl_probe)
endforeach()
