#include "readers/kernel/gpuvis.h"

#include "base/scan.h"
#include "model/async.h"
#include "model/identity.h"
#include "model/zones.h"

enum token {
    DURATION,
    BEGIN_CTX,
    END_CTX,
    OFFSET,
    TID,
    LTIME,
    DTIME,
    TOKEN_COUNT
};

struct tokens {
    bool has[TOKEN_COUNT];
    int64_t value[TOKEN_COUNT];
    size_t zeroes; // that lead the last value: 1 + its depth, in a marker of tickline's probe
};

struct moment {
    int64_t ts, utid;
};

// A begin that waits for its own thread's end, or an end that found no begin.
struct tkl_gpuvis_pair {
    uint64_t ctx;
    struct moment at;
    tkl_name_id name;
    // An end from another thread or from before the begin. It may as well be one whose begin was
    // overwritten, so it counts only if no better end comes.
    struct moment spare_end;
    bool has_spare_end;
    size_t older, newer; // begins of this ctx with no end at all; `older` also chains free pairs
};

static bool take_value(struct tkl_str *text, int64_t unit, int64_t *value, size_t *zeroes)
{
    struct tkl_str rest = *text;
    bool negative = tkl_scan_literal(&rest, "-");
    size_t count = 0;
    for (; rest.size > 1 && rest.data[0] == '0' && tkl_is_digit(rest.data[1]); count++)
        tkl_scan_bytes(&rest, 1);
    if (!rest.size || !tkl_is_digit(rest.data[0]) || !tkl_scan_fixed(&rest, unit, value))
        return false;
    *value = negative ? -*value : *value;
    *zeroes = unit == 1 && tkl_str_starts(rest, TKL_STR(")")) ? count : 0;
    *text = rest;
    return true;
}

