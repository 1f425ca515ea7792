#include "record/record.h"

#include "model/origin.h"
#include "os/clock.h"
#include "os/disk.h"
#include "record/dated_name.h"
#include "record/flight.h"
#include "record/probes.h"
#include "record/ticket.h"
#include "record/watch.h"

#define CHECKPOINT_NS 500000000
#define GRACE_NS 1000000000
#define OUTLINE_NS 2000000

static const struct tkl_stat cut_off = {"processes_cut_off", TKL_DATA_LOSS,
                                        "processes still running when the recording was stopped"};
static const struct tkl_stat disk_full = {
    "stopped_for_disk", TKL_DATA_LOSS,
    "the recording was stopped early, as the disk was nearly full"};

struct session {
    const struct tkl_record_options *options;
    struct tkl_watch watch;
    struct tkl_file file;
    struct tkl_builder *builder;
    struct tkl_probes *probes;
    struct tkl_sources sources;
    struct tkl_flight flight; // with `last_ns`; `file` then only holds the name of its first save
    int64_t read_at_ns, checkpoint_at_ns;
    enum tkl_ending ending;
};

// Takes the name at once, so that recordings begun in the same second each get their own.
static bool create_dated(struct tkl_file *file, struct tkl_error *err)
{
    for (;;) {
        struct tkl_dated_name name = tkl_dated_name_unused(".tkl");
        if (tkl_file_create(file, name.text, false, err))
            return true;
        if (!tkl_file_exists(name.text))
            return false;
    }
}

static bool create_output(const struct tkl_record_options *options, struct tkl_file *file,
                          struct tkl_error *err)
{
    if (!options->path && options->last_ns)
        return tkl_file_create_unpublished(file, tkl_dated_name_unused(".tkl").text, false, err);
    if (!options->path)
        return create_dated(file, err);
    if (!options->command || !tkl_file_same(options->path, options->command[0]))
        return tkl_file_create_unpublished(file, options->path, options->replace, err);
    tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                  "is the program to record, and is not replaced");
    tkl_error_name_file(err, options->path);
    return false;
}

static bool open_sources(struct session *session, struct tkl_error *err)
{
    const struct tkl_record_options *options = session->options;
    // Many busy threads then write shorter blocks, rather than making the recorder grow.
    struct tkl_builder_options settings = {.memory_bytes = (size_t)16 << 20,
                                           .output = options->last_ns ? NULL : &session->file,
                                           .live = true,
                                           .forgets = options->last_ns > 0};
    if (!(session->builder = tkl_builder_create(&settings, err)))
        return false;
    tkl_builder_set_metadata(session->builder, "format", TKL_STR("tickline"));
    tkl_origin_set_here(session->builder);
    if (!(session->probes = tkl_probes_create(session->builder, &session->sources, err)))
        return false;
    // A source may take seconds to open, for which no program should have to wait.
    tkl_sources_open(&session->sources, options, session->builder);
    if (!options->command && !tkl_probes_invite(session->probes, options->pid, err))
        return false;
    session->checkpoint_at_ns = tkl_monotonic_ns() + CHECKPOINT_NS;
    return tkl_builder_checkpoint(session->builder, err);
}

// So that the file is found even if this process is killed.
static bool note_path(struct session *session, struct tkl_error *err)
{
    if (!session->options->ticket)
        return true;
    char *path = tkl_path_absolute(session->file.path, err);
    bool noted = path && tkl_ticket_put(session->options->ticket, "path", path, err);
    free(path);
    return noted;
}

static bool start_flight(struct session *session, struct tkl_error *err)
{
    if (!tkl_flight_init(&session->flight, &session->watch, session->builder, session->file.path,
                         err))
        return false;
    tkl_flight_announce(&session->flight);
    return true;
}

static bool publish(struct session *session, struct tkl_error *err)
{
    return (!session->options->path || tkl_file_publish(&session->file, err)) &&
           note_path(session, err);
}

static bool start(struct session *session, struct tkl_error *err)
{
    const struct tkl_record_options *options = session->options;
    struct tkl_watch *watch = &session->watch;
    struct tkl_file *file = &session->file;
    if (!create_output(options, file, err))
        return false;
    if (!open_sources(session, err) || (options->last_ns && !start_flight(session, err)) ||
        (options->command && !tkl_watch_begin(watch, file->path, err))) {
        if (!options->path && !options->last_ns)
            tkl_file_remove(file->path);
        return false;
    }
    if (options->command || options->pid)
        tkl_sources_follow(&session->sources, options->command ? watch->program.pid : options->pid);
    return (options->last_ns || publish(session, err)) &&
           (options->command || tkl_watch_begin(watch, file->path, err));
}

