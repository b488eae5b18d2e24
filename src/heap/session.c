#include "heap/session.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/installed.h"
#include "heap/format.h"
#include "record/attrs.h"
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>

#define FEWEST_TELLING_SAMPLES 500
#define STEP_MS 20
#define REAP_INTERVAL (250 * MILLISECOND)

static struct pmukit_error *find_library(struct arena *arena, const char **path)
{
	AUTO_TEXT struct text found = { 0 };

	TRY(installed_path(PMUKIT_LIBEXEC_DIR, HEAP_LIBRARY_NAME, &found));
	*path = arena_string(arena, text_string(&found));
	TRY_ALLOC(*path);
	if (access(*path, R_OK) != 0)
		return error_system(errno,
		                    "--heap needs " HEAP_LIBRARY_NAME
		                    ", which belongs beside pmukit or in " PMUKIT_LIBEXEC_DIR);
	if (strpbrk(*path, " :"))
		return error_new(PMUKIT_INVALID,
		                 "cannot preload %s: LD_PRELOAD takes no space or colon in a path",
		                 *path);
	return NULL;
}

static struct pmukit_error *check_settings(const struct record_settings *settings)
{
	struct stat status;

	if (settings->has_clock && settings->clock != CLOCK_MONOTONIC)
		return error_new(PMUKIT_INVALID, "--heap works only with the monotonic clock");
	if (strcmp(settings->output, "-") == 0 ||
	    (stat(settings->output, &status) == 0 && !S_ISREG(status.st_mode)))
		return error_new(PMUKIT_INVALID,
		                 "--heap keeps its log beside the recording, so -o must name a "
		                 "regular file");
	return NULL;
}

/* Those of recorders that were killed while they wrote in the same folder. */
static struct pmukit_error *remove_abandoned_spools(struct arena *arena, const char *stem)
{
	const char *folder = arena_substring(arena, stem, strrchr(stem, '/') + 1 - stem);
	AUTO_VECTOR struct string_vector names = { 0 };

	TRY_ALLOC(folder);
	pmukit_error_free(folder_list(folder, arena, &names));
	vector_for_each(name, &names) {
		if (!strstr(*name, ".spool" HEAP_RUNNING_SUFFIX))
			continue;

		const char *path = arena_printf(arena, "%s%s", folder, *name);

		TRY_ALLOC(path);
		spool_remove_if_abandoned(path);
	}
	return NULL;
}

/*
 * Until the end its name is unique, so a process that outlives one recording cannot write to the
 * next one's log. It is absolute because the workload may change its directory.
 */
static struct pmukit_error *create_log(struct heap_session *session, uint64_t id)
{
	bool is_absolute = session->output[0] == '/';
	AUTO_FREE char *folder = is_absolute ? NULL : get_current_dir_name();

	if (!is_absolute && !folder)
		return error_system(errno, "cannot find the current directory");

	const char *stem = arena_printf(&session->arena, "%s%s%s", folder ?: "", folder ? "/" : "",
	                                session->output);

	TRY_ALLOC(stem);
	TRY(remove_abandoned_spools(&session->arena, stem));

	/* A report finds the id of an unfinished recording in the name of the mapped spool. */
	const char *path =
		arena_printf(&session->arena, "%s" HEAP_RUNNING_SUFFIX "%016" PRIx64, stem, id);
	const char *spool = arena_printf(&session->arena,
	                                 "%s.spool" HEAP_RUNNING_SUFFIX "%016" PRIx64, stem, id);
	struct heap_header header = { .magic = HEAP_MAGIC,
		                      .version = htole64(HEAP_VERSION),
		                      .id = htole64(id) };
	char unit[HEAP_UNIT] = { 0 };

	TRY_ALLOC(path && spool);
	session->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (session->fd < 0)
		return error_system(errno, "cannot create a heap log beside %s", session->output);
	session->running_path = path;
	memcpy(unit, &header, sizeof(header));
	TRY(file_write_all(session->fd, unit, sizeof(unit), path));
	TRY(spool_create(&session->spool, spool));
	TRY_ALLOC(session->announced_pids = ARENA_NEW(&session->arena, uint32_t,
	                                              session->spool.size / getpagesize()));
	return NULL;
}

static struct pmukit_error *add_word(struct string_vector *words, const char *word)
{
	TRY_ALLOC(word);
	return vector_push(words, word);
}

struct pmukit_error *heap_session_start(struct heap_session *session,
                                        struct record_settings *settings)
{
	struct arena *arena = &session->arena;
	const char *others = getenv("LD_PRELOAD") ?: "";
	const char *library;
	uint64_t id;

