tkl_module(os tkl_base Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(tkl_os SYSTEM PRIVATE ${ELF_INCLUDE_DIRS}) # loaded on demand
