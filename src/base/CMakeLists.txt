tkl_module(base PkgConfig::XXHASH m)
