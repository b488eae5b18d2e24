#include "export/server.h"

#include "base/clock.h"
#include "base/scan.h"
#include <arpa/inet.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/http_struct.h>
#include <event2/listener.h>
#include <signal.h>
#include <sys/signalfd.h>

#define LOOPBACK "127.0.0.1"
#define IDLE_SECONDS 5
#define MAX_REQUEST_BYTES 16384

/* A bare port is on loopback. */
struct pmukit_error *server_set_address(struct scrape_server *server, const char *address)
{
	const char *colon = strrchr(address, ':');
	struct sockaddr_in6 *v6 = (struct sockaddr_in6 *)&server->address;
	struct sockaddr_in *v4 = (struct sockaddr_in *)&server->address;

	if (!colon || skip_prefix(address, "localhost") == colon)
		text_add(&server->host, LOOPBACK);
	else
		text_add_bytes(&server->host, address, (size_t)(colon - address));
	TRY(text_check(&server->host));

	const char *host = text_string(&server->host);
	bool is_ipv6 = *host == '[' && has_suffix(host, "]");
	AUTO_FREE char *bare = strndup(host + is_ipv6, server->host.length - (is_ipv6 ? 2 : 0));

	TRY_ALLOC(bare);
	server->address.ss_family = is_ipv6 ? AF_INET6 : AF_INET;
	if (inet_pton(server->address.ss_family, bare,
	              is_ipv6 ? (void *)&v6->sin6_addr : &v4->sin_addr) != 1 ||
	    !parse_int(colon ? colon + 1 : address, &server->port) || server->port < 0 ||
	    server->port > UINT16_MAX)
		return error_new(PMUKIT_INVALID,
		                 "--listen takes a port, or a numeric address and a port such as "
		                 "0.0.0.0:9747, not '%s'",
		                 address);
	/* Both families have it in the same place. */
	v4->sin_port = htons((uint16_t)server->port);
	return NULL;
}

static void respond(struct evhttp_request *request, int status, const char *type,
                    const char *message)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	/* Also to a client of HTTP/1.0, which then gets a length too. */
	request->major = request->minor = 1;
	evhttp_add_header(headers, "Content-Type", type);
	evhttp_add_header(headers, "Allow", "GET, HEAD");
	evhttp_add_header(headers, "Vary", "Accept");
	evhttp_add_header(headers, "Connection", "close");
	if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD && message)
		evbuffer_add(evhttp_request_get_output_buffer(request), message, strlen(message));
	evhttp_send_reply(request, status, NULL, NULL);
}

/* Rendered once, and shared by the clients that are still reading it. NULL with no memory. */
static struct evbuffer *body_in(struct scrape_server *server, enum exposition_format format)
{
	struct evbuffer **body = &server->bodies[format];
	AUTO_TEXT struct text text = { 0 };

	if (*body)
		return *body;
	scrape_render(&server->scrape, format, &text);
	*body = text.failed ? NULL : evbuffer_new();
	if (*body && evbuffer_add(*body, text_string(&text), text.length) < 0)
		evbuffer_free(TAKE(*body));
	return *body;
}

static void answer(struct evhttp_request *request, void *server)
{
	enum exposition_format format = openmetrics_negotiate(
		evhttp_find_header(evhttp_request_get_input_headers(request), "Accept"));
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
	enum evhttp_cmd_type method = evhttp_request_get_command(request);
	struct evbuffer *body;

	if (!path || strcmp(path, "/metrics") != 0)
		respond(request, HTTP_NOTFOUND, "text/plain", "The counts are at /metrics.\n");
	else if (method != EVHTTP_REQ_GET && method != EVHTTP_REQ_HEAD)
		respond(request, HTTP_BADMETHOD, "text/plain", "Use GET.\n");
	else if (method == EVHTTP_REQ_GET &&
	         (!(body = body_in(server, format)) ||
	          evbuffer_add_buffer_reference(evhttp_request_get_output_buffer(request), body) <
	                  0))
		respond(request, HTTP_INTERNAL, "text/plain", "Out of memory.\n");
	else
		respond(request, HTTP_OK, openmetrics_content_type(format), NULL);
}

/* libevent takes a connection's callbacks away when it is done with it. */
static void forget_finished_clients(struct scrape_server *server)
{
	size_t kept = 0;

	vector_for_each(client, &server->clients) {
		bufferevent_event_cb on_event;

		bufferevent_getcb(*client, NULL, NULL, &on_event, NULL);
		if (on_event)
			server->clients.items[kept++] = *client;
		else
			bufferevent_decref(*client);
	}
	server->clients.count = kept;
}

