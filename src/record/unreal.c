#include "record/unreal.h"

#include <stdlib.h>

#include "os/clock.h"
#include "os/program.h"
#include "record/unreal_frames.h"
#include "record/unreal_saver.h"

#define TURN_MS 20
#define PROGRESS_PERIOD_NS 100000000
#define LAST_COUNT_NS 2000000000 // how long counting may go on once we are asked to stop
#define FREE_PORT_TRIES 8

struct game {
    struct game *next;
    struct tkl_unreal_saver saver;
    struct tkl_unreal_frames frames;
    bool announced, uncountable;
};

struct session {
    const struct tkl_unreal_options *options;
    struct tkl_unreal_files files;
    struct tkl_socket listeners[TKL_MAX_WAITED_SOCKETS];
    size_t listener_count;
    struct game *games; // oldest first
    bool cannot_accept, file_failed;
    int64_t counting_ends_ns, next_progress_ns;
};

static void tell(const struct session *session, struct tkl_unreal_news news)
{
    session->options->tell(session->options->context, &news);
}

// Listening.

static bool add_listener(struct session *session, const char *host, uint16_t port,
                         struct tkl_error *err)
{
    bool ok = tkl_socket_listen(&session->listeners[session->listener_count], host, port, err);
    session->listener_count += ok;
    return ok;
}

static bool listen_on(struct session *session, uint16_t port, struct tkl_error *err)
{
    if (session->options->host)
        return add_listener(session, session->options->host, port, err);
    // A port that is free in IPv4 may be taken in IPv6, which a machine may also lack.
    for (int tries = port ? 1 : FREE_PORT_TRIES; tries > 0; tries--) {
        struct tkl_socket *first = &session->listeners[session->listener_count];
        if (!add_listener(session, "127.0.0.1", port, err))
            return false;
        if (add_listener(session, "::1", first->port, err) || err->kind == TKL_ERROR_UNSUPPORTED)
            return true;
        tkl_socket_close(&session->listeners[--session->listener_count]);
    }
    return false;
}

static bool start_listening(struct session *session, struct tkl_error *err)
{
    int port = session->options->port;
    if (!listen_on(session, port < 0 ? TKL_UNREAL_PORT : (uint16_t)port, err) ||
        (port < 0 && !listen_on(session, TKL_UNREAL_OLD_PORT, err)))
        return false;
    for (size_t i = 0; i < session->listener_count; i++)
        tell(session,
             (struct tkl_unreal_news){TKL_UNREAL_LISTENING, session->listeners[i].address});
    return true;
}

static void stop_listening(struct session *session)
{
    while (session->listener_count)
        tkl_socket_close(&session->listeners[--session->listener_count]);
}

// Takes over the socket.
static bool add_game(struct session *session, struct tkl_socket socket, struct tkl_error *err)
{
    struct game *game = calloc(1, sizeof *game), **last = &session->games;
    if (!game) {
        tkl_socket_close(&socket);
        return tkl_fail_memory(err);
    }
    game->saver.socket = socket;
    game->saver.files = &session->files;
    if (!tkl_unreal_saver_start(&game->saver, err)) {
        free(game);
        return false;
    }
    while (*last)
        last = &(*last)->next;
    *last = game;
    return true;
}

static void accept_games(struct session *session)
{
    struct tkl_error err;
    bool ok = true;
    for (size_t i = 0; i < session->listener_count; i++) {
        struct tkl_socket socket;
        for (bool accepted = true; ok && accepted;)
            ok = tkl_socket_accept(&session->listeners[i], &socket, &accepted, &err) &&
                 (!accepted || add_game(session, socket, &err));
    }
    if (!ok && !session->cannot_accept)
        tell(session, (struct tkl_unreal_news){TKL_UNREAL_WARNING, .error = &err});
    session->cannot_accept = !ok;
}

// Following the games.

