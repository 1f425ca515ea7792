tkl_module(model tkl_os PkgConfig::ZSTD)
