set(TKL_OTHER_SYSTEM windows)
if(WIN32)
    set(TKL_OTHER_SYSTEM linux)
endif()

set(TKL_PUBLIC_HEADERS $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# tkl_module(NAME LIBRARY...) makes the current directory the library tkl_NAME. A module links only
# what lies below it, so a dependency that points the wrong way fails to link in its own tests.
#
# Three modules call the system. In them, windows.c, *_windows.c and windows/ are built only for
# Windows, and the same names with linux only for Linux.
function(tkl_module name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
    if(name MATCHES "^(os|probe|record)$")
        list(FILTER sources EXCLUDE REGEX "(^|[/_])${TKL_OTHER_SYSTEM}(\\.c$|/)")
    endif()
    add_library(tkl_${name} STATIC ${sources})
    target_include_directories(tkl_${name} PUBLIC ${TKL_PUBLIC_HEADERS})
    target_link_libraries(tkl_${name} PUBLIC ${ARGN})
endfunction()