	TRY(check_settings(settings));
	TRY(find_library(arena, &library));
	if (getrandom(&id, sizeof(id), 0) < 0)
		return error_system(errno, "cannot make an id for the heap log");
	TRY_ALLOC(session->output = arena_string(arena, settings->output));
	TRY(create_log(session, id));
	/* Ours is first, so that it sees the calls to an allocator that the user preloads. */
	TRY(add_word(&session->environment, arena_printf(arena, "LD_PRELOAD=%s%s%s", library,
	                                                 *others ? ":" : "", others)));
	TRY(add_word(&session->environment,
	             arena_printf(arena, SPOOL_PATH_VARIABLE "=%s", session->spool.path)));
	session->follows_workload = record_follows_workload(settings);
	settings->has_clock = true;
	settings->clock = CLOCK_MONOTONIC;
	return add_word(&settings->command_line,
	                arena_printf(arena, HEAP_ID_WORD "%016" PRIx64, id));
}

static uint32_t *announced_pid(const struct heap_session *session, uint64_t page)
{
	return &session->announced_pids[page % (session->spool.size / getpagesize())];
}

struct pmukit_error *heap_session_observe(void *session, const char *records, size_t size)
{
	struct heap_session *self = session;

	for (size_t at = 0; self->spool.file && at < size;) {
		const struct perf_event_header *record = (const void *)(records + at);
		struct heap_sample sample;
		uint64_t offset;
		uint32_t pid;

		if (heap_sample_decode(self->events, record, &sample))
			TRY(vector_push(&self->samples, sample));
		else if (heap_announcement_decode(record, strrchr(self->spool.path, '.'), &pid,
		                                  &offset))
			*announced_pid(self, offset / getpagesize()) = pid;
		at += record->size;
	}
	return NULL;
}

static struct pmukit_error *apply_spool(struct heap_session *session, uint64_t time)
{
	struct spool_record record;
	uint64_t pid;

	while (spool_next(&session->spool, time, &record)) {
		if (record.kind == SPOOL_BEGIN && !record.values[0]) {
			pid = *announced_pid(session, record.process);
			*announced_pid(session, record.process) = 0;
			record.values = &pid;
		}
		TRY(heap_tracker_apply(&session->tracker, &record));
	}
	return NULL;
}

static struct pmukit_error *apply_until(struct heap_session *session, uint64_t time)
{
	for (uint64_t hit; (hit = heap_probes_next_time(&session->probes)) <= time;) {
		TRY(apply_spool(session, hit));
		TRY(heap_probes_apply_next(&session->probes, &session->tracker));
	}
	return apply_spool(session, time);
}

static int compare_samples(const void *left, const void *right)
{
	const struct heap_sample *a = left, *b = right;

	return COMPARE(a->time, b->time);
}

/* Frees are not known after `time`, so no block is. */
static void stop_early(struct heap_session *session, uint64_t time, int error_number)
{
	struct heap_stop stop = { htole64(time), 0, htole32(error_number) };
	off_t first = offsetof(struct heap_header, stops);

	session->stop_time = time;
	session->stop_error = error_number;
	if (pwrite(session->fd, &stop, sizeof(stop), first) < 0 ||
	    pwrite(session->fd, &stop, sizeof(stop),
	           first + (HEAP_MAX_STOPS - 1) * (off_t)sizeof(stop)) < 0)
		session->stop_error = errno;
	spool_close(&session->spool);
}

/* A full disk ends the log, but not the recording or the program. */
static struct pmukit_error *write_entries(struct heap_session *session, uint64_t written_until)
{
	struct text *entries = &session->tracker.entries;

	TRY(text_check(entries));

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error =
		file_write_all(session->fd, entries->data, entries->length, session->running_path);

	if (error)
		stop_early(session, MAX(written_until, 1), pmukit_error_errno(error));
	text_truncate(entries, 0);
	return NULL;
}

static struct pmukit_error *catch_up(struct heap_session *session)
{
	uint64_t written_until = session->tracker.time;
	size_t done = 0;

	TRY(spool_scan(&session->spool));
	TRY(heap_probes_drain(&session->probes, &session->tracker));
	vector_sort(&session->samples, compare_samples);
	vector_for_each(sample, &session->samples) {
		if (sample->time > session->spool.until.time)
			break;
		TRY(apply_until(session, sample->time));
		TRY(heap_tracker_touch(&session->tracker, sample->pid, sample->time,
		                       sample->pointers, sample->count));
		done++;
	}
	session->samples.count -= done;
	if (done)
		memmove(session->samples.items, session->samples.items + done,
		        session->samples.count * sizeof(*session->samples.items));
	TRY(apply_until(session, session->spool.until.time));

