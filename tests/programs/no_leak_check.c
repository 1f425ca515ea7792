// At exit LeakSanitizer starts a process, which a recording would show as the program's own.
// The probe never calls malloc, so there is no leak to find.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

__attribute__((visibility("default"))) int __lsan_is_turned_off(void)
{
    return 1;
}
#else
typedef int nothing_to_turn_off;
#endif
