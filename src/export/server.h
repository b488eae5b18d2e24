/* Answers scrapes, on threads of its own, with the scrape that was published last. */
#pragma once

#include "export/scrape.h"
#include <pthread.h>

struct server {
	struct mg_context *context;
	struct text host; /* As a URL has it. */
	int port;
	pthread_mutex_t lock; /* For what follows. It is never held across a read or a write. */
	struct scrape scrape;
	char first_complaint[256];
};

#define SERVER_INIT \
	{ \
		.lock = PTHREAD_MUTEX_INITIALIZER \
	}

/* Takes PORT, IPV4:PORT, [IPV6]:PORT or localhost:PORT. */
MUST_CHECK struct pmukit_error *server_set_address(struct server *server, const char *address);
/* A port of 0 becomes the one that the kernel picked. */
MUST_CHECK struct pmukit_error *server_start(struct server *server);
/* Leaves the scrape that was replaced in `page`. */
void server_publish(struct server *server, struct scrape *scrape);
void server_free(struct server *server);
