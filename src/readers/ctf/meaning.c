#include "readers/ctf/meaning.h"

#include "base/buffer.h"

// An operand is its type and its field's name, or several names with `|` between them. A `?` first
// makes it optional, and one with no name is always absent.
struct rule {
    const char *name; // with or without a provider before it
    enum tkl_ctf_meaning meaning;
    bool is_event;
    const char *operands;
    enum tkl_wire_kind kind;
};

// lttng-modules says `tid` where the kernel, and so perf's converter, says `pid`.
static const struct rule rules[] = {
    {"sched_switch", TKL_CTF_SWITCH, false,
     "#prev_tid|prev_pid $prev_comm #prev_state #next_tid|next_pid $next_comm #next_prio"},
    {"sched_waking", TKL_CTF_WAKING, false, "#tid|pid $comm"},
    {"sched_wakeup", TKL_CTF_WAKEUP, false, "#tid|pid $comm"},
    {"sched_wakeup_new", TKL_CTF_WAKEUP_NEW, false, "#tid|pid $comm"},
    {"sched_process_fork", TKL_CTF_FORK, true,
     "#parent_tid #child_tid $child_comm ?#parent_pid ?#child_pid"},
    {"sched_process_fork", TKL_CTF_FORK, true, "#parent_pid #child_pid $child_comm ?# ?#"},
    {"sched_process_free", TKL_CTF_FREE, true, "#tid|pid"},
    {"lttng_statedump_process_state", TKL_CTF_TASK, true, "#tid $name #pid #ppid"},
    {"power_cpu_frequency", TKL_CTF_FREQUENCY, false, "#cpu_id #state"},
    {"power:cpu_frequency", TKL_CTF_FREQUENCY, false, "#cpu_id #state"},
    {"power_cpu_idle", TKL_CTF_IDLE, false, "#cpu_id #state"},
    {"power:cpu_idle", TKL_CTF_IDLE, false, "#cpu_id #state"},

    {"func_entry", TKL_CTF_CALL, false, "#addr"},
    {"func_exit", TKL_CTF_RETURN, false, "?#addr"},
    {"lttng_ust_statedump:bin_info", TKL_CTF_LOAD, true, "#baddr #memsz $path"},
    {"lttng_ust_lib:load", TKL_CTF_LOAD, true, "#baddr #memsz $path"},
    {"lttng_ust_dl:dlopen", TKL_CTF_LOAD, true, "#baddr #memsz $path"},
    {"build_id", TKL_CTF_BUILD_ID, true, "#baddr @build_id"},
    {"lttng_ust_lib:unload", TKL_CTF_UNLOAD, true, "#baddr"},

    // Any provider may use these names. That is only a convention, so the events are kept too.
    {"zone_begin", TKL_CTF_BEGIN, true, "$name"},
    {"zone_end", TKL_CTF_END, true, "?$name"},
    {"instant", TKL_CTF_INSTANT, true, "$name"},
    {"async_begin", TKL_CTF_ASYNC_BEGIN, true, "$name #id"},
    {"async_end", TKL_CTF_ASYNC_END, true, "$name #id"},
    {"counter", TKL_CTF_COUNTER, true, "$name %value"},
};

#define PROBE_RULE(event, meaning, kind, operands)                             \
    {                                                                          \
        "tickline:" event, TKL_CTF_##meaning, false, operands, TKL_WIRE_##kind \
    }
#define TEXT " &text #rest_size"
#define SITE " ?& ?# #line $category $file"

// The probe's own provider.
static const struct rule probe_rules[] = {
    PROBE_RULE("zone_begin", MARK, ZONE, "$name ?#" SITE),
    PROBE_RULE("zone_begin_text", MARK, ZONE, "?$ ?#" TEXT),
    PROBE_RULE("zone_end", MARK_END, ZONE, ""),
    PROBE_RULE("instant", MARK, INSTANT, "$name ?#" SITE),
    PROBE_RULE("span", MARK, SPAN, "$track #start_ns" TEXT " #dur_ns"),
    PROBE_RULE("arg_int", MARK, ARG_INT, "$key #value"),
    PROBE_RULE("arg_real", MARK, ARG_REAL, "$key %value"),
    PROBE_RULE("arg_text", MARK, ARG_TEXT, "$key ?#" TEXT),
    PROBE_RULE("frame", MARK, FRAME, "$series"),
    PROBE_RULE("counter", MARK, COUNTER, "$name %value"),
    PROBE_RULE("log", MARK, LOG, "?$ #level" TEXT),
    PROBE_RULE("thread_name", MARK, THREAD_NAME, "?$ ?#" TEXT),
    PROBE_RULE("async_begin", MARK, ASYNC_BEGIN, "$name #id" SITE),
    PROBE_RULE("async_end", MARK, ASYNC_END, "$name #id" SITE),
    PROBE_RULE("flow_out", MARK, FLOW_OUT, "?$ #id"),
    PROBE_RULE("flow_in", MARK, FLOW_IN, "?$ #id"),
    PROBE_RULE("wait_begin", MARK, WAIT_BEGIN, "$name #object" SITE),
    PROBE_RULE("wait_end", MARK_END, WAIT_END, ""),
    PROBE_RULE("signal", MARK, SIGNAL, "?$ #object"),
    PROBE_RULE("fiber_enter", MARK, FIBER_ENTER, "?$ #id"),
    PROBE_RULE("fiber_leave", MARK, FIBER_LEAVE, ""),
    PROBE_RULE("text_rest", MARK, TEXT, "?$ #offset &bytes"),
    PROBE_RULE("thread_start", MARK, THREAD_START, "$name"),
    PROBE_RULE("thread_exit", MARK, THREAD_EXIT, "$name"),
    PROBE_RULE("process_start", PROCESS_START, THREAD_START, "$name"),
};

