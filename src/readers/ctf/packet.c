#include "readers/ctf/packet.h"

#include <inttypes.h>

#define ABSENT UINT64_MAX

#define fail(err, ...) tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET, __VA_ARGS__)

bool tkl_ctf_explain(enum tkl_ctf_outcome outcome, const char *what, struct tkl_error *err)
{
    static const char *const causes[] = {
        [TKL_CTF_SHORT] = "is cut short",
        [TKL_CTF_NO_OPTION] = "has a variant whose selector matches none of its options",
        [TKL_CTF_TOO_WIDE] = "has a number of more than 64 bits",
        [TKL_CTF_TOO_MANY] = "has more than 4 million values"};
    if (outcome == TKL_CTF_NO_MEMORY)
        return tkl_fail_memory(err);
    return tkl_fail(err, outcome == TKL_CTF_SHORT ? TKL_ERROR_TRUNCATED : TKL_ERROR_MALFORMED,
                    TKL_NO_OFFSET, "%s %s", what, causes[outcome]);
}

static bool read_part(struct tkl_ctf_decoder *in, struct tkl_ctf_layout layout,
                      struct tkl_error *err)
{
    size_t count = in->values->count;
    in->max_values = count + TKL_CTF_MAX_VALUES;
    enum tkl_ctf_outcome outcome = tkl_ctf_decode(in, layout);
    in->values->count = count;
    return !outcome || tkl_ctf_explain(outcome, "a packet's header", err);
}

static bool check_sizes(struct tkl_ctf_decoder *in, uint64_t file_bytes, struct tkl_error *err)
{
    uint64_t *total = &in->roles[TKL_CTF_PACKET_BITS], *content = &in->roles[TKL_CTF_CONTENT_BITS];
    if (*total == ABSENT)
        *total = *content == ABSENT ? 8 * file_bytes : (*content + 7) / 8 * 8;
    if (*content == ABSENT)
        *content = *total;
    return (*total && *total % 8 == 0 && *total >> 62 == 0 && *content <= *total &&
            *content >= in->at) ||
           fail(err,
                "a packet of %" PRIu64 " bits claims %" PRIu64
                " of content, with a header of %" PRIu64,
                *total, *content, in->at);
}

struct tkl_ctf_stream_class *tkl_ctf_read_packet_head(struct tkl_ctf_decoder *in,
                                                      const struct tkl_ctf_metadata *metadata,
                                                      uint64_t file_bytes, struct tkl_error *err)
{
    uint64_t *roles = in->roles;
    roles[TKL_CTF_MAGIC] = TKL_CTF_MAGIC_NUMBER;
    roles[TKL_CTF_STREAM_CLASS_ID] =
        metadata->stream_classes.count == 1 ? metadata->stream_classes.items[0].id : 0;
    roles[TKL_CTF_PACKET_BITS] = roles[TKL_CTF_CONTENT_BITS] = roles[TKL_CTF_CPU] = ABSENT;
    roles[TKL_CTF_STREAM_ID] = ABSENT;
    in->at = 0;
    if (!read_part(in, metadata->header, err))
        return NULL;
    uint64_t found = tkl_map_get(&metadata->stream_class_of, roles[TKL_CTF_STREAM_CLASS_ID], 0);
    struct tkl_ctf_stream_class *stream = found ? &metadata->stream_classes.items[found - 1] : NULL;
    bool ok = ((uint32_t)roles[TKL_CTF_MAGIC] == TKL_CTF_MAGIC_NUMBER ||
               fail(err, "a packet starts with 0x%" PRIx64 ", not 0x%x", roles[TKL_CTF_MAGIC],
                    TKL_CTF_MAGIC_NUMBER)) &&
              (stream || fail(err, "the metadata has no stream with the id %" PRIu64,
                              roles[TKL_CTF_STREAM_CLASS_ID])) &&
              read_part(in, stream->context, err) && check_sizes(in, file_bytes, err);
    return ok ? stream : NULL;
}
