// Marks zones, frames and counters in a C or C++ program, for `tickline record` or the platform's
// own tracer.
//
// Define TICKLINE_ENABLE and link libtickline-probe.a. Without it every macro compiles to nothing
// and evaluates no argument. There is no set-up call. What is in quotes below is a constant, such
// as a literal or __func__; `text` may be made at run time, and is copied. An `id` or `object` is
// an integer or a pointer.
//
//     TKL_ZONE("name");                 a zone from here to the end of the block
//     TKL_ZONE_IN("category", "name");
//     TKL_BEGIN("name");                a zone up to this thread's matching TKL_END();
//     TKL_BEGIN_TEXT(text, length);
//     TKL_SPAN("track", text, length, start_ns, dur_ns);
//                                       a zone reported afterwards, on the clock of TKL_NOW_NS();
//                                       a NULL track is this thread
//     TKL_ARG_INT("key", n);            a value on the open zone
//     TKL_ARG_REAL("key", x);
//     TKL_ARG_TEXT("key", text, length);
//     TKL_FRAME("series");              a frame boundary: n + 1 of them make n frames
//     TKL_COUNTER("name", value);       a value, integer or real
//     TKL_INSTANT("name");              a moment
//     TKL_LOG(level, text, length);     a message, at one of the levels below
//     TKL_THREAD_NAME(text);            this thread's name, with a terminator
//     TKL_ASYNC_BEGIN("name", id);      work up to a TKL_ASYNC_END("name", id); on any thread
//     TKL_FLOW_OUT(id);                 links the open zone to the one with a later
//     TKL_FLOW_IN(id); TKL_WAIT_BEGIN("name", object);   waiting on a lock, queue or fence, up to
//     TKL_WAIT_END(); TKL_SIGNAL(object);               about to release it TKL_FIBER_ENTER(id);
//     zones belong to the fiber, up to TKL_FIBER_LEAVE();
#ifndef TICKLINE_PROBE_H
#define TICKLINE_PROBE_H

#include <stddef.h>
#include <stdint.h>

#define TKL_LEVEL_DEBUG 0
#define TKL_LEVEL_INFO 1
#define TKL_LEVEL_WARNING 2
#define TKL_LEVEL_ERROR 3
#define TKL_LEVEL_FATAL 4

#ifndef TICKLINE_ENABLE

// Mentions arguments without evaluating them, so that their variables still count as used.
#define TKL_PROBE_NEVER(...) ((void)((0) && (__VA_ARGS__, 0)))
#define TKL_PROBE_IGNORE(a) TKL_PROBE_NEVER((void)(a))
#define TKL_PROBE_IGNORE_2(a, b) TKL_PROBE_NEVER((void)(a), (void)(b))
#define TKL_PROBE_IGNORE_3(a, b, c) TKL_PROBE_NEVER((void)(a), (void)(b), (void)(c))

#define TKL_ZONE(name) TKL_PROBE_IGNORE(name)
#define TKL_ZONE_IN(category, name) TKL_PROBE_IGNORE_2(category, name)
#define TKL_BEGIN(name) TKL_PROBE_IGNORE(name)
#define TKL_BEGIN_TEXT(text, length) TKL_PROBE_IGNORE_2(text, length)
#define TKL_END() ((void)0)
#define TKL_NOW_NS() INT64_C(0)
#define TKL_SPAN(track, text, length, start_ns, dur_ns) \
    TKL_PROBE_NEVER((void)(track), (void)(text), (void)(length), (void)(start_ns), (void)(dur_ns))
#define TKL_ARG_INT(key, n) TKL_PROBE_IGNORE_2(key, n)
#define TKL_ARG_REAL(key, x) TKL_PROBE_IGNORE_2(key, x)
#define TKL_ARG_TEXT(key, text, length) TKL_PROBE_IGNORE_3(key, text, length)
#define TKL_FRAME(series) TKL_PROBE_IGNORE(series)
#define TKL_COUNTER(name, value) TKL_PROBE_IGNORE_2(name, value)
#define TKL_INSTANT(name) TKL_PROBE_IGNORE(name)
#define TKL_LOG(level, text, length) TKL_PROBE_IGNORE_3(level, text, length)
#define TKL_THREAD_NAME(text) TKL_PROBE_IGNORE(text)
#define TKL_ASYNC_BEGIN(name, id) TKL_PROBE_IGNORE_2(name, id)
#define TKL_ASYNC_END(name, id) TKL_PROBE_IGNORE_2(name, id)
#define TKL_FLOW_OUT(id) TKL_PROBE_IGNORE(id)
#define TKL_FLOW_IN(id) TKL_PROBE_IGNORE(id)
#define TKL_WAIT_BEGIN(name, object) TKL_PROBE_IGNORE_2(name, object)
#define TKL_WAIT_END() ((void)0)
#define TKL_SIGNAL(object) TKL_PROBE_IGNORE(object)
#define TKL_FIBER_ENTER(id) TKL_PROBE_IGNORE(id)
#define TKL_FIBER_LEAVE() ((void)0)

