tkl_module(sql tkl_model PkgConfig::SQLITE)