// If the text before an `=` ends in a token's key, takes its value from `after`. Returns the size
// of the key, or 0.
static size_t take_token(struct tkl_str before, struct tkl_str *after, struct tokens *tokens)
{
    static const struct {
        const char *key;
        enum token token;
        int64_t unit;
    } keys[] = {{"lduration", DURATION, 1},  {"duration", DURATION, 1000000},
                {"begin_ctx", BEGIN_CTX, 1}, {"end_ctx", END_CTX, 1},
                {"offset", OFFSET, 1},       {"tid", TID, 1},
                {"ltime", LTIME, 1},         {"dtime", DTIME, 1}};
    char word[sizeof "lduration" + 1] = {0}, *key = word + sizeof word - 1;
    while (before.size && key > word) {
        char byte = before.data[--before.size];
        if (tkl_is_blank(byte) || byte == '(')
            break;
        *--key = (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
    }
    for (size_t i = 0; i < TKL_COUNT_OF(keys); i++) {
        if (strcmp(key, keys[i].key) == 0 &&
            take_value(after, keys[i].unit, &tokens->value[keys[i].token], &tokens->zeroes)) {
            tokens->has[keys[i].token] = true;
            return strlen(key);
        }
    }
    return 0;
}

static bool is_separator(char byte)
{
    return tkl_is_blank(byte) || byte == ',';
}

static void drop_separators(struct tkl_buffer *name)
{
    while (name->size && is_separator((char)name->data[name->size - 1]))
        name->size--;
}

// Joins the text on the two sides of a token, without the brackets if they held nothing else.
static void close_up(struct tkl_buffer *name, struct tkl_str *after)
{
    drop_separators(name);
    if (!name->size || name->data[name->size - 1] != '(')
        return;
    while (after->size && is_separator(after->data[0]))
        tkl_scan_bytes(after, 1);
    if (tkl_scan_literal(after, ")")) {
        name->size--;
        drop_separators(name);
    }
}

// Leaves in `name` what is not a token. False if there is none.
static bool parse(struct tkl_str text, struct tkl_buffer *name, struct tokens *tokens)
{
    bool found = false;
    name->size = 0;
    for (struct tkl_str before; tkl_scan_through(&text, TKL_STR("="), &before);) {
        tkl_buffer_put_str(name, before);
        size_t key_size = take_token(tkl_buffer_str(name), &text, tokens);
        name->size -= key_size;
        found |= key_size > 0;
        if (key_size)
            close_up(name, &text);
        else
            tkl_buffer_put_u8(name, '=');
    }
    tkl_buffer_put_str(name, text);
    return found;
}

static struct tkl_gpuvis_pair *pair_at(struct tkl_gpuvis *gpuvis, size_t number)
{
    return &gpuvis->pairs.items[number - 1];
}

static void set(struct tkl_gpuvis *gpuvis, struct tkl_map *map, uint64_t ctx, int64_t utid,
                size_t number)
{
    tkl_builder_allocated(gpuvis->markers->builder, tkl_map_set(map, ctx, (uint64_t)utid, number));
}

// 0 when memory runs out.
static size_t add_pair(struct tkl_gpuvis *gpuvis, struct tkl_gpuvis_pair pair)
{
    size_t number = gpuvis->first_free;
    if (!number)
        return tkl_builder_allocated(gpuvis->markers->builder, tkl_array_push(&gpuvis->pairs, pair))
                   ? gpuvis->pairs.count
                   : 0;
    gpuvis->first_free = pair_at(gpuvis, number)->older;
    *pair_at(gpuvis, number) = pair;
    return number;
}

static void free_pair(struct tkl_gpuvis *gpuvis, size_t number)
{
    *pair_at(gpuvis, number) =
        (struct tkl_gpuvis_pair){.at.utid = TKL_NONE, .older = gpuvis->first_free};
    gpuvis->first_free = number;
}

// From now on an end from another thread cannot claim this begin.
static void unlist(struct tkl_gpuvis *gpuvis, size_t number)
{
    struct tkl_gpuvis_pair *pair = pair_at(gpuvis, number);
    if (pair->older)
        pair_at(gpuvis, pair->older)->newer = pair->newer;
    if (pair->newer)
        pair_at(gpuvis, pair->newer)->older = pair->older;
    else if (tkl_map_get(&gpuvis->newest, pair->ctx, 0) == number)
        set(gpuvis, &gpuvis->newest, pair->ctx, 0, pair->older);
    pair->older = pair->newer = 0;
}

static void add_zone(struct tkl_markers *markers, tkl_name_id name, struct moment begin,
                     struct moment end)
{
    struct tkl_span span = {TKL_SPAN_WHOLE, TKL_MIN(begin.ts, end.ts), .name = name};
    int64_t end_ts = TKL_MAX(begin.ts, end.ts);
    if (begin.utid == end.utid) {
        span.dur = tkl_sub_clamped(end_ts, span.ts);
        tkl_markers_span(markers, begin.utid, &span);
        return;
    }
    struct tkl_async_key key = {++markers->async_count, UINT64_MAX,
                                tkl_builder_thread(markers->builder, begin.utid)->upid};
    span.type = TKL_SPAN_BEGIN;
    tkl_builder_async(markers->builder, &key, &span);
    tkl_builder_async(markers->builder, &key, &(struct tkl_span){TKL_SPAN_END, end_ts});
}

// With no `end`, makes do with the spare one or leaves the zone unfinished.
static void close_pair(struct tkl_gpuvis *gpuvis, size_t number, const struct moment *end)
{
    struct tkl_markers *markers = gpuvis->markers;
    struct tkl_gpuvis_pair *pair = pair_at(gpuvis, number);
    markers->unmatched += end && pair->has_spare_end;
    if (end || pair->has_spare_end)
        add_zone(markers, pair->name, pair->at, end ? *end : pair->spare_end);
    else
        tkl_markers_span(
            markers, pair->at.utid,
            &(struct tkl_span){TKL_SPAN_WHOLE, pair->at.ts, TKL_UNFINISHED, pair->name});
    unlist(gpuvis, number);
    set(gpuvis, &gpuvis->open, pair->ctx, pair->at.utid, 0);
    free_pair(gpuvis, number);
}

static void begin(struct tkl_gpuvis *gpuvis, uint64_t ctx, struct moment at, tkl_name_id name)
{
    size_t previous = tkl_map_get(&gpuvis->open, ctx, (uint64_t)at.utid);
    if (previous)
        close_pair(gpuvis, previous, NULL);
    struct tkl_gpuvis_pair pair = {ctx, at, name, .older = tkl_map_get(&gpuvis->newest, ctx, 0)};
    size_t early = tkl_map_get(&gpuvis->early_ends, ctx, 0);
    if (early) {
        pair.spare_end = pair_at(gpuvis, early)->at;
        pair.has_spare_end = true;
        gpuvis->markers->unmatched--;
        set(gpuvis, &gpuvis->early_ends, ctx, 0, 0);
        free_pair(gpuvis, early);
    }
    if (early && pair.spare_end.ts >= at.ts) { // written the other way round, with their true times
        add_zone(gpuvis->markers, name, at, pair.spare_end);
        return;
    }
    size_t number = add_pair(gpuvis, pair);
    if (pair.older)
        pair_at(gpuvis, pair.older)->newer = number;
    set(gpuvis, &gpuvis->newest, ctx, 0, number);
    set(gpuvis, &gpuvis->open, ctx, at.utid, number);
}

static void end(struct tkl_gpuvis *gpuvis, uint64_t ctx, struct moment at)
{
    size_t number = tkl_map_get(&gpuvis->open, ctx, (uint64_t)at.utid);
    if (number) {
        close_pair(gpuvis, number, &at);
    } else if ((number = tkl_map_get(&gpuvis->newest, ctx, 0))) {
        struct tkl_gpuvis_pair *pair = pair_at(gpuvis, number);
        gpuvis->markers->unmatched += pair->has_spare_end;
        pair->spare_end = at;
        pair->has_spare_end = true;
        unlist(gpuvis, number);
    } else {
        gpuvis->markers->unmatched++;
        if ((number = tkl_map_get(&gpuvis->early_ends, ctx, 0)))
            pair_at(gpuvis, number)->at = at;
        else if (!gpuvis->has_lost) // after a loss, its begin is more likely gone than to come
            set(gpuvis, &gpuvis->early_ends, ctx, 0,
                add_pair(gpuvis, (struct tkl_gpuvis_pair){ctx, at}));
    }
}

static bool add_counter(struct tkl_builder *builder, struct moment at, struct tkl_str text)
{
    enum {
        MILLION = 1000000
    };
    size_t start = text.size;
    while (start && text.data[start - 1] != ' ')
        start--;
    struct tkl_str number = tkl_str_skip(text, start), whole = number;
    int64_t value;
    if (start < 3 || text.data[start - 2] != ':' || !tkl_scan_int(&whole, &value) ||
        (whole.size && (!tkl_scan_fixed(&number, MILLION, &value) || number.size)))
        return false;
    tkl_name_id name = tkl_builder_intern(builder, (struct tkl_str){text.data, start - 2});
    int64_t upid = tkl_builder_thread(builder, at.utid)->upid;
    tkl_builder_counter(builder, tkl_builder_counter_track(builder, upid, name), at.ts,
                        (double)value / (whole.size ? MILLION : 1));
    return true;
}

// The probe writes one token, and no duration that is positive.
static bool is_from_probe(const struct tokens *tokens)
{
    int count = 0;
    for (int token = 0; token < TOKEN_COUNT; token++)
        count += tokens->has[token];
    return tokens->zeroes && count == 1 && tokens->value[DURATION] <= 0 &&
           (tokens->has[DURATION] || tokens->has[BEGIN_CTX] || tokens->has[END_CTX]);
}

static void mend_times(struct tkl_markers *markers, struct tokens *tokens, struct moment *at)
{
    struct tkl_siblings zone = {tokens->zeroes - 1,
                                tkl_add_clamped(at->ts, tokens->value[DURATION]), at->ts};
    tkl_markers_place(markers, at->utid, &zone);
    at->ts = zone.end_ts;
    tokens->value[DURATION] = tkl_sub_clamped(zone.ts, zone.end_ts);
}

bool tkl_gpuvis_add(struct tkl_gpuvis *gpuvis, int64_t ts, int64_t utid, struct tkl_str text)
{
    struct tkl_builder *builder = gpuvis->markers->builder;
    text = tkl_str_trim(text);
    if (utid == TKL_NONE || !text.size || (text.size > 1 && text.data[1] == '|') ||
        tkl_str_starts(text, TKL_STR("trace_event_clock_sync:")))
        return false;
    struct tokens tokens = {.value[LTIME] = ts};
    struct moment at = {ts, utid};
    bool has_token = parse(text, &gpuvis->name, &tokens);
    if (!has_token && gpuvis->needs_token)
        return false;
    if (!has_token && add_counter(builder, at, text))
        return true;
    tkl_builder_allocated(builder, !gpuvis->name.failed);
    const int64_t *value = tokens.value;
    at.ts = tkl_add_clamped(tkl_add_clamped(value[LTIME], value[DTIME]), value[OFFSET]);
    if (value[TID] > 0)
        at.utid = tkl_identify_thread(builder, TKL_NONE, value[TID]);
    if (is_from_probe(&tokens))
        mend_times(gpuvis->markers, &tokens, &at);
    if (tokens.has[END_CTX])
        end(gpuvis, (uint64_t)value[END_CTX], at);
    if (tokens.has[END_CTX] && !tokens.has[BEGIN_CTX])
        return true;
    tkl_name_id name = tkl_builder_intern(builder, tkl_str_trim(tkl_buffer_str(&gpuvis->name)));
    if (tokens.has[BEGIN_CTX])
        begin(gpuvis, (uint64_t)value[BEGIN_CTX], at, name);
    else if (tokens.has[DURATION])
        add_zone(gpuvis->markers, name, at,
                 (struct moment){tkl_add_clamped(at.ts, value[DURATION]), at.utid});
    else
        tkl_markers_span(gpuvis->markers, at.utid,
                         &(struct tkl_span){TKL_SPAN_INSTANT, at.ts, .name = name});
    return true;
}

void tkl_gpuvis_lose(struct tkl_gpuvis *gpuvis, int64_t ts)
{
    for (size_t number = gpuvis->pairs.count; number; number--) {
        struct tkl_gpuvis_pair pair = *pair_at(gpuvis, number);
        if (tkl_map_get(&gpuvis->open, pair.ctx, (uint64_t)pair.at.utid) != number)
            continue;
        close_pair(gpuvis, number, NULL);
        if (!pair.has_spare_end && ts < INT64_MAX) // so that later zones are not its children
            tkl_markers_span(gpuvis->markers, pair.at.utid, &(struct tkl_span){TKL_SPAN_GAP, ts});
    }
    gpuvis->pairs.count = gpuvis->first_free = 0;
    tkl_map_deinit(&gpuvis->early_ends);
    gpuvis->has_lost = true;
}

void tkl_gpuvis_finish(struct tkl_gpuvis *gpuvis)
{
    tkl_gpuvis_lose(gpuvis, INT64_MAX);
    tkl_buffer_deinit(&gpuvis->name);
    free(gpuvis->pairs.items);
    tkl_map_deinit(&gpuvis->open);
    tkl_map_deinit(&gpuvis->newest);
}