// The rings are read after the ending is seen, so nothing from before it is missed.
static bool step(struct session *session, struct tkl_error *err)
{
    while (tkl_probes_spare_ns(session->probes) > OUTLINE_NS &&
           tkl_builder_outline(session->builder))
        ;
    tkl_probes_wait(session->probes, session->watch.program.descriptor);
    session->ending = tkl_watch_poll(&session->watch, err);
    int64_t now_ns = tkl_monotonic_ns();
    tkl_probes_read(session->probes);
    tkl_sources_read(&session->sources, now_ns);
    session->read_at_ns = now_ns;
    if (session->options->last_ns &&
        !tkl_flight_step(&session->flight, now_ns, tkl_probes_died(session->probes), err))
        session->ending = TKL_MEMORY_FULL;
    if (session->options->last_ns || now_ns < session->checkpoint_at_ns)
        return tkl_builder_check(session->builder, err);
    session->checkpoint_at_ns = now_ns + CHECKPOINT_NS;
    return tkl_builder_checkpoint(session->builder, err);
}

// A launcher may leave the real program running. Descendants with a probe are followed to their
// end, unless we have been asked to stop; the others get a moment in which to show one.
static bool follow_descendants(struct session *session, struct tkl_error *err)
{
    const struct tkl_program *program = &session->watch.program;
    unsigned interruptions = program->interruptions;
    bool told = false;
    int64_t deadline_ns = tkl_monotonic_ns() + GRACE_NS, tell_ns = deadline_ns;
    while (program->has_descendants && program->interruptions == interruptions &&
           tkl_monotonic_ns() < deadline_ns) {
        if (!step(session, err))
            return false;
        if (session->ending != TKL_PROGRAM_ENDED)
            return true;
        if (interruptions || !tkl_probes_running(session->probes))
            continue;
        deadline_ns = tkl_monotonic_ns() + GRACE_NS;
        if (!told && (told = tkl_monotonic_ns() >= tell_ns))
            session->options->notify("the program has ended; recording what it left running "
                                     "(Ctrl-C stops)");
    }
    tkl_probes_read(session->probes);
    if (program->has_descendants && tkl_probes_running(session->probes))
        tkl_builder_count(session->builder, &cut_off, (int64_t)tkl_probes_running(session->probes));
    return true;
}

static bool follow(struct session *session, struct tkl_error *err)
{
    if (session->options->began)
        session->options->began(session->file.path);
    while (session->ending == TKL_GOES_ON)
        if (!step(session, err))
            return false;
    if (session->options->command && session->ending == TKL_PROGRAM_ENDED &&
        !follow_descendants(session, err))
        return false;
    if (session->ending == TKL_DISK_FULL)
        tkl_builder_count(session->builder, &disk_full, 1);
    return true;
}

// A script that cleans up may have removed the file, or its folder, while we wrote.
static bool announce_file(const struct session *session, struct tkl_error *err)
{
    const char *path = session->file.path;
    struct tkl_dated_name spare = tkl_dated_name_unused(".tkl");
    if (!tkl_file_exists(path)) {
        tkl_record_notify(session->options, "warning: %s was moved or removed meanwhile", path);
        if (!tkl_file_copy(&session->file, path, false, &(struct tkl_error){0})) {
            path = spare.text;
            if (!tkl_file_copy(&session->file, path, false, err))
                return false;
        }
    }
    session->options->saved(path);
    return true;
}

bool tkl_record(const struct tkl_record_options *options, struct tkl_recording *recording,
                struct tkl_error *err)
{
    *recording = (struct tkl_recording){0};
    struct session session = {options};
    if (!tkl_watch_check_process(options, err) || !tkl_watch_init(&session.watch, options, err))
        return false;
    bool done = start(&session, err) && follow(&session, err);
    recording->lacks_probe = done && !tkl_probes_found(session.probes);
    tkl_probes_destroy(session.probes);
    tkl_sources_finish(&session.sources);
    done = done && tkl_builder_finish(session.builder, err);
    if (done && options->last_ns)
        done = tkl_flight_finish(&session.flight, session.read_at_ns, err);
    tkl_flight_deinit(&session.flight);
    tkl_builder_destroy(session.builder);
    if (done && !options->last_ns)
        done = announce_file(&session, err);
    done = done && session.ending != TKL_DISK_FULL && session.ending != TKL_MEMORY_FULL;
    if (!done && session.watch.program.running) {
        char message[sizeof *err];
        tkl_error_format(err, message, sizeof message);
        options->notify(message);
    }
    tkl_file_close(&session.file);
    recording->status = tkl_watch_deinit(&session.watch);
    recording->was_interrupted = session.watch.program.interruptions > 0;
    return done;
}