#else

#define TKL_ZONE(name) TKL_ZONE_IN("", name)
#define TKL_ZONE_IN(category, name) TKL_PROBE_ZONE(category, name, __COUNTER__)
#define TKL_BEGIN(name) TKL_PROBE_AT("", name, TKL_PROBE_IF_ON(tkl_probe_begin(&tkl_site_)))
#define TKL_BEGIN_TEXT(text, length) tkl_probe_begin_text(text, TKL_PROBE_AS(size_t, length))
#define TKL_END() TKL_PROBE_IF_ON(tkl_probe_end())
#define TKL_NOW_NS() tkl_probe_now_ns()
#define TKL_SPAN(track, text, length, start_ns, dur_ns)                         \
    TKL_PROBE_AT("", track,                                                     \
                 tkl_probe_span(&tkl_site_, text, TKL_PROBE_AS(size_t, length), \
                                TKL_PROBE_AS(int64_t, start_ns), TKL_PROBE_AS(int64_t, dur_ns)))
#define TKL_ARG_INT(key, n) \
    TKL_PROBE_AT("", key, tkl_probe_arg_int(&tkl_site_, TKL_PROBE_AS(int64_t, n)))
#define TKL_ARG_REAL(key, x) \
    TKL_PROBE_AT("", key, tkl_probe_arg_real(&tkl_site_, TKL_PROBE_AS(double, x)))
#define TKL_ARG_TEXT(key, text, length) \
    TKL_PROBE_AT("", key, tkl_probe_arg_text(&tkl_site_, text, TKL_PROBE_AS(size_t, length)))
#define TKL_FRAME(series) TKL_PROBE_AT("", series, TKL_PROBE_IF_ON(tkl_probe_frame(&tkl_site_)))
#define TKL_COUNTER(name, value) \
    TKL_PROBE_AT("", name, tkl_probe_counter(&tkl_site_, TKL_PROBE_AS(double, value)))
#define TKL_INSTANT(name) TKL_PROBE_AT("", name, TKL_PROBE_IF_ON(tkl_probe_instant(&tkl_site_)))
#define TKL_LOG(level, text, length) \
    tkl_probe_log(TKL_PROBE_AS(int, level), text, TKL_PROBE_AS(size_t, length))
#define TKL_THREAD_NAME(text) tkl_probe_name_thread(text)
#define TKL_ASYNC_BEGIN(name, id) \
    TKL_PROBE_AT("", name, tkl_probe_async_begin(&tkl_site_, TKL_PROBE_ID(id)))
#define TKL_ASYNC_END(name, id) \
    TKL_PROBE_AT("", name, tkl_probe_async_end(&tkl_site_, TKL_PROBE_ID(id)))
#define TKL_FLOW_OUT(id) tkl_probe_flow_out(TKL_PROBE_ID(id))
#define TKL_FLOW_IN(id) tkl_probe_flow_in(TKL_PROBE_ID(id))
#define TKL_WAIT_BEGIN(name, object) \
    TKL_PROBE_AT("wait", name, tkl_probe_wait_begin(&tkl_site_, TKL_PROBE_ID(object)))
#define TKL_WAIT_END() TKL_PROBE_IF_ON(tkl_probe_wait_end())
#define TKL_SIGNAL(object) tkl_probe_signal(TKL_PROBE_ID(object))
#define TKL_FIBER_ENTER(id) tkl_probe_fiber_enter(TKL_PROBE_ID(id))
#define TKL_FIBER_LEAVE() tkl_probe_fiber_leave()

// The rest serves the macros, and may change from one release to the next.

#ifdef __cplusplus
extern "C" {
#endif

// A place in the source.
struct tkl_probe_site {
    const char *name;
    const char *category; // empty if it has none
    const char *file;
    unsigned line;
    unsigned id; // 0 until first used
};

extern const int *tkl_probe_switch; // points at 0 while nothing records

void tkl_probe_begin(struct tkl_probe_site *site);
void tkl_probe_begin_text(const char *text, size_t size);
void tkl_probe_end(void);
int64_t tkl_probe_now_ns(void);
void tkl_probe_span(struct tkl_probe_site *track, const char *text, size_t size, int64_t start_ns,
                    int64_t dur_ns);
void tkl_probe_arg_int(struct tkl_probe_site *key, int64_t value);
void tkl_probe_arg_real(struct tkl_probe_site *key, double value);
void tkl_probe_arg_text(struct tkl_probe_site *key, const char *text, size_t size);
void tkl_probe_frame(struct tkl_probe_site *series);
void tkl_probe_counter(struct tkl_probe_site *site, double value);
void tkl_probe_instant(struct tkl_probe_site *site);
void tkl_probe_log(int level, const char *text, size_t size);
void tkl_probe_name_thread(const char *text);
void tkl_probe_async_begin(struct tkl_probe_site *site, uint64_t id);
void tkl_probe_async_end(struct tkl_probe_site *site, uint64_t id);
void tkl_probe_flow_out(uint64_t id);
void tkl_probe_flow_in(uint64_t id);
void tkl_probe_wait_begin(struct tkl_probe_site *site, uint64_t object);
void tkl_probe_wait_end(void);
void tkl_probe_signal(uint64_t object);
void tkl_probe_fiber_enter(uint64_t id);
void tkl_probe_fiber_leave(void);

#ifdef __cplusplus
}
#endif

