/*
 * Fetches files by build id from the servers that DEBUGINFOD_URLS lists, into libdebuginfod's
 * cache. The library is loaded on first use, since it and its TLS take longer to load than many a
 * report.
 */
#pragma once

#include "symbol/symbols.h"

enum fetched_part {
	FETCH_BINARY,
	FETCH_DEBUG_FILE,
	FETCH_SOURCE
};

struct fetch {
	enum fetched_part part;
	const struct build_id *build_id;
	const char *name; /* The binary's, for the user. For a source, its whole path. */
};

struct debuginfod;

void debuginfod_free(struct debuginfod *debuginfod);
/*
 * `*path` is NULL if there is no server, or none has it. A server that fails gets a notice and is
 * not asked again. Servers are not trusted: check the file's build id.
 */
MUST_CHECK struct pmukit_error *debuginfod_fetch(struct symbol_store *store, struct fetch fetch,
                                                 const char **path);
