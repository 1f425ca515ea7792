// The system's clock.
#pragma once

#include <stdint.h>

// Never goes back; its origin is arbitrary.
int64_t tkl_monotonic_ns(void);

// May return early.
void tkl_sleep(int64_t ns);