#ifdef __GNUC__
#define TKL_PROBE_IS_ON() \
    __atomic_load_n(__atomic_load_n(&tkl_probe_switch, __ATOMIC_RELAXED), __ATOMIC_RELAXED)
#else
#define TKL_PROBE_IS_ON() tkl_probe_read(tkl_probe_switch)

static inline int tkl_probe_read(const volatile int *value)
{
    return *value;
}
#endif

// Only for calls without arguments of the program's, which are evaluated whether or not it is on.
#define TKL_PROBE_IF_ON(call) (TKL_PROBE_IS_ON() ? call : (void)0)

#define TKL_PROBE_AT(category, name, call)         \
    do {                                           \
        TKL_PROBE_SITE(tkl_site_, category, name); \
        call;                                      \
    } while (0)

// One more step, so that `number` is expanded before it is pasted.
#define TKL_PROBE_ZONE(category, name, number) TKL_PROBE_NUMBERED_ZONE(category, name, number)
#define TKL_PROBE_NUMBERED_ZONE(category, name, number) \
    TKL_PROBE_SITE(tkl_site_##number, category, name);  \
    TKL_PROBE_SCOPE(tkl_zone_##number, &tkl_site_##number)

#ifdef __cplusplus

// Templates, as a cast in a macro is called useless when the type is right already.
extern "C++" {
template <typename To, typename From> inline To tkl_probe_as(const From &value)
{
    return static_cast<To>(value);
}

template <typename From> inline uint64_t tkl_probe_id(From value)
{
    return static_cast<uint64_t>(value);
}

template <typename From> inline uint64_t tkl_probe_id(From *pointer)
{
    return reinterpret_cast<uintptr_t>(pointer);
}
}

#define TKL_PROBE_AS(type, value) tkl_probe_as<type>(value)
#define TKL_PROBE_ID(value) tkl_probe_id(value)
// `constexpr` refuses a name made at run time, which the site would keep from its first use on.
#define TKL_PROBE_SITE(site, category, name)                       \
    static constexpr const char *site##text_[] = {name, category}; \
    static tkl_probe_site site = {site##text_[0], site##text_[1], __FILE__, __LINE__, 0}
#define TKL_PROBE_SCOPE(variable, site) const tkl_probe_scope variable(site)

struct tkl_probe_scope {
    explicit tkl_probe_scope(tkl_probe_site *site)
    {
        TKL_PROBE_IF_ON(tkl_probe_begin(site));
    }
    ~tkl_probe_scope()
    {
        TKL_END();
    }
    tkl_probe_scope(const tkl_probe_scope &) = delete;
    tkl_probe_scope &operator=(const tkl_probe_scope &) = delete;
};

#else

// The comma keeps the cast off a call, which some warnings frown on.
#define TKL_PROBE_AS(type, value) ((type)((void)0, (value)))
#if UINTPTR_MAX == UINT64_MAX
#define TKL_PROBE_ID(value) TKL_PROBE_AS(uint64_t, value)
#else
#define TKL_PROBE_ID(value)                           \
    TKL_PROBE_AS(uint64_t, _Generic(value, int64_t    \
                                    : value, uint64_t \
                                    : value, default  \
                                    : TKL_PROBE_AS(uintptr_t, value)))
#endif
#define TKL_PROBE_SITE(site, category, name) \
    static struct tkl_probe_site site = {name, category, __FILE__, __LINE__, 0}

#ifdef __GNUC__
#define TKL_PROBE_SCOPE(variable, site)                                    \
    __attribute__((cleanup(tkl_probe_leave), unused)) const int variable = \
        (TKL_PROBE_IF_ON(tkl_probe_begin(site)), 0)

static inline void tkl_probe_leave(const int *scope)
{
    (void)scope;
    TKL_END();
}
#else
#define TKL_PROBE_SCOPE(variable, site) \
    _Static_assert(0, "this compiler's C has no TKL_ZONE: use TKL_BEGIN and TKL_END")
#endif

#endif // __cplusplus
#endif // TICKLINE_ENABLE
#endif
