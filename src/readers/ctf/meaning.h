// What each class of event means, told once from its name and its fields.
//
// The fields that a meaning needs are its operands: a field's `operand` is its index + 1. Fields
// become arguments if they have a `key`, which is that of the member of the root that they are in.
#pragma once

#include "model/builder.h"
#include "probe/wire.h"
#include "readers/ctf/layout.h"

#define TKL_CTF_MAX_OPERANDS 8

// With their operands, which follow the thread's name. One that is absent is TKL_NONE; text is the
// id of a name, or 0.
enum tkl_ctf_meaning {
    TKL_CTF_PLAIN,
    // The kernel's.
    TKL_CTF_SWITCH,     // the leaving tid, comm and state; the coming tid, comm and priority
    TKL_CTF_WAKING,     // tid, comm
    TKL_CTF_WAKEUP,     // tid, comm
    TKL_CTF_WAKEUP_NEW, // tid, comm
    TKL_CTF_FORK,       // the parent's tid; the child's tid and comm; the pid of each
    TKL_CTF_FREE,       // tid
    TKL_CTF_TASK,       // tid, comm, pid, the parent's pid
    TKL_CTF_FREQUENCY,  // cpu, kHz
    TKL_CTF_IDLE,       // cpu, level
    // A program's, which need to know its thread. A name is the sense's, unless the event has one.
    TKL_CTF_CALL,    // address
    TKL_CTF_RETURN,  // address
    TKL_CTF_BEGIN,   // name
    TKL_CTF_END,     // name
    TKL_CTF_LONE,    // a begin whose ends were not recorded
    TKL_CTF_INSTANT, // name
    TKL_CTF_LOG,     // name, type
    // And those that do not.
    TKL_CTF_ASYNC_BEGIN, // name, id
    TKL_CTF_ASYNC_END,   // name, id
    TKL_CTF_COUNTER,     // name, the bits of a double
    TKL_CTF_LOAD,        // address, size, path
    TKL_CTF_BUILD_ID,    // address, the id
    TKL_CTF_UNLOAD,      // address
    // The probe's, whose operands are listed in marks.c.
    TKL_CTF_MARK,
    TKL_CTF_MARK_END, // of a zone or a wait
    TKL_CTF_PROCESS_START,
};

// Meanings from `first` to `last`, as bits.
#define TKL_CTF_MEANINGS(first, last) ((2U << (last)) - (1U << (first)))

struct tkl_ctf_sense {
    enum tkl_ctf_meaning meaning;
    enum tkl_wire_kind kind; // of one of the probe's
    bool is_event;           // has a row in `event`, whatever else it means
    bool has_args;           // for that row, or else for its zone
    bool lacks_thread;       // and would have been a zone
    uint8_t operand_count;
    // # an integer, % a real, $ text, @ a build id, & text or bytes kept in place of arguments
    char operand_types[TKL_CTF_MAX_OPERANDS];
    tkl_name_id name, zone; // of the class, and the site of its zones
    size_t number;          // among the classes of all traces
};

// Gives each class of event its sense, numbering them from `*count`. False when memory runs out.
bool tkl_ctf_find_meanings(struct tkl_ctf_metadata *metadata, struct tkl_builder *builder,
                           size_t *count);
