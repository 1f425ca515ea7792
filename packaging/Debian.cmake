# CPack runs this between gathering the files and packing them. It fits them to Debian's ways.
if(NOT CPACK_GENERATOR STREQUAL DEB)
    return()
endif()
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)

# Appends to `list` the installed package that has this file among the libraries.
function(append_owner list file)
    execute_process(COMMAND dpkg-query --search */${CPACK_TKL_ARCHITECTURE}/${file}
                    OUTPUT_VARIABLE found COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "^[^:]+" package "${found}")
    set(${list} ${${list}} ${package} PARENT_SCOPE)
endfunction()

# dpkg-shlibdeps sees only what is linked. A library that is loaded on first use (os/library.h) is
# named by the program, but is not among those.
file(STRINGS ${usr}/bin/tickline text REGEX "\\.so\\.[0-9]")
string(REGEX MATCHALL "lib[-+_a-z0-9]+\\.so\\.[0-9]+" named "${text}")
execute_process(COMMAND objdump --private-headers ${usr}/bin/tickline OUTPUT_VARIABLE headers
                COMMAND_ERROR_IS_FATAL ANY)
foreach(library ${named})
    string(FIND "${headers}" " ${library}\n" linked_at)
    if(linked_at EQUAL -1)
        append_owner(loaded ${library})
    endif()
endforeach()
list(REMOVE_DUPLICATES loaded)
list(JOIN loaded ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

# What some recorders run, and what linking with libtickline.a needs.
set(useful adb llvm lttng-tools)
foreach(module ${CPACK_TKL_REQUIRED})
    append_owner(useful pkgconfig/${module}.pc)
endforeach()
list(JOIN useful ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)

file(RENAME ${usr}/share/zsh/site-functions ${usr}/share/zsh/vendor-completions)
file(COPY_FILE ${usr}/share/doc/tickline/LICENSE ${usr}/share/doc/tickline/copyright)
file(GLOB pages ${usr}/share/man/man1/*.1)
execute_process(COMMAND gzip -9 --no-name ${pages} COMMAND_ERROR_IS_FATAL ANY)
