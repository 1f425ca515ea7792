// The state of the parser for TSDL, the C-like language of CTF 1.8. After the first fault every
// token is the end, so loops stop and callers need not check.
#pragma once

#include "readers/ctf/metadata.h"

enum tkl_tsdl_token_kind {
    TKL_TSDL_END,
    TKL_TSDL_WORD, // with any dots in it, as in `packet.header`
    TKL_TSDL_NUMBER,
    TKL_TSDL_STRING,
    TKL_TSDL_SIGN,
};

struct tkl_tsdl_token {
    enum tkl_tsdl_token_kind kind;
    struct tkl_str text; // of a string, its contents
    uint64_t number;
};

// What a name meant before an inner block declared it again.
struct tkl_tsdl_name {
    uint64_t hash, hidden;
    const struct tkl_ctf_type *type;
};

struct tkl_tsdl {
    struct tkl_ctf_metadata *metadata;
    const char *start, *at, *end; // `at` is past the token
    const char *token_at;
    struct tkl_tsdl_token token;
    unsigned depth;
    TKL_ARRAY(struct tkl_tsdl_name) names;
    struct tkl_map name_of; // by hash: the index + 1
};

// Tokens.

// Returns the token, and moves to the next.
struct tkl_tsdl_token tkl_tsdl_next(struct tkl_tsdl *in);
// The first byte of the token after this one.
char tkl_tsdl_peek(const struct tkl_tsdl *in);
// Takes this word or sign, if it is next.
bool tkl_tsdl_take(struct tkl_tsdl *in, const char *text);
void tkl_tsdl_expect(struct tkl_tsdl *in, const char *text);
// `what` is for the message.
struct tkl_tsdl_token tkl_tsdl_require(struct tkl_tsdl *in, enum tkl_tsdl_token_kind kind,
                                       const char *what);
// Takes the closing brace, if it is next. False then, and after a fault.
bool tkl_tsdl_inside(struct tkl_tsdl *in);
// Takes `= VALUE;`.
struct tkl_tsdl_token tkl_tsdl_value(struct tkl_tsdl *in);

// Types.

const struct tkl_ctf_type *tkl_tsdl_type(struct tkl_tsdl *in);
// Takes a `typealias`, a `typedef` or a spare semicolon, if one is next.
bool tkl_tsdl_alias(struct tkl_tsdl *in);
// Ends a block, in which names past the first `count` were declared.
void tkl_tsdl_forget_names(struct tkl_tsdl *in, size_t count);
enum tkl_ctf_order tkl_tsdl_order(struct tkl_tsdl *in, struct tkl_str word);
