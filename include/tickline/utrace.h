// Reads Unreal Engine traces (.utrace) and hands their events to analyzers. See docs/utrace-api.md.
//
// A reader is fed bytes in pieces of any size, and what it delivers does not depend on the pieces.
// Callbacks run on the feeding thread. A stream declares its own event types, which differ between
// engine releases, so fields are found by name and converted from whatever type they have.
#ifndef TICKLINE_UTRACE_H
#define TICKLINE_UTRACE_H

#include <tickline/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tkl_utrace;

// Types. They stay valid for as long as the reader.

// The bits of a field's `format`.
enum {
    TKL_UTRACE_WIDTH = 0x03, // log2 of the bytes in one element
    TKL_UTRACE_STRING = 0x08,
    TKL_UTRACE_SIGNED = 0x10, // never set before UE 5.1
    TKL_UTRACE_FLOAT = 0x40,
    TKL_UTRACE_ARRAY = 0x80, // strings too

    TKL_UTRACE_ANSI_STRING = TKL_UTRACE_ARRAY | TKL_UTRACE_STRING,
    TKL_UTRACE_WIDE_STRING = TKL_UTRACE_ANSI_STRING | 1,
};

enum tkl_utrace_family {
    TKL_UTRACE_REGULAR,
    TKL_UTRACE_REFERENCE,     // holds the id of a definition
    TKL_UTRACE_DEFINITION_ID, // is named "DefinitionId"
};

struct tkl_utrace_field {
    const char *name;
    enum tkl_utrace_family family;
    uint16_t offset, size; // among the fixed fields, where arrays and strings take no room
    uint16_t refers_to;    // for a reference, the uid of the definition's type; else 0
    uint8_t index;
    uint8_t format;
};

// The bits of a type's `flags`.
enum {
    TKL_UTRACE_IMPORTANT = 1,
    TKL_UTRACE_HAS_AUX = 2,
    TKL_UTRACE_NO_SYNC = 4, // has no serial, so is in order only within its thread
    TKL_UTRACE_DEFINITION = 8,
};

struct tkl_utrace_type {
    const char *logger, *name;
    const struct tkl_utrace_field *fields;
    size_t field_count;
    size_t index; // among the reader's types; a uid that is declared anew gets a new one
    uint16_t uid;
    uint8_t flags;
    uint64_t count, size_bytes; // of its events so far, routed or not. A scope counts once
};

// In order of declaration. NULL past the last.
const struct tkl_utrace_type *tkl_utrace_type_at(const struct tkl_utrace *reader, size_t index);
// A handle for tkl_utrace_read on events of this type, or NULL.
const struct tkl_utrace_field *tkl_utrace_find_field(const struct tkl_utrace_type *type,
                                                     const char *name);

// Events. An event, and all that is read from it, is valid until the callback returns.

enum tkl_utrace_style {
    TKL_UTRACE_PLAIN,
    TKL_UTRACE_ENTER,
    TKL_UTRACE_LEAVE, // has the type of its enter, and no fields
};

struct tkl_utrace_event {
    struct tkl_utrace *reader;
    const struct tkl_utrace_type *type;
    const struct tkl_utrace_field *const *fields; // handles for the route's `fields`
    int route;                                    // the route's `id`
    enum tkl_utrace_style style;
    uint32_t thread;   // the trace's own id for it, not the system's
    uint64_t cycle;    // when a scope was entered or left; 0 if it has no stamp
    bool lacks_base;   // `cycle` is a sum of steps whose start was lost: only differences hold
    int64_t offset;    // in the input, of the packet in which the event starts
    size_t size_bytes; // before compression, with its scope's marker
};

// A field's bytes, little-endian and unaligned. A missing field has none, and a NULL `data`.
struct tkl_utrace_value {
    const uint8_t *data;
    uint32_t size_bytes;
    uint16_t refers_to;
    uint8_t format;
};

struct tkl_utrace_value tkl_utrace_get(const struct tkl_utrace_event *event, const char *name);
// The fast way. `field` may be NULL.
struct tkl_utrace_value tkl_utrace_read(const struct tkl_utrace_event *event,
                                        const struct tkl_utrace_field *field);
// The bytes that follow the fixed fields, in UE 4.
struct tkl_utrace_value tkl_utrace_attachment(const struct tkl_utrace_event *event);
// The event as Unreal encodes it in CBOR: a map whose keys are byte strings.
struct tkl_utrace_value tkl_utrace_cbor(const struct tkl_utrace_event *event);

// Each converts from any width of integer or float, and gives 0 for a missing value.
uint64_t tkl_utrace_uint(struct tkl_utrace_value value);
int64_t tkl_utrace_int(struct tkl_utrace_value value); // extends the sign, declared or not
double tkl_utrace_real(struct tkl_utrace_value value);

// The elements of an array, or the units of a string. One past the end is a missing value.
size_t tkl_utrace_count(struct tkl_utrace_value array);
struct tkl_utrace_value tkl_utrace_element(struct tkl_utrace_value array, size_t index);

// UTF-8, up to the first zero unit, from units of one byte or two. For a reference, the text of its
// definition if that has arrived. Never NULL.
const char *tkl_utrace_text(const struct tkl_utrace_event *event, struct tkl_utrace_value value);
// The first non-empty string of a definition, valid for as long as the reader; or NULL. Another
// thread's reference can arrive before the definition, so ask again at the end.
const char *tkl_utrace_definition(const struct tkl_utrace *reader, uint16_t uid, uint64_t id);

