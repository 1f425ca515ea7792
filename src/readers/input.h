// The bytes of a trace, read once from front to back, whether from a file or a pipe. A folder
// is an input with no bytes of its own, which has members instead.
#pragma once

#include <tickline/trace.h>

#include "base/error.h"
#include "base/str.h"
#include "readers/members.h"

#define TKL_INPUT_HEAD_BYTES ((size_t)64 << 10)

struct tkl_input;

// "-" is standard input. `progress` may be NULL.
struct tkl_input *tkl_input_open(const char *path, tkl_progress_fn *progress, void *context,
                                 struct tkl_error *err);
// Reads borrowed memory, at most `piece_bytes` at a time (0: any amount).
struct tkl_input *tkl_input_open_memory(struct tkl_str bytes, size_t piece_bytes,
                                        struct tkl_error *err);
// A folder with no members yet.
struct tkl_input *tkl_input_open_folder(const char *name, struct tkl_error *err);
void tkl_input_close(struct tkl_input *input);

// For messages.
const char *tkl_input_name(const struct tkl_input *input);

// The size of the input inside no wrapper; for a pipe, so far.
int64_t tkl_input_source_bytes(const struct tkl_input *input);

// NULL unless the input is a folder.
struct tkl_members *tkl_input_members(struct tkl_input *input);
// For a reader that takes its bytes from other files than the input.
void tkl_input_show_progress(const struct tkl_input *input, int64_t done_bytes,
                             int64_t total_bytes);

// The first TKL_INPUT_HEAD_BYTES, or all of a shorter input. Reading still starts at byte 0.
struct tkl_str tkl_input_head(const struct tkl_input *input);

// Reads up to `size` bytes. `got` is 0 only at the end.
bool tkl_input_read(struct tkl_input *input, void *data, size_t size, size_t *got,
                    struct tkl_error *err);
// The same, but fewer than `size` only at the end.
bool tkl_input_read_fully(struct tkl_input *input, void *data, size_t size, size_t *got,
                          struct tkl_error *err);

// Hands over the whole input as a file that can be read at offsets: itself if it is one, else a
// scratch copy. Call it before any read.
bool tkl_input_take_file(struct tkl_input *input, struct tkl_file *file, struct tkl_error *err);

// Turns the bytes of one input into those of another: see wrappers/.
struct tkl_decoder {
    // As tkl_input_read. A truncated or malformed stream ends the input rather than failing it.
    bool (*read)(struct tkl_decoder *decoder, void *data, size_t size, size_t *got,
                 struct tkl_error *err);
    void (*destroy)(struct tkl_decoder *decoder);
    struct tkl_input *from; // set by tkl_input_decode
    int64_t source_bytes;   // without that, the size of what it decodes
};

// From now on the input, which must not have been read, gives what the decoder makes of it. Takes
// over the decoder, even on failure.
bool tkl_input_decode(struct tkl_input *input, struct tkl_decoder *decoder, struct tkl_error *err);
// The same as a new input, for a decoder that finds its own bytes.
struct tkl_input *tkl_input_open_decoder(struct tkl_decoder *decoder, const char *name,
                                         struct tkl_error *err);
// Swaps the two, so that a member can stand in for its archive.
void tkl_input_swap(struct tkl_input *a, struct tkl_input *b);

// What made a decoder stop early, with the offset that its output had reached; or NULL.
const struct tkl_error *tkl_input_damage(const struct tkl_input *input);

// Whether the fault lies in the input's bytes.
static inline bool tkl_error_is_damage(const struct tkl_error *err)
{
    return err->kind == TKL_ERROR_TRUNCATED || err->kind == TKL_ERROR_MALFORMED;
}
