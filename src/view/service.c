#include "view/service.h"

#include "view/question.h"

static void answer(const struct tkl_service *service, struct tkl_str name,
                   struct tkl_http_exchange *exchange)
{
    struct tkl_error err;
    if (!tkl_password_is(&service->token, tkl_parameter(exchange->query, "token"))) {
        tkl_http_send_text(exchange, 403,
                           "This address lacks the token. Use the one that tickline printed.");
    } else if (tkl_viewer_answer(service->viewer, name, exchange->query, exchange->body,
                                 &exchange->reply, &err)) {
        exchange->status = 200;
        exchange->type = "application/octet-stream";
    } else {
        tkl_http_send_text(exchange, 400, err.message);
    }
}

static void accept_invitation(struct tkl_service *service, struct tkl_http_exchange *exchange)
{
    if (!tkl_password_is(&service->once, tkl_parameter(exchange->query, "once")) ||
        atomic_exchange(&service->invited, true)) {
        tkl_http_send_text(exchange, 403,
                           "This address works only once. Use the one that tickline printed.");
        return;
    }
    tkl_http_send_text(exchange, 303, "");
    tkl_buffer_printf(&exchange->headers, "Location: /?token=%s\r\n", service->token.text);
}

static void serve(void *context, struct tkl_http_exchange *exchange)
{
    const struct tkl_str api = TKL_STR("/api/");
    if (!tkl_http_is_own(exchange))
        tkl_http_send_text(exchange, 403, "tickline answers only its own page.");
    else if (tkl_str_starts(exchange->path, api))
        answer(context, tkl_str_skip(exchange->path, api.size), exchange);
    else if (!tkl_str_is(exchange->path, "/"))
        tkl_http_send_asset(exchange, exchange->path);
    else if (tkl_parameter(exchange->query, "once").data)
        accept_invitation(context, exchange);
    else
        tkl_http_send_asset(exchange, TKL_STR("/index.html"));
}

bool tkl_service_start(struct tkl_service *service, int port, struct tkl_error *err)
{
    *service = (struct tkl_service){tkl_viewer_create(err), .server = {serve, service, port}};
    if (!service->viewer || !tkl_password_init(&service->token, err) ||
        !tkl_password_init(&service->once, err) || !tkl_http_start(&service->server, err))
        return false;
    snprintf(service->address, sizeof service->address, "http://127.0.0.1:%d/?token=%s",
             service->server.port, service->token.text);
    snprintf(service->invitation, sizeof service->invitation, "http://127.0.0.1:%d/?once=%s",
             service->server.port, service->once.text);
    return true;
}