	uint64_t loss_time = session->probes.loss_time;
	uint64_t stop_time = spool_stop_time(&session->spool)
	                             ?: loss_time <= session->spool.until.time ? loss_time
	                                                                       : 0;

	TRY(write_entries(session, written_until));
	if (session->spool.file && stop_time)
		stop_early(session, stop_time, ENOBUFS);
	return NULL;
}

static bool is_crowded(const struct spool *spool)
{
	return spool->chunks_taken > spool->chunk_count / 4;
}

int heap_session_step_ms(const struct heap_session *session)
{
	return session->spool.file && (is_crowded(&session->spool) || session->probes.fds.count)
	               ? 1
	               : STEP_MS;
}

/* Every sample from before the last step has arrived since. */
struct pmukit_error *heap_session_step(struct heap_session *session)
{
	uint64_t now = monotonic_time();

	/* Over a shorter time, the rate of the spool's clock would be measured badly. */
	if (session->spool.file && now - session->spool.latest.time >= MILLISECOND)
		TRY(catch_up(session));
	if (!session->spool.file)
		return NULL;
	if (now - session->reap_time >=
	    (is_crowded(&session->spool) ? STEP_MS * MILLISECOND : REAP_INTERVAL)) {
		session->reap_time = monotonic_time();
		heap_tracker_reap(&session->tracker, session->reap_time, session->spool.until.time);
	}
	spool_recycle(&session->spool, heap_tracker_has_gone, &session->tracker);
	return NULL;
}

struct pmukit_error *heap_session_stop(struct heap_session *session)
{
	struct pmukit_error *error = NULL;

	/* The second scan reaches the time of the first. */
	for (int scan = 0; scan < 2 && session->spool.file && !error; scan++)
		error = catch_up(session);
	spool_close(&session->spool);
	return error;
}

static struct pmukit_error *mention_gaps(const struct heap_session *session,
                                         struct notices *notices)
{
	const struct heap_tracker *tracker = &session->tracker;

	if (session->stop_time)
		return notices_add(notices, NOTICE_LOST_DATA, NULL,
		                   "heap logging stopped early: %s", strerror(session->stop_error));
	if (!tracker->processes.count)
		return notices_add(notices, NOTICE_MISSING_NAMES, NULL,
		                   "no allocations were logged: --heap cannot see into a "
		                   "static or setuid program");
	if (!session->follows_workload || tracker->samples < FEWEST_TELLING_SAMPLES ||
	    tracker->unlogged_samples * 2 <= tracker->samples)
		return NULL;
	return notices_add(notices, NOTICE_MISSING_NAMES,
	                   "run the program itself under pmukit, as its own user",
	                   "most samples are of processes that logged no allocations: they may be "
	                   "static or setuid, or started as another user or without LD_PRELOAD");
}

static struct pmukit_error *seal_log(int fd, const char *path)
{
	uint64_t size = htole64(lseek(fd, 0, SEEK_END));

	if (pwrite(fd, &size, sizeof(size), offsetof(struct heap_header, final_size)) < 0)
		return error_system(errno, "cannot write %s", path);
	return NULL;
}

struct pmukit_error *heap_session_finish(struct heap_session *session, struct notices *notices)
{
	const char *path = arena_printf(&session->arena, "%s" HEAP_SUFFIX, session->output);
	const char *old = arena_printf(&session->arena, "%s.old" HEAP_SUFFIX, session->output);

	TRY_ALLOC(path && old);
	TRY(mention_gaps(session, notices));
	TRY(seal_log(session->fd, session->running_path));

	const char *running = TAKE(session->running_path);

	close(session->fd);

	if ((rename(path, old) != 0 && errno != ENOENT) || rename(running, path) != 0)
		return error_system(errno, "cannot rename the heap log %s to %s", running, path);
	return NULL;
}

void heap_session_free(struct heap_session *session)
{
	if (session->running_path) {
		if (lseek(session->fd, 0, SEEK_END) <= HEAP_UNIT)
			unlink(session->running_path);
		close(session->fd);
	}
	spool_close(&session->spool);
	heap_probes_free(&session->probes);
	heap_tracker_free(&session->tracker);
	vector_free(&session->samples);
	vector_free(&session->environment);
	arena_free(&session->arena);
}
