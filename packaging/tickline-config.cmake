# Defines tickline::probe, tickline::headers, tickline::library, and the program tickline::tickline.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/tickline-targets.cmake)