/* Otherwise idle clients could take the descriptors that counting and a scrape need. */
static struct bufferevent *admit(struct event_base *loop, void *context)
{
	struct scrape_server *server = context;
	struct bufferevent *client = bufferevent_socket_new(loop, -1, 0);

	forget_finished_clients(server);
	if (server->clients.count == server->client_limit) {
		bufferevent_trigger_event(server->clients.items[0],
		                          BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
		forget_finished_clients(server);
	}
	if (client && server->clients.count < server->client_limit) {
		bufferevent_incref(client);
		server->clients.items[server->clients.count++] = client;
	}
	return client;
}

static void stop(int fd, short what, void *context)
{
	struct scrape_server *server = context;

	(void)fd;
	(void)what;
	server->is_stopped = true;
	event_base_loopbreak(server->loop);
}

static struct pmukit_error *watch_signals(struct scrape_server *server)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	/* A blocked signal is queued even if it is ignored, which would undo nohup. */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	server->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (server->signal_fd < 0)
		return error_system(errno, "cannot watch for signals");
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return event_base_once(server->loop, server->signal_fd, EV_READ, stop, server, NULL)
	               ? error_no_memory()
	               : NULL;
}

struct pmukit_error *server_start(struct scrape_server *server, size_t client_limit)
{
	struct sockaddr *address = (struct sockaddr *)&server->address;
	socklen_t size = sizeof(server->address);

	server->client_limit = client_limit;
	TRY(vector_reserve(&server->clients, client_limit));
	TRY_ALLOC(server->loop = event_base_new());
	TRY_ALLOC(server->http = evhttp_new(server->loop));
	TRY(watch_signals(server));
	evhttp_set_timeout(server->http, IDLE_SECONDS);
	evhttp_set_max_headers_size(server->http, MAX_REQUEST_BYTES);
	evhttp_set_max_body_size(server->http, MAX_REQUEST_BYTES);
	/* libevent would itself answer some with 501 and a page. */
	evhttp_set_allowed_methods(server->http, UINT16_MAX);
	evhttp_set_bevcb(server->http, admit, server);
	evhttp_set_gencb(server->http, answer, server);

	struct evconnlistener *listener = evconnlistener_new_bind(
		server->loop, NULL, NULL,
		LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_CLOSE_ON_FREE, SOMAXCONN,
		address, (int)size);

	if (!listener)
		return error_new(PMUKIT_INVALID,
		                 "cannot serve on %s:%d: %s; choose another address with --listen",
		                 server->host.data, server->port, strerror(errno));
	if (!evhttp_bind_listener(server->http, listener)) {
		evconnlistener_free(listener);
		return error_no_memory();
	}
	if (getsockname(evconnlistener_get_fd(listener), address, &size) < 0)
		return error_system(errno, "cannot tell which port is served");
	server->port = ntohs(((struct sockaddr_in *)address)->sin_port);
	return NULL;
}

struct pmukit_error *server_run(struct scrape_server *server, uint64_t deadline)
{
	/* libevent's clock is coarser than ours. */
	for (uint64_t now; !server->is_stopped && (now = monotonic_time()) < deadline;) {
		uint64_t microseconds = (deadline - now) / 1000 + 1;
		struct timeval left = { (time_t)(microseconds / 1000000),
			                (suseconds_t)(microseconds % 1000000) };

		if (event_base_loopexit(server->loop, &left) ||
		    event_base_dispatch(server->loop) < 0)
			return error_system(errno, "cannot wait for clients");
	}
	forget_finished_clients(server);
	return NULL;
}

void server_publish(struct scrape_server *server, struct scrape *scrape)
{
	array_for_each(body, server->bodies)
		if (*body)
			evbuffer_free(TAKE(*body));
	scrape_free(&server->scrape);
	server->scrape = *scrape;
	*scrape = (struct scrape){ 0 };
}

void server_free(struct scrape_server *server)
{
	if (server->http)
		evhttp_free(server->http);
	forget_finished_clients(server);
	server_publish(server, &(struct scrape){ 0 });
	if (server->loop)
		event_base_free(server->loop);
	close_at(&server->signal_fd);
	vector_free(&server->clients);
	text_free(&server->host);
}
