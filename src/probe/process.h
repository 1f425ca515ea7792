// What a process's threads share, through however many copies of the probe it has loaded.
#pragma once

#include <tickline/probe.h>

#include "probe/file.h"
#include "probe/writer.h"

// Once in each copy, before all else here; false if memory ran out. Joins a recording if there is
// one.
bool tkl_process_start(void);

// Whether no recorder has come or gone since the process last chose. It is cheap.
bool tkl_process_is_settled(void);
// Leaves a recorder that has gone, and joins one that invites us.
void tkl_process_settle(void);
// Points this copy's macros at what tells whether they have anything to do.
void tkl_process_set_switch(void);
// A number for the recording that the process is in; or 0, and then nothing below may be called.
uint32_t tkl_process_session(void);

// This thread's writer, or NULL when memory runs out.
struct tkl_writer *tkl_process_find_writer(void);
bool tkl_process_add_ring(struct tkl_writer *writer);
void tkl_process_free_ring(struct tkl_writer *writer);
// Whether the recording is a ring file rather than a recorder's.
bool tkl_process_keeps_file(void);
// The child of a fork makes its own now. NULL if it cannot.
struct tkl_ring_file *tkl_process_file(void);
// TKL_WIRE_NO_SITE if the table has no room for it.
uint32_t tkl_process_add_site(struct tkl_probe_site *site);

bool tkl_process_uses_system_clock(void);
uint64_t tkl_process_now_ticks(void);
void tkl_process_count_dropped(uint64_t count);

// Does nothing if another thread already has.
void tkl_process_wake_recorder(void);
uint32_t tkl_process_heartbeat(void);
// Once one thread has given up on a heartbeat, none waits until there is another.
void tkl_process_give_up(uint32_t session, uint32_t heartbeat, bool for_good);
// Also true once that session is over.
bool tkl_process_gave_up(uint32_t session);

// As this copy goes, or the process exits. Leaves in each ring the system's name for its thread.
void tkl_process_unload(void);
// For the child of a fork.
void tkl_process_forget_parent(void);