// What the reader knows so far.

struct tkl_utrace_info {
    uint8_t transport, protocol;
    uint16_t control_port;
    uint8_t session_guid[16], trace_guid[16];
    uint64_t start_cycle, cycle_frequency; // 0 until the stream gives them
    uint64_t events, packets, sync_packets;
    uint32_t first_serial, last_serial;
    uint64_t missing_serials; // between those two
};

struct tkl_utrace_info tkl_utrace_get_info(const struct tkl_utrace *reader);
// Nanoseconds since the start cycle, exact and rounded towards zero. A stream that gives no
// frequency is taken to count nanoseconds.
int64_t tkl_utrace_time_ns(const struct tkl_utrace *reader, uint64_t cycle);

// False for the ids under which UE 5 sends important and replayed events, which are no thread's.
bool tkl_utrace_is_thread(const struct tkl_utrace *reader, uint32_t thread);

struct tkl_utrace_thread {
    uint32_t id;
    bool has_system_id;
    uint32_t system_id;
    int32_t sort_hint;
    const char *name, *group; // empty when unknown; valid for as long as the reader
};

enum tkl_utrace_warning_kind {
    TKL_UTRACE_TRUNCATED,       // counts bytes of a packet or event that the input ends in
    TKL_UTRACE_CORRUPT_PACKET,  // counts bytes of input
    TKL_UTRACE_DAMAGED_THREAD,  // counts bytes. The thread resumes with its next packet
    TKL_UTRACE_UNDECLARED,      // counts important events whose type never came
    TKL_UTRACE_BAD_DECLARATION, // counts declarations
    TKL_UTRACE_LOST_TERMINATOR, // counts events delivered without knowing that they were whole
    TKL_UTRACE_SERIAL_HOLE,     // counts events that are no longer waited for
    TKL_UTRACE_LATE_EVENT,      // counts those that came after all, and are delivered out of order
};

#define TKL_UTRACE_NO_THREAD UINT32_MAX

struct tkl_utrace_warning {
    enum tkl_utrace_warning_kind kind;
    uint32_t thread; // whose stream has a gap here, or TKL_UTRACE_NO_THREAD
    int64_t offset;
    uint64_t count;
    const char *message;
};

// Analyzers.

// The bits of a route's `flags`.
enum {
    TKL_UTRACE_SCOPED = 1,     // takes enters and leaves, instead of plain events
    TKL_UTRACE_UNCLAIMED = 2,  // takes only the types that no more specific route does
    TKL_UTRACE_WITH_FIELD = 4, // takes only the types that have at least one of its `fields`
};

#define TKL_UTRACE_ROUTE_FIELDS 8

// An event goes to every route that matches, the most specific first.
struct tkl_utrace_route {
    const char *logger; // NULL for every event
    const char *name;   // NULL for the whole logger
    bool (*on_event)(void *context, const struct tkl_utrace_event *event);
    const char *fields[TKL_UTRACE_ROUTE_FIELDS]; // looked up once for each type
    int id;
    unsigned flags;
};

// Any callback may be NULL. One that returns false retires the analyzer. `on_end` is called once,
// whatever happens: on retiring, or else when the reader is finished or destroyed.
struct tkl_utrace_analyzer {
    const struct tkl_utrace_route *routes;
    size_t route_count;
    void (*on_begin)(void *context, struct tkl_utrace *reader);
    bool (*on_type)(void *context, const struct tkl_utrace_type *type); // for its plain routes
    void (*on_thread)(void *context, const struct tkl_utrace_thread *thread);
    void (*on_warning)(void *context, const struct tkl_utrace_warning *warning);
    void (*on_end)(void *context, struct tkl_utrace *reader);
};

// Reading. Damage past the header is a warning; only a bad header or a lack of memory fails.

// Zeroes are the defaults.
struct tkl_utrace_options {
    // How much more of the stream a thread waits through for a missing serial or declaration, which
    // bounds memory. The default is 64 MiB.
    size_t patience_bytes;
};

// `options` may be NULL.
struct tkl_utrace *tkl_utrace_create(const struct tkl_utrace_options *options,
                                     struct tkl_error *err);
void tkl_utrace_destroy(struct tkl_utrace *reader);

// Calls `on_begin`. Add analyzers before feeding; each must outlive the reader. One that has no
// routes is retired at once.
bool tkl_utrace_add(struct tkl_utrace *reader, const struct tkl_utrace_analyzer *analyzer,
                    void *context, struct tkl_error *err);
bool tkl_utrace_feed(struct tkl_utrace *reader, const void *data, size_t size,
                     struct tkl_error *err);
// False once every analyzer has retired: feeding then does nothing.
bool tkl_utrace_wants_more(const struct tkl_utrace *reader);
// Delivers what was still blocked, and ends the analyzers.
bool tkl_utrace_finish(struct tkl_utrace *reader, struct tkl_error *err);

// All of the above, for one analyzer and a file, or "-" for standard input. The file may be
// compressed; if that layer is damaged, this fails after delivering what came before.
bool tkl_utrace_analyze(const char *path, const struct tkl_utrace_analyzer *analyzer, void *context,
                        struct tkl_error *err);

#ifdef __cplusplus
}
#endif

#endif
