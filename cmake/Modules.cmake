# tkl_module(NAME LIBRARY...) makes the current directory the library tkl_NAME. A module links only
# what lies below it, so a dependency that points the wrong way fails to link in its own tests.
function(tkl_module name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    add_library(tkl_${name} STATIC ${sources})
    target_include_directories(tkl_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src
                                                  ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(tkl_${name} PUBLIC ${ARGN})
endfunction()
