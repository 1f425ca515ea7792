// Drives a tracer of the platform's, which writes its own format. Each is one of these, in a folder
// of its own, and a row in tracer.c. It keeps all that it needs in the ticket, before it acts,
// since the process that stops it may not be the one that started it.
#pragma once

#include "record/options.h"
#include "record/ticket.h"

struct tkl_tracer {
    const char *name;   // its option, and its tickets' "kind"
    const char *ending; // of the default name
    // Returns once it is really recording, having undone everything if it fails. The ticket has
    // "path", which is absolute and where the trace is expected to go, and "started" if no process
    // will watch over the recording. Its name is fit for a session's. If it cannot undo, it puts
    // "stranded" there, and the ticket stays as a leftover.
    bool (*start)(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                  struct tkl_error *err);
    // Or NULL. Asked every second or so whether the recording is still going.
    bool (*is_alive)(const struct tkl_record_options *options, struct tkl_ticket *ticket);
    // Saves the trace at `path` and then clears everything away. It may find any of that done
    // already. If it fails the ticket stays for another try, unless it has put "lost" there.
    // Where nothing was recorded it says so, and succeeds with nothing at `path`.
    bool (*stop)(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                 const char *path, struct tkl_error *err);
    // Or NULL. Ends the recording, and leaves the rest to `stop`. One that would otherwise write to
    // this machine's disk without limit has this, and is guarded after `--start`.
    bool (*halt)(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                 struct tkl_error *err);
};

// Or NULL.
const struct tkl_tracer *tkl_tracer_named(const char *name);

// These use `options->tracer`. The first saves and clears what interrupted recordings left over,
// and the others begin with that.
void tkl_tracer_recover(const struct tkl_record_options *options);
bool tkl_tracer_record(const struct tkl_record_options *options, struct tkl_recording *recording,
                       struct tkl_error *err);
bool tkl_tracer_start(const struct tkl_record_options *options, const char *ticket_name,
                      struct tkl_error *err);
// Halts the recording of `options->ticket`, which we hold, when it is over. False if that was for
// a full disk.
bool tkl_tracer_guard(const struct tkl_record_options *options, struct tkl_error *err);

// Stops the recording of a ticket that we hold, and saves it at `path`, or with NULL where it was
// expected.
bool tkl_tracer_stop(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                     const char *path, struct tkl_error *err);