// TraceLogging's events, such as ezEngine's, by how their names end.
static const struct rule tracelogging_rules[] = {
    {":Begin", TKL_CTF_ASYNC_BEGIN, false, "?$ #CorrelationId"},
    {":End", TKL_CTF_ASYNC_END, false, "?$ #CorrelationId"},
    {":Begin", TKL_CTF_BEGIN, false, "?$"},
    {":End", TKL_CTF_END, false, "?$"},
    {"LogMessage", TKL_CTF_LOG, false, "?$ #Type"},
    {"", TKL_CTF_INSTANT, false, "?$"},
};

struct judge {
    struct tkl_builder *builder;
    struct tkl_map ended; // the sites that some class ends
    struct tkl_buffer path;
};

static bool has_type(const struct tkl_ctf_field *field, char type)
{
    enum tkl_ctf_kind kind = field->type->kind;
    bool is_text = kind == TKL_CTF_STRING || kind == TKL_CTF_TEXT;
    bool is_bytes = kind == TKL_CTF_BLOB || kind == TKL_CTF_ARRAY;
    return type == '$'   ? is_text
           : type == '@' ? is_bytes
           : type == '&' ? is_text || is_bytes
                         : kind <= TKL_CTF_VARINT && (type == '%' || kind != TKL_CTF_REAL);
}

static struct tkl_ctf_field *find_operand(struct tkl_ctf_layout body, enum tkl_ctf_scope scope,
                                          struct tkl_str operand)
{
    for (struct tkl_str names = tkl_str_skip(operand, 1), name; names.size;
         names = tkl_str_skip(names, name.size + 1)) {
        name = tkl_str_until(names, '|');
        struct tkl_ctf_field *field = tkl_ctf_find_field(body, scope, name);
        if (field && has_type(field, operand.data[0]))
            return field;
    }
    return NULL;
}

static bool has_thread(struct tkl_ctf_layout body)
{
    for (size_t i = 0; i < body.count; i++) {
        if (body.fields[i].roles & 1 << TKL_CTF_TID)
            return true;
    }
    return false;
}

// False, changing nothing, if the class lacks a field that the rule needs.
static bool apply(const struct rule *rule, struct tkl_ctf_event_class *class)
{
    struct tkl_ctf_sense sense = *class->sense;
    struct tkl_ctf_field *fields[TKL_CTF_MAX_OPERANDS] = {0};
    for (struct tkl_str rest = tkl_str_of(rule->operands); rest.size; sense.operand_count++) {
        bool is_optional = rest.data[0] == '?';
        struct tkl_str operand = tkl_str_until(tkl_str_skip(rest, is_optional), ' ');
        rest = tkl_str_skip(rest, is_optional + operand.size + 1);
        sense.operand_types[sense.operand_count] = operand.data[0];
        fields[sense.operand_count] = find_operand(class->body, TKL_CTF_PAYLOAD, operand);
        if (!fields[sense.operand_count] && !is_optional)
            return false;
    }
    if (TKL_CTF_MEANINGS(TKL_CTF_CALL, TKL_CTF_LOG) >> rule->meaning & 1 &&
        !has_thread(class->body)) {
        class->sense->lacks_thread = true;
        return true;
    }
    for (uint8_t i = 0; i < sense.operand_count; i++) {
        if (fields[i])
            fields[i]->operand = (uint8_t)(i + 1);
    }
    sense.meaning = rule->meaning;
    sense.kind = rule->kind;
    sense.has_args = sense.is_event = rule->is_event;
    *class->sense = sense;
    return true;
}

// The name is `PROVIDER:NAME;k;`, with the numbers of any keywords after the `k`.
static bool apply_tracelogging(struct judge *judge, struct tkl_ctf_event_class *class)
{
    struct tkl_str provider = tkl_str_until(class->name, ':');
    struct tkl_str rest = tkl_str_skip(class->name, provider.size + 1),
                   name = tkl_str_until(rest, ';');
    if (!tkl_str_starts(tkl_str_skip(rest, name.size), TKL_STR(";k")) ||
        !tkl_str_ends(rest, TKL_STR(";")))
        return false;
    const struct rule *rule = tracelogging_rules;
    while (!tkl_str_ends(name, tkl_str_of(rule->name)) || !apply(rule, class))
        rule++;
    name.size -= rule->name[0] == ':' ? strlen(rule->name) : 0;
    struct tkl_site site = {tkl_builder_intern(judge->builder, name)};
    site.category = tkl_builder_intern(judge->builder, provider);
    struct tkl_ctf_sense *sense = class->sense;
    sense->zone = tkl_builder_site(judge->builder, site);
    sense->has_args = sense->meaning != TKL_CTF_END && sense->meaning != TKL_CTF_ASYNC_END;
    if (sense->meaning == TKL_CTF_END)
        tkl_builder_allocated(judge->builder, tkl_map_set(&judge->ended, sense->zone, 0, 1));
    return true;
}

