// Android's ATrace functions, through which Perfetto and atrace record an app.
#pragma once

#include "probe/backend.h"

// False if the system has none.
bool tkl_android_open(void);
tkl_backend_put_fn tkl_android_put;
