# cmake -DROOT=checkout -DOUTPUT=file -P OneFile.cmake
# Joins the probe's sources into one .c file, for any compiler and build system.
cmake_minimum_required(VERSION 3.21)

# Appends a file to `joined`, after those of our headers that it needs and `seen` lacks.
function(join path)
    file(READ ${ROOT}/${path} text)
    string(REGEX MATCHALL "#include (\"probe/[^\"]+\"|<tickline/probe.h>)" includes "${text}")
    foreach(include ${includes})
        string(REGEX REPLACE ".*\"(.*)\"" "src/\\1" header ${include})
        string(REGEX REPLACE ".*<(.*)>" "include/\\1" header ${header})
        if(NOT header IN_LIST seen)
            list(APPEND seen ${header})
            join(${header})
        endif()
        string(REPLACE "${include}\n" "" text "${text}")
    endforeach()
    string(REPLACE "#pragma once\n" "" text "${text}")
    set(joined "${joined}\n// ${path}\n\n${text}" PARENT_SCOPE)
    set(seen ${seen} PARENT_SCOPE)
endfunction()

set(joined "// tickline's probe in one file: compile it as C11 with your program, which includes
// <tickline/probe.h> and defines TICKLINE_ENABLE. It is made from the files named below.
#ifndef TICKLINE_ENABLE
#define TICKLINE_ENABLE
#endif
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
")
file(GLOB_RECURSE sources RELATIVE ${ROOT} ${ROOT}/src/probe/*.c)
set(common ${sources})
list(FILTER common EXCLUDE REGEX "[/_](linux|windows)(\\.c$|/)")
foreach(source ${common})
    join(${source})
endforeach()

set(condition_linux "#ifndef _WIN32")
set(condition_windows "#else")
set(common_headers ${seen})
foreach(system linux windows)
    string(APPEND joined "\n${condition_${system}}\n")
    set(seen ${common_headers})
    foreach(source ${sources})
        if(source MATCHES "[/_]${system}(\\.c$|/)")
            join(${source})
        endif()
    endforeach()
endforeach()
file(WRITE ${OUTPUT} "${joined}\n#endif\n")
