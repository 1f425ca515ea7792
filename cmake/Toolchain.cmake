# Language, warnings and sanitizers for every target.
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_UNITY_BUILD OFF) # files may share the names of their static functions
if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
    add_compile_options(-w) # we inherit the other project's warnings, which may be errors
endif()

include_directories(${PROJECT_SOURCE_DIR}/src) # for our targets, and not for those that link them

if(MSVC) # which is for the probe alone
    add_compile_options(/experimental:c11atomics)
    return()
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wvla -Wformat=2
                    -Wno-missing-field-initializers
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
add_compile_options(-fwrapv) # arithmetic on numbers from a damaged file wraps; it is never undefined
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
if(WIN32)
    add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN) # Windows 10
    add_compile_options(-Wno-float-conversion) # which mingw-w64's isnan and signbit set off
else()
    add_link_options(-Wl,--as-needed)
endif()

if(TICKLINE_WERROR)
    add_compile_options(-Werror)
endif()
if(TICKLINE_SANITIZE)
    add_compile_options(-fsanitize=${TICKLINE_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${TICKLINE_SANITIZE})
    add_compile_definitions(TKL_SANITIZED)
endif()
if(TICKLINE_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()
