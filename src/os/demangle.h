// C++ symbols as their authors wrote them.
#pragma once

// Text for the caller to free. NULL for any other symbol, and on a system with no C++ runtime.
char *tkl_demangle(const char *symbol);
