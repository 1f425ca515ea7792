# The libraries that tickline needs, as scripts/windows-libraries has unpacked them. Their own builds
# would make programs, tests and DLLs too, and take several times as long.
cmake_minimum_required(VERSION 3.21)
project(windows_libraries LANGUAGES C)

set(from ${CMAKE_INSTALL_PREFIX}/sources)
set(headers ${CMAKE_INSTALL_PREFIX}/include)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_INSTALL_PREFIX}/lib)
add_compile_options(-O2 -w)
add_compile_definitions(NDEBUG _FILE_OFFSET_BITS=64)
include_directories(${headers})

function(library name)
    cmake_parse_arguments(PARSE_ARGV 1 the "" IN "SOURCES;HEADERS;DEFINE")
    list(TRANSFORM the_SOURCES PREPEND ${from}/${the_IN}/)
    list(TRANSFORM the_HEADERS PREPEND ${from}/${the_IN}/)
    file(GLOB sources ${the_SOURCES})
    file(COPY ${the_HEADERS} DESTINATION ${headers})
    add_library(${name} STATIC ${sources})
    target_compile_definitions(${name} PRIVATE ${the_DEFINE})
endfunction()

# First, since it takes the longest.
library(sqlite3 IN sqlite3 SOURCES sqlite3.c HEADERS sqlite3.h
        DEFINE SQLITE_ENABLE_MATH_FUNCTIONS SQLITE_LIKE_DOESNT_MATCH_BLOBS
               SQLITE_DEFAULT_MEMSTATUS=0 SQLITE_MAX_VARIABLE_NUMBER=250000)
library(lz4 IN lz4/lib SOURCES lz4.c HEADERS lz4.h)
library(xxhash IN xxhash SOURCES xxhash.c HEADERS xxhash.h)
library(z IN zlib SOURCES adler32.c crc32.c deflate.c inf*.c trees.c uncompr.c compress.c zutil.c
        HEADERS zlib.h zconf.h)
library(zstd IN libzstd/lib SOURCES common/*.c compress/*.c decompress/*.c
        HEADERS zstd.h zstd_errors.h DEFINE ZSTD_DISABLE_ASM)
library(civetweb IN civetweb SOURCES src/civetweb.c HEADERS include/civetweb.h
        DEFINE NO_CACHING NO_CGI NO_FILES NO_SSL CIVETWEB_API=)
library(cmocka IN cmocka SOURCES src/cmocka.c HEADERS include/cmocka.h include/cmocka_private.h
        DEFINE _GNU_SOURCE HAVE_SIGNAL_H HAVE_INTTYPES_H HAVE_MALLOC_H)

# These two have headers that only their own builds can make.
set(BUILD_SHARED_LIBS OFF CACHE BOOL "")
foreach(part BUILD_DOC BUILD_EXAMPLES BUILD_REGRESS BUILD_TOOLS ENABLE_BZIP2 ENABLE_COMMONCRYPTO
        ENABLE_GNUTLS ENABLE_LZMA ENABLE_MBEDTLS ENABLE_OPENSSL ENABLE_WINDOWS_CRYPTO ENABLE_ZSTD
        SANITIZE WITH_EXAMPLES)
    set(${part} OFF CACHE BOOL "")
endforeach()
set(ZLIB_INCLUDE_DIR ${headers} CACHE PATH "")
set(ZLIB_LIBRARY ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/libz.a CACHE FILEPATH "")
add_subdirectory(${from}/libzip libzip)
add_subdirectory(${from}/libcbor libcbor)
file(COPY ${from}/libzip/lib/zip.h ${PROJECT_BINARY_DIR}/libzip/zipconf.h ${from}/libcbor/src/cbor.h
          ${from}/libcbor/src/cbor ${PROJECT_BINARY_DIR}/libcbor/cbor ${PROJECT_BINARY_DIR}/libcbor/src/cbor
     DESTINATION ${headers} FILES_MATCHING PATTERN *.h)
