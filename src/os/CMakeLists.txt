tkl_module(os tkl_base Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(tkl_os SYSTEM PRIVATE ${ELF_INCLUDE_DIRS}) # loaded on demand
if(WIN32)
    target_link_libraries(tkl_os PUBLIC ws2_32 bcrypt stdc++) # the last for its demangler
endif()
