# For Windows they are built from source, and take the names that pkg-config gives them below.
if(WIN32)
    set(built ${PROJECT_SOURCE_DIR}/build/windows-libraries)
    execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/windows-libraries ${built}
                    COMMAND_ERROR_IS_FATAL ANY)
    set(names LZ4 ZSTD ZLIB ZIP XXHASH SQLITE CBOR CIVETWEB CMOCKA)
    set(files lz4 zstd z zip xxhash sqlite3 cbor civetweb cmocka)
    foreach(library IN ZIP_LISTS names files)
        add_library(PkgConfig::${library_0} STATIC IMPORTED)
        set_target_properties(PkgConfig::${library_0} PROPERTIES
                              IMPORTED_LOCATION ${built}/lib/lib${library_1}.a
                              INTERFACE_INCLUDE_DIRECTORIES ${built}/include)
    endforeach()
    target_link_libraries(PkgConfig::ZIP INTERFACE PkgConfig::ZLIB)
    return()
endif()

# Otherwise every library comes from the system. scripts/packages names their packages.
find_package(PkgConfig REQUIRED)
pkg_check_modules(LZ4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(ZIP REQUIRED libzip)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(CBOR REQUIRED IMPORTED_TARGET libcbor)
pkg_check_modules(ELF REQUIRED libelf libdw)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)
find_path(CIVETWEB_INCLUDE_DIRS civetweb.h REQUIRED)
if(TICKLINE_TESTS)
    pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
endif()
