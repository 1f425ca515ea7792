// The source of events that is the probe: every process that has joined, with all of its rings.
#pragma once

#include "model/builder.h"

struct tkl_probes;

// Programs started after this join. The builder must outlive it.
struct tkl_probes *tkl_probes_create(struct tkl_builder *builder, struct tkl_error *err);
// Ends the processes that are left. Their probes find the recorder gone, and drop what follows.
void tkl_probes_destroy(struct tkl_probes *probes);

// Sleeps until the rings are due to be read, or `other_descriptor` is readable.
void tkl_probes_wait(struct tkl_probes *probes, int other_descriptor);
// Adds to the trace all that the probes have stored so far.
void tkl_probes_read(struct tkl_probes *probes);

// How many processes are running, as of the last read.
size_t tkl_probes_running(const struct tkl_probes *probes);
// Whether any probe has called, even in vain.
bool tkl_probes_found(const struct tkl_probes *probes);
