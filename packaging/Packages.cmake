# What CPack makes of the installed files: a zip for Windows; else a tarball and, on Debian, a .deb.
string(TOLOWER "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_SYSTEM_NAME)
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_GENERATOR TGZ)
if(WIN32)
    set(CPACK_GENERATOR ZIP)
elseif(EXISTS /etc/debian_version AND NOT CMAKE_CROSSCOMPILING)
    list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_CONTACT "The tickline authors" CACHE STRING "The maintainer that a .deb names")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Records a program, or opens an Unreal, Perfetto, Chrome, ETW, ftrace, perf or
LTTng trace, and answers in plain words, reports, SQL and a timeline. This
package has the program, the probe library and the library for reading traces.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# For Debian.cmake. CPack hands on the variables that start as these do.
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/Debian.cmake)
set(CPACK_TKL_ARCHITECTURE ${CMAKE_LIBRARY_ARCHITECTURE})
set(CPACK_TKL_REQUIRED ${required})

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
