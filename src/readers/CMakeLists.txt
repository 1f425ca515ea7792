tkl_module(readers tkl_model PkgConfig::LZ4 PkgConfig::CBOR PkgConfig::ZIP PkgConfig::ZLIB)
