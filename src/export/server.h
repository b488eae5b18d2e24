/* Answers scrapes with what was published last. A client that waits costs only its descriptor. */
#pragma once

#include "base/vector.h"
#include "export/scrape.h"
#include <sys/socket.h>

struct scrape_server {
	struct text host; /* As a URL has it. */
	int port;
	struct sockaddr_storage address;
	bool is_stopped; /* By SIGTERM, SIGINT or SIGHUP. */

	struct event_base *loop;
	struct evhttp *http;
	int signal_fd;
	size_t client_limit;
	VECTOR(struct bufferevent *) clients; /* Oldest first. */
	struct scrape scrape;
	struct evbuffer *bodies[2]; /* By format, once a client has asked for it. */
};

#define SERVER_INIT \
	{ \
		.signal_fd = -1 \
	}

/* Takes PORT, IPV4:PORT, [IPV6]:PORT or localhost:PORT. */
MUST_CHECK struct pmukit_error *server_set_address(struct scrape_server *server,
                                                   const char *address);
/* A port of 0 becomes the one that the kernel picked. Past the limit, the oldest client goes. */
MUST_CHECK struct pmukit_error *server_start(struct scrape_server *server, size_t client_limit);
/* Until that time on the monotonic clock, or until it is stopped. */
MUST_CHECK struct pmukit_error *server_run(struct scrape_server *server, uint64_t deadline);
/* Takes the scrape, and leaves it empty. */
void server_publish(struct scrape_server *server, struct scrape *scrape);
void server_free(struct scrape_server *server);
