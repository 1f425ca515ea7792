// Marks zones, frames and counters in a C or C++ program, for `tickline record`.
//
// Define TICKLINE_ENABLE and link libtickline-probe.a. Without it every macro compiles to nothing
// and evaluates no argument. There is no set-up call. A `name` or `series` is a constant, such as a
// literal or __func__; `text` may be made at run time, and is copied.
//
//     TKL_ZONE(name);                a zone from here to the end of the block
//     TKL_BEGIN(name);               a zone up to this thread's matching TKL_END();
//     TKL_BEGIN_TEXT(text, length);  the same, with a name made at run time
//     TKL_FRAME(series);             a frame boundary: n + 1 of them make n frames
//     TKL_COUNTER(name, value);      a value, integer or real
//     TKL_INSTANT(name);             a moment
//     TKL_THREAD_NAME(text);         this thread's name, with a terminator
#ifndef TICKLINE_PROBE_H
#define TICKLINE_PROBE_H

#ifndef TICKLINE_ENABLE

// Mentions an argument without evaluating it, so that its variables still count as used.
#define TKL_PROBE_IGNORE(argument) ((void)(0 && ((void)(argument), 0)))

#define TKL_ZONE(name) TKL_PROBE_IGNORE(name)
#define TKL_BEGIN(name) TKL_PROBE_IGNORE(name)
#define TKL_BEGIN_TEXT(text, length) (TKL_PROBE_IGNORE(text), TKL_PROBE_IGNORE(length))
#define TKL_END() ((void)0)
#define TKL_FRAME(series) TKL_PROBE_IGNORE(series)
#define TKL_COUNTER(name, value) (TKL_PROBE_IGNORE(name), TKL_PROBE_IGNORE(value))
#define TKL_INSTANT(name) TKL_PROBE_IGNORE(name)
#define TKL_THREAD_NAME(text) TKL_PROBE_IGNORE(text)

#else

#define TKL_ZONE(name) TKL_PROBE_ZONE(name, __COUNTER__)
#define TKL_BEGIN(name) TKL_PROBE_MARK(tkl_probe_begin, name)
#define TKL_BEGIN_TEXT(text, length) tkl_probe_begin_text(text, TKL_PROBE_CAST(size_t, length))
#define TKL_END() (TKL_PROBE_IS_ON() ? tkl_probe_end() : (void)0)
#define TKL_FRAME(series) TKL_PROBE_MARK(tkl_probe_frame, series)
#define TKL_COUNTER(name, value)                                      \
    do {                                                              \
        TKL_PROBE_SITE(tkl_site_, name);                              \
        tkl_probe_counter(&tkl_site_, TKL_PROBE_CAST(double, value)); \
    } while (0)
#define TKL_INSTANT(name) TKL_PROBE_MARK(tkl_probe_instant, name)
#define TKL_THREAD_NAME(text) tkl_probe_name_thread(text)

// The rest serves the macros, and may change from one release to the next.

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// A place in the source.
struct tkl_probe_site {
    const char *name;
    const char *file;
    unsigned line;
    unsigned id; // 0 until first used
};

extern int tkl_probe_on; // cleared once it is known that nothing records

void tkl_probe_begin(struct tkl_probe_site *site);
void tkl_probe_begin_text(const char *text, size_t size);
void tkl_probe_end(void);
void tkl_probe_frame(struct tkl_probe_site *site);
void tkl_probe_counter(struct tkl_probe_site *site, double value);
void tkl_probe_instant(struct tkl_probe_site *site);
void tkl_probe_name_thread(const char *text);

#ifdef __cplusplus
}
#endif

#ifdef __GNUC__
#define TKL_PROBE_IS_ON() __atomic_load_n(&tkl_probe_on, __ATOMIC_RELAXED)
#else
#define TKL_PROBE_IS_ON() tkl_probe_on
#endif

#define TKL_PROBE_MARK(function, name)   \
    do {                                 \
        TKL_PROBE_SITE(tkl_site_, name); \
        if (TKL_PROBE_IS_ON())           \
            function(&tkl_site_);        \
    } while (0)

// One more step, so that `number` is expanded before it is pasted.
#define TKL_PROBE_ZONE(name, number) TKL_PROBE_NUMBERED_ZONE(name, number)
#define TKL_PROBE_NUMBERED_ZONE(name, number) \
    TKL_PROBE_SITE(tkl_site_##number, name);  \
    TKL_PROBE_SCOPE(tkl_zone_##number, &tkl_site_##number)

#ifdef __cplusplus

#define TKL_PROBE_CAST(type, value) static_cast<type>(value)
// `constexpr` refuses a name made at run time, which the site would keep from its first use on.
#define TKL_PROBE_SITE(site, name)                   \
    static constexpr const char *site##name_ = name; \
    static tkl_probe_site site = {site##name_, __FILE__, __LINE__, 0}
#define TKL_PROBE_SCOPE(variable, site) const tkl_probe_scope variable(site)

struct tkl_probe_scope {
    explicit tkl_probe_scope(tkl_probe_site *site)
    {
        if (TKL_PROBE_IS_ON())
            tkl_probe_begin(site);
    }
    ~tkl_probe_scope()
    {
        TKL_END();
    }
    tkl_probe_scope(const tkl_probe_scope &) = delete;
    tkl_probe_scope &operator=(const tkl_probe_scope &) = delete;
};

#else

#define TKL_PROBE_CAST(type, value) ((type)(value))
#define TKL_PROBE_SITE(site, name) static struct tkl_probe_site site = {name, __FILE__, __LINE__, 0}

#ifdef __GNUC__
#define TKL_PROBE_SCOPE(variable, site)                                    \
    __attribute__((cleanup(tkl_probe_leave), unused)) const int variable = \
        (TKL_PROBE_IS_ON() ? tkl_probe_begin(site) : (void)0, 0)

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
