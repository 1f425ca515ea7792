// What wraps every block of a .tkl file: a header with checksums, then the payload, compressed.
#pragma once

#include "model/column.h"

#define TKL_ENVELOPE_MARKER "tklB"
#define TKL_ENVELOPE_BYTES 44
#define TKL_MAX_PAYLOAD_BYTES ((size_t)64 << 20)

struct tkl_envelope {
    uint8_t kind;
    uint8_t encoding; // of the payload; 1 for every kind so far
    bool compressed;
    uint32_t owner;
    uint32_t stored_bytes;
    uint32_t payload_bytes;
    uint32_t count; // rows, or begins of zones
    int64_t first;  // the ordinal of the first
    uint64_t checksum;
};

// Memory for working on one block at a time. A zeroed one is ready.
struct tkl_workspace {
    struct tkl_payload payload;
    struct tkl_buffer stored;
    TKL_ARRAY(uint64_t) numbers;
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
    struct tkl_workspace *next;
};

void tkl_workspace_deinit(struct tkl_workspace *work);

// Makes work->stored from work->payload, and completes `envelope`.
bool tkl_envelope_seal(struct tkl_envelope *envelope, struct tkl_workspace *work,
                       struct tkl_error *err);

// False unless these bytes are a sound header.
bool tkl_envelope_parse(struct tkl_envelope *envelope, const uint8_t header[TKL_ENVELOPE_BYTES]);

// Checks the block in work->stored, which came from `offset` in its file.
bool tkl_envelope_check(struct tkl_envelope *envelope, const struct tkl_workspace *work,
                        int64_t offset, struct tkl_error *err);
// Gives the payload of a checked block.
bool tkl_envelope_open(const struct tkl_envelope *envelope, struct tkl_workspace *work,
                       int64_t offset, struct tkl_str *payload, struct tkl_error *err);