static bool apply_probe_rules(struct tkl_ctf_event_class *class)
{
    if (!tkl_ctf_find_field(class->body, TKL_CTF_PAYLOAD, TKL_STR("probe_tid")))
        return false;
    for (size_t i = 0; i < TKL_COUNT_OF(probe_rules); i++) {
        if (!tkl_str_is(class->name, probe_rules[i].name) || !apply(&probe_rules[i], class))
            continue;
        // All have the same operands, of which the rule may leave out the last.
        struct tkl_ctf_sense *sense = class->sense;
        for (; sense->operand_count < TKL_CTF_MAX_OPERANDS; sense->operand_count++)
            sense->operand_types[sense->operand_count] = '$';
        return true;
    }
    return false;
}

static void apply_rules(struct tkl_ctf_event_class *class)
{
    struct tkl_str own = tkl_str_skip(class->name, tkl_str_until(class->name, ':').size + 1);
    for (size_t i = 0; i < TKL_COUNT_OF(rules); i++) {
        if ((tkl_str_is(class->name, rules[i].name) || tkl_str_is(own, rules[i].name)) &&
            apply(&rules[i], class))
            return;
    }
}

// What the thread's row says, and TraceLogging's own bookkeeping.
static bool is_hidden(const struct tkl_ctf_field *field)
{
    return field->scope == TKL_CTF_PAYLOAD ? tkl_str_starts(field->name, TKL_STR("_ms_")) ||
                                                 tkl_str_starts(field->name, TKL_STR("__ms_"))
                                           : field->roles || field->operand;
}

// Keys are the names of the payload's members, and `context.NAME` for those of a context.
static void name_arguments(struct judge *judge, struct tkl_ctf_layout body)
{
    for (size_t i = 0; i < body.count;) {
        struct tkl_ctf_field *field = &body.fields[i];
        size_t end = i + (field->level ? field->span : 1);
        judge->path.size = 0;
        tkl_buffer_put_str(&judge->path,
                           tkl_str_of(field->scope == TKL_CTF_PAYLOAD ? "" : "context."));
        tkl_buffer_put_str(&judge->path, field->name);
        tkl_name_id key = field->level && !is_hidden(field)
                              ? tkl_builder_intern(judge->builder, tkl_buffer_str(&judge->path))
                              : 0;
        for (; i < end; i++)
            body.fields[i].key = key;
    }
}

static bool judge_class(struct judge *judge, struct tkl_ctf_metadata *metadata,
                        struct tkl_ctf_event_class *class, size_t number)
{
    struct tkl_ctf_sense plain = {TKL_CTF_PLAIN,
                                  0,
                                  true,
                                  true,
                                  false,
                                  1,
                                  "$",
                                  tkl_builder_intern(judge->builder, class->name),
                                  0,
                                  number};
    class->sense = tkl_ctf_keep(metadata, &plain, sizeof plain);
    if (!class->sense)
        return false;
    struct tkl_ctf_field *comm =
        find_operand(class->body, TKL_CTF_COMMON_CONTEXT, TKL_STR("$procname"));
    if (comm && has_thread(class->body))
        comm->operand = 1;
    if (!apply_probe_rules(class) && !apply_tracelogging(judge, class))
        apply_rules(class);
    if (class->sense->has_args)
        name_arguments(judge, class->body);
    uint64_t stream = tkl_map_get(&metadata->stream_class_of, class->stream_class_id, 0);
    if (stream)
        metadata->stream_classes.items[stream - 1].meanings |= 1U << class->sense->meaning;
    return !judge->path.failed;
}

bool tkl_ctf_find_meanings(struct tkl_ctf_metadata *metadata, struct tkl_builder *builder,
                           size_t *count)
{
    struct judge judge = {builder};
    bool ok = true;
    for (size_t i = 0; ok && i < metadata->event_classes.count; i++)
        ok = judge_class(&judge, metadata, &metadata->event_classes.items[i], (*count)++);
    // ezEngine's ends have the lowest level, so a filter on levels leaves them out.
    for (size_t i = 0; ok && i < metadata->event_classes.count; i++) {
        struct tkl_ctf_sense *sense = metadata->event_classes.items[i].sense;
        if (sense->meaning == TKL_CTF_BEGIN && sense->zone &&
            !tkl_map_get(&judge.ended, sense->zone, 0))
            sense->meaning = TKL_CTF_LONE;
    }
    tkl_map_deinit(&judge.ended);
    tkl_buffer_deinit(&judge.path);
    return ok;
}
