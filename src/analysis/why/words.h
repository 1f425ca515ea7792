// Puts entries of an account, and findings, into plain words.
#pragma once

#include "analysis/why/excess.h"
#include "base/buffer.h"

// What a trace would need in order to say more.
enum tkl_lack {
    TKL_LACKS_SCHEDULING = 1,
    TKL_LACKS_WAKERS = 2,
    TKL_LACKS_OTHER_PROGRAMS = 4,
    TKL_LACKS_ZONES = 8,
    TKL_LACKS_GPU = 16,
    TKL_LACKS_THREAD = 32,
    TKL_LACKS_STATES = 64,
    TKL_LACKS_WHAT_WAS_CUT = 128,
    TKL_LACKS_WHAT_WAS_LOST = 256,
};

struct tkl_words {
    struct tkl_buffer *out;
    struct tkl_trace *trace;
    const struct tkl_excess *excess;
    int64_t track_id; // of a subject that is on no thread
    unsigned lacks;   // of the findings so far
    size_t detail_at; // where in `out` the last finding has a detail that varies, else 0
};

// Leaves out the middle of a long text, since the root of a cause comes last.
void tkl_abridge(struct tkl_buffer *out, struct tkl_str text, size_t most_bytes);

void tkl_words_thread(struct tkl_words *words, int64_t utid);
// A few words, for a line of evidence.
void tkl_words_entry(struct tkl_words *words, size_t index);
// A sentence without its figures, so that hitches of one cause read alike. Then those.
void tkl_words_finding(struct tkl_words *words, struct tkl_finding finding);
void tkl_words_figures(struct tkl_words *words, struct tkl_finding finding);

// "running", "preempted", "blocked", "sleep", "disk", "gpu": the root of a finding, for programs.
const char *tkl_finding_kind(const struct tkl_excess *excess, struct tkl_finding finding);

// One sentence, for one of the lacks.
const char *tkl_advice_for(struct tkl_trace *trace, enum tkl_lack lack);
