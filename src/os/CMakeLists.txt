tkl_module(os tkl_base Threads::Threads PkgConfig::ELF ${CMAKE_DL_LIBS})
