#include "symbol/debuginfod.h"

#include "base/clock.h"
#include "base/scan.h"
#include "symbol/build_id.h"
#include "symbol/store.h"
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define LIBRARY "libdebuginfod.so.1"
/* The library's own limit is 90 seconds, three times over, and does not cover connecting. */
#define SILENT_SECONDS 15

typedef struct debuginfod_client debuginfod_client;

struct debuginfod {
	/* As <elfutils/debuginfod.h> declares them, which building then does not need. */
	debuginfod_client *(*begin)(void);
	void (*end)(debuginfod_client *);
	void (*set_progressfn)(debuginfod_client *, int (*)(debuginfod_client *, long, long));
	void (*set_user_data)(debuginfod_client *, void *);
	const char *(*get_url)(debuginfod_client *);
	int (*find_executable)(debuginfod_client *, const uint8_t *, int, char **);
	int (*find_debuginfo)(debuginfod_client *, const uint8_t *, int, char **);
	int (*find_source)(debuginfod_client *, const uint8_t *, int, const char *, char **);

	debuginfod_client *client; /* NULL once it has failed. */
	uint64_t silence_limit;    /* 0 for none. */

	const struct symbol_options *options;
	struct download download;
	uint64_t last_heard;
	bool has_timed_out;
};

void debuginfod_free(struct debuginfod *debuginfod)
{
	if (debuginfod && debuginfod->client)
		debuginfod->end(TAKE(debuginfod->client));
}

/* The library is never unloaded, as its TLS libraries leave handlers for the exit. */
static void *find_function(const char *name)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY);

	return library ? dlsym(library, name) : NULL;
}

#define LOAD(name) (debuginfod->name = find_function("debuginfod_" #name))

static bool load_library(struct debuginfod *debuginfod)
{
	return LOAD(begin) && LOAD(end) && LOAD(set_progressfn) && LOAD(set_user_data) &&
	       LOAD(get_url) && LOAD(find_executable) && LOAD(find_debuginfo) && LOAD(find_source);
}

static void report_progress(const struct debuginfod *debuginfod)
{
	const struct symbol_options *options = debuginfod->options;

	if (options->watch_download)
		options->watch_download(options->download_context, &debuginfod->download);
}

/* It is called at least once a second. Until a server answers, `received` only counts the calls. */
static int see_progress(debuginfod_client *client, long received, long size)
{
	void *(*get_user_data)(debuginfod_client *) = find_function("debuginfod_get_user_data");
	struct debuginfod *debuginfod = get_user_data(client);
	struct download *download = &debuginfod->download;
	uint64_t now = monotonic_time();

	download->url = debuginfod->get_url(client);
	if (download->url && (uint64_t)received != download->received) {
		download->received = received;
		download->size = MAX(size, 0);
		debuginfod->last_heard = now;
	}
	report_progress(debuginfod);
	debuginfod->has_timed_out = debuginfod->silence_limit &&
	                            now - debuginfod->last_heard > debuginfod->silence_limit;
	return debuginfod->has_timed_out;
}

static struct pmukit_error *start(struct symbol_store *store)
{
	struct debuginfod *debuginfod = store->debuginfod =
		ARENA_NEW(&store->arena, struct debuginfod, 1);
	int seconds;

	TRY_ALLOC(debuginfod);
	if (!load_library(debuginfod))
		return notices_add(&store->notices, NOTICE_MISSING_NAMES, "install libdebuginfod1",
		                   "DEBUGINFOD_URLS is set, but " LIBRARY " cannot be loaded");
	TRY_ALLOC(debuginfod->client = debuginfod->begin());
	if (!parse_int(getenv("DEBUGINFOD_TIMEOUT") ?: "", &seconds))
		seconds = SILENT_SECONDS;
	debuginfod->silence_limit = MAX(seconds, 0) * SECOND;
	debuginfod->options = &store->options;
	debuginfod->set_user_data(debuginfod->client, debuginfod);
	debuginfod->set_progressfn(debuginfod->client, see_progress);
	return NULL;
}

/* A descriptor, or a negative errno. */
static int ask(struct debuginfod *debuginfod, struct fetch fetch, char **path)
{
	const struct build_id *id = fetch.build_id;

	if (fetch.part == FETCH_SOURCE)
		return debuginfod->find_source(debuginfod->client, id->bytes, id->size, fetch.name,
		                               path);
	if (fetch.part == FETCH_BINARY)
		return debuginfod->find_executable(debuginfod->client, id->bytes, id->size, path);
	return debuginfod->find_debuginfo(debuginfod->client, id->bytes, id->size, path);
}

/*
 * The library takes a request that was cut off for one that was refused, and leaves an empty file
 * which keeps every tool from asking again for ten minutes.
 */
static void forget_refusal(struct arena *arena, struct fetch fetch)
{
	static const char *const caches[][2] = { { "DEBUGINFOD_CACHE_PATH", "" },
		                                 { "HOME", "/.debuginfod_client_cache" },
		                                 { "XDG_CACHE_HOME", "/debuginfod_client" },
		                                 { "HOME", "/.cache/debuginfod_client" } };
	char id[BUILD_ID_TEXT_SIZE];
	struct stat status;

	array_for_each(cache, caches) {
		const char *parent = getenv((*cache)[0]);
		const char *path = parent ? arena_printf(arena, "%s%s/%s/%s", parent, (*cache)[1],
		                                         build_id_format(fetch.build_id, id),
		                                         fetch.part == FETCH_BINARY ? "executable"
		                                                                    : "debuginfo")
		                          : NULL;

		if (path && lstat(path, &status) == 0 && !status.st_size)
			unlink(path);
	}
}

static struct pmukit_error *give_up(struct symbol_store *store, int number)
{
	bool has_timed_out = store->debuginfod->has_timed_out || number == ETIME;

	debuginfod_free(store->debuginfod);
	return notices_add(&store->notices, NOTICE_MISSING_NAMES,
	                   has_timed_out ? "raise DEBUGINFOD_TIMEOUT, or unset DEBUGINFOD_URLS"
	                                 : "check DEBUGINFOD_URLS, or unset it",
	                   "nothing more is fetched from debuginfod: %s",
	                   has_timed_out ? "it did not answer in time" : strerror(number));
}

struct pmukit_error *debuginfod_fetch(struct symbol_store *store, struct fetch fetch,
                                      const char **path)
{
	static const char *const parts[] = { "binary", "debug file", "source file" };
	const char *urls = secure_getenv("DEBUGINFOD_URLS") ?: "";
	AUTO_FREE char *cached = NULL;

	*path = NULL;
	if (!urls[strspn(urls, " ")] || !fetch.build_id->size)
		return NULL;
	if (!store->debuginfod)
		TRY(start(store));

	struct debuginfod *debuginfod = store->debuginfod;

	if (!debuginfod->client)
		return NULL;
	debuginfod->last_heard = monotonic_time();
	debuginfod->download = (struct download){ .part = parts[fetch.part], .name = fetch.name };

	AUTO_CLOSE int result = ask(debuginfod, fetch, &cached);

	debuginfod->download.is_over = true;
	debuginfod->download.url = NULL;
	report_progress(debuginfod);
	if (debuginfod->has_timed_out && fetch.part != FETCH_SOURCE)
		forget_refusal(&store->arena, fetch);
	if (result >= 0)
		TRY_ALLOC(*path = arena_string(&store->arena, cached));
	/* The library also refuses a source whose path is not whole. */
	else if (debuginfod->has_timed_out || (result != -ENOENT && fetch.part != FETCH_SOURCE))
		return give_up(store, -result);
	return NULL;
}
