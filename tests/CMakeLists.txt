# Tests are found by their place, so adding one is adding its file:
#   MODULE/NAME_test.c   a cmocka program, linked with that module and MODULE/support/*.c
#   fuzz/NAME.c          a fuzzer; as a test it replays fixtures/NAME/
#   cli/test_NAME.py     drives the built programs, as users do; *_windows.py and *_linux.py, one build
#   programs/            programs for those to run
add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support INTERFACE PkgConfig::CMOCKA)
target_compile_definitions(test_support INTERFACE TKL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB units CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
foreach(unit ${units})
    string(REGEX REPLACE "/.*" "" module ${unit})
    string(REGEX REPLACE "/(.*)_test.c" "-\\1" name ${unit})
    if(NOT TARGET ${module}_support)
        file(GLOB support CONFIGURE_DEPENDS ${module}/support/*.c)
        add_library(${module}_support STATIC support/test.c ${support})
        target_link_libraries(${module}_support PUBLIC test_support tkl_${module})
    endif()
    add_executable(${name} ${unit})
    target_link_libraries(${name} ${module}_support)
    add_test(NAME ${name} COMMAND ${name})
    if(name MATCHES corpus) # all of which is skipped without one
        set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "is not here")
    endif()
endforeach()

file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.c)
if(WIN32)
    set(fuzzers) # they are for the sanitizers
endif()
foreach(fuzzer ${fuzzers})
    get_filename_component(name ${fuzzer} NAME_WE)
    file(GLOB support CONFIGURE_DEPENDS fuzz/support/*.c)
    add_executable(fuzz-${name} ${fuzzer} ${support})
    target_link_libraries(fuzz-${name} test_support tickline_library)
    if(TICKLINE_FUZZ)
        target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    else()
        target_sources(fuzz-${name} PRIVATE support/replay.c)
    endif()
    file(GLOB inputs CONFIGURE_DEPENDS fixtures/${name}/*)
    add_test(NAME fuzz-${name} COMMAND fuzz-${name} ${inputs})
endforeach()

add_subdirectory(programs)

file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py)
list(FILTER scripts EXCLUDE REGEX "_${TKL_OTHER_SYSTEM}\\.py$")
foreach(script ${scripts})
    string(REGEX REPLACE ".*/test_(.*).py" "cli-\\1" name ${script})
    add_test(NAME ${name} COMMAND python3 -B ${script})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                                            ENVIRONMENT TICKLINE_BUILD=${PROJECT_BINARY_DIR})
endforeach()
if(WIN32) # these record programs that are written for Linux
    set_tests_properties(cli-crowds cli-header PROPERTIES DISABLED ON)
endif()
