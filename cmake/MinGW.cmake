# The toolchain file of the preset `windows`: builds for 64-bit Windows, on Linux, with mingw-w64.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-win32)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-win32)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_BINARY_DIR}/wine) # made by scripts/with-wine

# GCC does not align the stack for AVX on Windows (its bug 54412), so no move may rely on that.
set(CMAKE_C_FLAGS_INIT -Wa,-muse-unaligned-vector-move)

# So that what is built needs no DLL but the system's. Threads get as much stack as on Linux.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static -Wl,--stack,8388608")
set(CMAKE_MODULE_LINKER_FLAGS_INIT -static)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -static)
