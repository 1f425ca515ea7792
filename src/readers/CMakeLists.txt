tkl_module(readers tkl_model PkgConfig::LZ4 PkgConfig::CBOR PkgConfig::ZLIB PkgConfig::ZSTD)

if(WIN32)
    target_link_libraries(tkl_readers PUBLIC PkgConfig::ZIP)
    return()
endif()

# libzip is loaded when an archive is met, by the name that the linker would have recorded.
file(REAL_PATH ${ZIP_LINK_LIBRARIES} libzip)
string(REGEX MATCH "libzip\\.so\\.[0-9]+" libzip ${libzip})
target_compile_definitions(tkl_readers PRIVATE TKL_LIBZIP_FILE="${libzip}")
target_include_directories(tkl_readers PRIVATE ${ZIP_INCLUDE_DIRS})
