// Types flattened into lists of fields, which the decoder runs through with no look-up by name.
// Each compound field is followed by all that it holds.
#pragma once

#include "model/name.h"
#include "readers/ctf/metadata.h"

#define TKL_CTF_MAX_FIELDS 65535 // in one event, with its headers

// How the decoder reads a field: by its kind, or one of these.
enum {
    TKL_CTF_WHOLE_BYTES = TKL_CTF_VARIANT + 1, // a little-endian number that starts on a byte
};

// An option of a variant, and some of the values that select it.
struct tkl_ctf_choice {
    uint64_t low, high;
    size_t option; // counted from the variant
};

struct tkl_ctf_field {
    uint8_t method;
    uint8_t unused_bits; // of 64, in a number
    bool is_signed, is_big;
    uint32_t alignment_mask;
    uint16_t roles;
    uint16_t slot;   // where the decoder keeps a number, for the fields that refer to it
    uint16_t source; // the slot of its length or selector; 0 if it has none
    uint16_t span;   // this field and all within it
    uint8_t level;   // 0 for a scope's root. An option stands in for its variant, name and all
    uint8_t scope;
    uint8_t operand; // this and `key` are the importer's: see meaning.h
    tkl_name_id key;
    uint32_t choice_count;
    const struct tkl_ctf_choice *choices;
    const struct tkl_ctf_type *type;
    struct tkl_str name;
};

// Fills in the layouts. A class that cannot be laid out is a fault, and is left out of the maps.
void tkl_ctf_lay_out(struct tkl_ctf_metadata *metadata);

// A member of a scope's root, or NULL.
struct tkl_ctf_field *tkl_ctf_find_field(struct tkl_ctf_layout layout, enum tkl_ctf_scope scope,
                                         struct tkl_str name);
