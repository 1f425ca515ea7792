// Processes and threads: their lives and names, and which thread wrote a record.
#pragma once

#include "model/identity.h"
#include "readers/etl/layouts.h"

// Set the first two members and leave the rest zero.
struct tkl_etl_threads {
    struct tkl_builder *builder;
    struct tkl_tid_cache *tids;
    bool are_announced; // by kernel records, which then have the last word on a thread's process
    struct tkl_buffer text;
};

void tkl_etl_threads_deinit(struct tkl_etl_threads *threads);

void tkl_etl_process_add(struct tkl_etl_threads *threads, const struct tkl_etl_record *record,
                         const struct tkl_etl_fields *fields);
void tkl_etl_thread_add(struct tkl_etl_threads *threads, const struct tkl_etl_record *record,
                        const struct tkl_etl_fields *fields);

// False unless the record is the start of a process.
bool tkl_etl_process_start_read(struct tkl_etl_fields *fields, const struct tkl_etl_record *record);

// Either id may be TKL_ETL_NO_ID. With no tid, the utid is TKL_NONE.
int64_t tkl_etl_utid(struct tkl_etl_threads *threads, uint32_t pid, uint32_t tid);
