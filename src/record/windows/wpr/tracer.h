// Records an .etl with wpr.
#pragma once

#include "record/tracer.h"

extern const struct tkl_tracer tkl_etw_tracer;
