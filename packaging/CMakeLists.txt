# What `cmake --install` puts where. No installed file names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(root ${PROJECT_SOURCE_DIR})
set(data ${CMAKE_INSTALL_DATADIR})
set(cmake_package ${CMAKE_INSTALL_LIBDIR}/cmake/tickline)

# Writes and installs NAME.pc.
function(pkg_config name)
    cmake_parse_arguments(PARSE_ARGV 1 the "" "DESCRIPTION;CFLAGS" "REQUIRES;LIBS")
    list(JOIN the_REQUIRES " " the_REQUIRES)
    list(JOIN the_LIBS " " the_LIBS)
    file(RELATIVE_PATH to_headers /${CMAKE_INSTALL_FULL_LIBDIR} /${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(tickline.pc.in ${name}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install(TARGETS tkl_probe tkl_headers EXPORT tickline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${root}/include/ TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/tickline-probe.c DESTINATION ${data}/tickline)
install(FILES ${root}/LICENSE TYPE DOC)
if(TARGET tkl_lttng)
    install(TARGETS tkl_lttng LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

if(NOT WIN32)
    set(system_libs -pthread -l${CMAKE_DL_LIBS}) # apart from libc before glibc 2.34
endif()
pkg_config(tickline-probe DESCRIPTION "Marks a program's zones and frames, for tickline to record"
           CFLAGS -DTICKLINE_ENABLE LIBS ${system_libs})

install(EXPORT tickline NAMESPACE tickline:: FILE tickline-targets.cmake DESTINATION ${cmake_package})
write_basic_package_version_file(tickline-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES tickline-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/tickline-config-version.cmake
        DESTINATION ${cmake_package})

if(TICKLINE_PROBE_ONLY)
    return()
endif()

include(Library.cmake)
install(TARGETS tickline EXPORT tickline)
install(FILES ${root}/README.md ${root}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${root}/docs ${root}/examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)
install(FILES ${root}/spark/tickline_each.py DESTINATION ${data}/tickline)

if(NOT WIN32)
    install(FILES completion/tickline.bash DESTINATION ${data}/bash-completion/completions RENAME tickline)
    install(FILES completion/tickline.zsh DESTINATION ${data}/zsh/site-functions RENAME _tickline)
    install(FILES completion/tickline.fish DESTINATION ${data}/fish/vendor_completions.d)
endif()

# The program writes its own pages, so it must be one that runs here as it is.
if(NOT WIN32 AND NOT CMAKE_CROSSCOMPILING AND NOT TICKLINE_SANITIZE)
    set(pages ${CMAKE_CURRENT_BINARY_DIR}/man1)
    set(writer ${CMAKE_CURRENT_SOURCE_DIR}/ManualPages.cmake)
    add_custom_command(OUTPUT ${pages}/tickline.1 DEPENDS tickline ${writer} VERBATIM
        COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:tickline> -DFOLDER=${pages} -P ${writer})
    add_custom_target(tkl_manual_pages ALL DEPENDS ${pages}/tickline.1)
    install(DIRECTORY ${pages} TYPE MAN)
endif()

if(PROJECT_IS_TOP_LEVEL)
    include(Packages.cmake)
endif()
