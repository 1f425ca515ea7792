// The source of events that is the probe: every process that has joined, with all of its rings.
#pragma once

#include "record/source.h"

struct tkl_probes;

// Programs started after this join, and `sources` follow each. Both arguments must outlive it.
struct tkl_probes *tkl_probes_create(struct tkl_builder *builder, struct tkl_sources *sources,
                                     struct tkl_error *err);
// So does that process, whenever it was started; with 0, so do all of this user's.
bool tkl_probes_invite(struct tkl_probes *probes, int64_t pid, struct tkl_error *err);
// Lets go of the processes that are left, which a later recorder can take up.
void tkl_probes_destroy(struct tkl_probes *probes);

// Sleeps until the rings are due to be read, or `other_descriptor` is readable.
void tkl_probes_wait(struct tkl_probes *probes, int other_descriptor);
// How long that would be at most.
int64_t tkl_probes_spare_ns(const struct tkl_probes *probes);
// Adds to the trace all that the probes have stored so far.
void tkl_probes_read(struct tkl_probes *probes);

// How many processes are running, as of the last read.
size_t tkl_probes_running(const struct tkl_probes *probes);
// How many have ended other than by exit or exec, as in a crash.
size_t tkl_probes_died(const struct tkl_probes *probes);
// Whether any probe has called, even in vain.
bool tkl_probes_found(const struct tkl_probes *probes);
