#include "record/record.h"

#include <stdio.h>
#include <time.h>

#include "os/clock.h"
#include "os/program.h"
#include "record/probes.h"

#define CHECKPOINT_NS 500000000
#define GRACE_NS 1000000000

static const struct tkl_stat cut_off = {"processes_cut_off", TKL_DATA_LOSS,
                                        "processes still running when the recording was stopped"};

struct session {
    const struct tkl_record_options *options;
    struct tkl_program program;
    struct tkl_builder *builder;
    struct tkl_probes *probes;
    int64_t checkpoint_at_ns;
};

// Takes the name at once, so that recordings begun in the same second each get their own.
static bool create_dated(struct tkl_file *file, struct tkl_error *err)
{
    char date[32], path[64];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%Y-%m-%dT%H-%M-%S", localtime(&now));
    snprintf(path, sizeof path, "tickline-%s.tkl", date);
    for (int number = 2; !tkl_file_create(file, path, false, err); number++) {
        if (!tkl_file_same(path, path))
            return false;
        snprintf(path, sizeof path, "tickline-%s-%d.tkl", date, number);
    }
    return true;
}

static bool create_output(const struct tkl_record_options *options, struct tkl_file *file,
                          struct tkl_error *err)
{
    if (!options->path)
        return create_dated(file, err);
    if (!tkl_file_same(options->path, options->command[0]))
        return tkl_file_create_unpublished(file, options->path, options->replace, err);
    tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                  "is the program to record, and is not replaced");
    tkl_error_name_file(err, options->path);
    return false;
}

static bool start(struct session *session, struct tkl_file *file, struct tkl_error *err)
{
    if (!create_output(session->options, file, err))
        return false;
    // Many busy threads then write shorter blocks, rather than making the recorder grow.
    struct tkl_builder_options settings = {.memory_bytes = (size_t)16 << 20, .output = file};
    session->builder = tkl_builder_create(&settings, err);
    if (session->builder) {
        tkl_builder_set_metadata(session->builder, "format", TKL_STR("tickline"));
        session->probes = tkl_probes_create(session->builder, err);
    }
    session->checkpoint_at_ns = tkl_monotonic_ns() + CHECKPOINT_NS;
    if (session->probes && tkl_builder_checkpoint(session->builder, err) &&
        tkl_program_start(&session->program, session->options->command, err))
        return !session->options->path || tkl_file_publish(file, err);
    if (!session->options->path)
        tkl_file_remove(file->path);
    return false;
}

static bool step(struct session *session, struct tkl_error *err)
{
    tkl_probes_wait(session->probes, session->program.descriptor);
    tkl_program_update(&session->program);
    tkl_probes_read(session->probes);
    int64_t now_ns = tkl_monotonic_ns();
    if (now_ns < session->checkpoint_at_ns)
        return tkl_builder_check(session->builder, err);
    session->checkpoint_at_ns = now_ns + CHECKPOINT_NS;
    return tkl_builder_checkpoint(session->builder, err);
}

// A launcher may leave the real program running. Descendants with a probe are followed to their
// end, unless we have been asked to stop; the others get a moment in which to show one.
static bool follow_descendants(struct session *session, struct tkl_error *err)
{
    const struct tkl_program *program = &session->program;
    unsigned interruptions = program->interruptions;
    bool told = false;
    int64_t deadline_ns = tkl_monotonic_ns() + GRACE_NS, tell_ns = deadline_ns;
    while (program->has_descendants && program->interruptions == interruptions &&
           tkl_monotonic_ns() < deadline_ns) {
        if (!step(session, err))
            return false;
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
    while (session->program.running)
        if (!step(session, err))
            return false;
    return follow_descendants(session, err);
}

bool tkl_record(const struct tkl_record_options *options, struct tkl_recording *recording,
                struct tkl_error *err)
{
    *recording = (struct tkl_recording){0};
    struct session session = {options};
    if (!tkl_program_init(&session.program, err))
        return false;
    bool done = start(&session, &recording->file, err) && follow(&session, err);
    recording->found_probe = done && tkl_probes_found(session.probes);
    tkl_probes_destroy(session.probes);
    done = done && tkl_builder_finish(session.builder, err);
    if (done)
        recording->trace = tkl_builder_take(session.builder);
    tkl_builder_destroy(session.builder);
    if (session.program.running) {
        char message[sizeof *err + 64];
        tkl_error_format(err, message, sizeof *err);
        options->notify(strcat(message, "; the program runs on, unrecorded"));
        tkl_program_wait(&session.program);
    }
    recording->status = session.program.status;
    tkl_program_deinit(&session.program);
    return done;
}

void tkl_recording_deinit(struct tkl_recording *recording)
{
    tkl_trace_destroy(recording->trace);
    tkl_file_close(&recording->file);
}