// Counts a piece. True if there is more to count already.
static bool count_frames(const struct session *session, struct game *game)
{
    const struct tkl_unreal_saver *saver = &game->saver;
    int64_t saved_bytes = saver->saved_bytes;
    if (game->uncountable || game->frames.read_bytes == saved_bytes)
        return false;
    if (!game->announced)
        tell(session,
             (struct tkl_unreal_news){TKL_UNREAL_STARTED, saver->socket.address, saver->file.path});
    game->announced = true;
    struct tkl_error err;
    if (tkl_monotonic_ns() > session->counting_ends_ns) {
        game->uncountable = true;
    } else if (!tkl_unreal_frames_read(&game->frames, &saver->file, saved_bytes, &err)) {
        game->uncountable = true;
        tell(session, (struct tkl_unreal_news){TKL_UNREAL_WARNING, .error = &err});
    }
    return game->frames.read_bytes < saved_bytes;
}

static void end_game(struct session *session, struct game *game)
{
    struct tkl_unreal_saver *saver = &game->saver;
    tkl_unreal_frames_finish(&game->frames);
    struct tkl_unreal_news news = {
        .kind = saver->is_trace || saver->failed ? TKL_UNREAL_ENDED : TKL_UNREAL_WARNING,
        .address = saver->socket.address,
        .path = saver->file.path,
        .error = saver->is_trace && !saver->failed ? NULL : &saver->error,
        .size_bytes = saver->saved_bytes,
        .frames = game->uncountable ? -1 : game->frames.count,
    };
    tell(session, news);
    session->file_failed |= saver->failed;
    tkl_unreal_saver_deinit(saver);
    free(game);
}

static void tell_progress(struct session *session)
{
    int64_t now_ns = tkl_monotonic_ns();
    if (now_ns < session->next_progress_ns)
        return;
    session->next_progress_ns = now_ns + PROGRESS_PERIOD_NS;
    struct tkl_unreal_news news = {TKL_UNREAL_PROGRESS};
    for (const struct game *game = session->games; game; game = game->next) {
        news.games += game->announced;
        news.size_bytes += game->saver.saved_bytes;
        news.frames += game->frames.count;
    }
    tell(session, news);
}

// Gives each game a turn, and then waits for a new one unless counting is behind.
static void take_turn(struct session *session)
{
    bool behind = false;
    for (struct game **link = &session->games, *game; (game = *link);) {
        bool ended = game->saver.ended; // first, so that its size is final
        bool has_more = count_frames(session, game);
        behind |= has_more;
        if (ended && !has_more) {
            *link = game->next;
            end_game(session, game);
        } else {
            link = &game->next;
        }
    }
    tell_progress(session);
    tkl_socket_wait(session->listeners, session->cannot_accept ? 0 : session->listener_count,
                    behind ? 0 : TURN_MS);
    accept_games(session);
}

static bool has_trace(const struct session *session)
{
    const struct game *game = session->games;
    while (game && !game->saver.saved_bytes)
        game = game->next;
    return game != NULL;
}

static void run(struct session *session, struct tkl_program *signals)
{
    int64_t duration_ns = session->options->duration_ns;
    int64_t end_ns = duration_ns ? tkl_add_clamped(tkl_monotonic_ns(), duration_ns) : INT64_MAX;
    while (!signals->interruptions && tkl_monotonic_ns() < end_ns &&
           (!session->file_failed || has_trace(session))) {
        take_turn(session);
        tkl_program_update(signals);
    }
    accept_games(session); // one may have come and gone since the last turn
    stop_listening(session);
    for (struct game *game = session->games; game; game = game->next)
        game->saver.stopping = true;
    session->counting_ends_ns = tkl_monotonic_ns() + LAST_COUNT_NS;
    while (session->games)
        take_turn(session);
}

bool tkl_record_unreal(const struct tkl_unreal_options *options, struct tkl_error *err)
{
    struct tkl_program signals; // it runs no program, and only counts them
    if (!tkl_program_init(&signals, err))
        return false;
    struct session session = {options, .counting_ends_ns = INT64_MAX};
    bool ok = tkl_unreal_files_init(&session.files, options->path, options->replace, err) &&
              start_listening(&session, err);
    if (ok)
        run(&session, &signals);
    stop_listening(&session);
    tkl_unreal_files_deinit(&session.files);
    tkl_program_deinit(&signals);
    return ok;
}
