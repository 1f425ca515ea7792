# Installs libtickline.a. It is static, so its users link whatever its modules do.
set(needs)
foreach(module ${TKL_MODULES})
    get_target_property(links ${module} INTERFACE_LINK_LIBRARIES)
    list(APPEND needs ${links})
endforeach()
list(TRANSFORM needs REPLACE "^\\$<TARGET_NAME_IF_EXISTS:(.*)>$" "\\1")
list(REMOVE_ITEM needs ${TKL_MODULES} Threads::Threads ${CMAKE_DL_LIBS})
list(REVERSE needs) # the last mention counts, for a linker that reads each archive once
list(REMOVE_DUPLICATES needs)
list(REVERSE needs)
if(WIN32) # libzip's own
    list(APPEND needs PkgConfig::ZLIB)
endif()

set(bundled ${CMAKE_INSTALL_LIBDIR}/tickline)
set(for_cmake Threads::Threads ${CMAKE_DL_LIBS})
set(required)
set(libs)
foreach(need ${needs})
    if(NOT need MATCHES "^PkgConfig::(.*)")
        list(APPEND for_cmake ${need})
        list(APPEND libs -l${need})
    elseif(NOT TARGET ${need}) # on this system it is loaded, not linked
    elseif(NOT WIN32)
        list(APPEND for_cmake ${${CMAKE_MATCH_1}_LIBRARIES})
        list(APPEND required ${${CMAKE_MATCH_1}_MODULE_NAME})
    else() # which has no system packages, so they come along
        get_target_property(archive ${need} IMPORTED_LOCATION)
        cmake_path(GET archive FILENAME file)
        install(FILES ${archive} DESTINATION ${bundled})
        list(APPEND for_cmake $<INSTALL_PREFIX>/${bundled}/${file})
        list(APPEND libs "\${libdir}/tickline/${file}")
    endif()
endforeach()

set_property(TARGET tickline_library APPEND PROPERTY INTERFACE_LINK_LIBRARIES
             "$<INSTALL_INTERFACE:${for_cmake}>")
install(TARGETS tickline_library EXPORT tickline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
pkg_config(tickline DESCRIPTION "Opens traces of any format, and runs SQL on them"
           REQUIRES ${required} LIBS ${libs} ${system_libs})

if(WIN32) # the terms of all that tickline.exe has linked in
    file(GLOB terms ${root}/build/windows-libraries/sources/*/debian/copyright)
    list(FILTER terms EXCLUDE REGEX "/cmocka/debian/")
    foreach(file ${terms} /usr/share/doc/mingw-w64-common/copyright)
        string(REGEX REPLACE "(/debian)?/copyright$" "" folder ${file})
        cmake_path(GET folder FILENAME name)
        install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${name}.txt)
    endforeach()
endif()
