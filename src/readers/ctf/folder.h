// Finds the traces in a folder, and the files of their streams. A trace is a file named `metadata`
// and the others beside it.
#pragma once

#include "model/builder.h"
#include "readers/ctf/metadata.h"
#include "readers/input.h"

// The traces with one UUID: a session that rotates or takes snapshots writes several.
struct tkl_ctf_session {
    // The importer's. Gaps in which zones may have been lost: those open now, and all so far.
    size_t open_gaps;
    uint64_t gap_edges;
};

struct tkl_ctf_trace {
    struct tkl_ctf_metadata metadata;
    const struct tkl_member *member; // its metadata
    struct tkl_ctf_session *session;
    bool is_lttng;
    int32_t pid; // if all its events are of one process; else TKL_NONE
};

// Files that continue one another have equal keys.
struct tkl_ctf_file {
    const struct tkl_member *member;
    const struct tkl_ctf_trace *trace;
    uint64_t key[3];
    uint64_t first_ticks;
};

// A zeroed one is empty.
struct tkl_ctf_folder {
    struct tkl_input *input;
    struct tkl_builder *builder;
    const struct tkl_members *members;
    struct tkl_members siblings; // of a `metadata` file that was named
    TKL_ARRAY(struct tkl_ctf_trace) traces;
    struct tkl_ctf_session *sessions;
    TKL_ARRAY(struct tkl_ctf_file) files; // in order of key, then of time
    int64_t total_bytes;
    struct tkl_error first_fault; // of any trace's metadata
};

// `input` is the folder or a `metadata` file. Fails if there is no trace in it.
bool tkl_ctf_folder_open(struct tkl_ctf_folder *folder, struct tkl_input *input,
                         struct tkl_builder *builder, struct tkl_error *err);
void tkl_ctf_folder_close(struct tkl_ctf_folder *folder);

// Counts a loss in one of the folder's files. Any thread.
void tkl_ctf_report(const struct tkl_ctf_folder *folder, const struct tkl_member *member,
                    const struct tkl_stat *stat, int64_t count, const struct tkl_error *cause);
