#include "heap/session.h"
#include "base/file.h"
#include "base/installed.h"
#include "heap/format.h"
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>

#define LIBRARY_NAME "pmukit-heap.so"

static struct pmukit_error *find_library(struct arena *arena, const char **path)
{
	AUTO_TEXT struct text found = { 0 };

	TRY(installed_path(PMUKIT_LIBEXEC_DIR, LIBRARY_NAME, &found));
	*path = arena_string(arena, text_string(&found));
	TRY_ALLOC(*path);
	if (access(*path, R_OK) != 0)
		return error_system(errno,
		                    "--heap needs " LIBRARY_NAME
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

	const char *path = arena_printf(&session->arena, "%s%s%s" HEAP_RUNNING_SUFFIX "%016" PRIx64,
	                                folder ?: "", folder ? "/" : "", session->output, id);
	struct heap_header header = { .magic = HEAP_MAGIC,
		                      .version = htole64(HEAP_VERSION),
		                      .id = htole64(id),
		                      .next_offset = sysconf(_SC_PAGESIZE) };

	TRY_ALLOC(path);

	session->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (session->fd < 0)
		return error_system(errno, "cannot create a heap log beside %s", session->output);
	session->running_path = path;
	return file_write_all(session->fd, &header, sizeof(header), path);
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
	             arena_printf(arena, HEAP_PATH_VARIABLE "=%s", session->running_path)));
	settings->has_clock = true;
	settings->clock = CLOCK_MONOTONIC;
	return add_word(&settings->command_line,
	                arena_printf(arena, HEAP_ID_WORD "%016" PRIx64, id));
}

static struct pmukit_error *seal_log(int fd, const char *path, struct notices *notices)
{
	struct heap_header header = { 0 };
	struct stat status;

	if (fstat(fd, &status) != 0 || pread(fd, &header, sizeof(header), 0) < 0)
		return error_system(errno, "cannot read %s", path);

	uint64_t size = htole64(status.st_size);

	if (pwrite(fd, &size, sizeof(size), offsetof(struct heap_header, final_size)) < 0)
		return error_system(errno, "cannot write %s", path);
	if (header.next_stop)
		return notices_add(notices, NOTICE_LOST_DATA, NULL,
		                   "heap logging stopped early in %" PRIu64 " process%s: %s",
		                   header.next_stop, header.next_stop == 1 ? "" : "es",
		                   strerror((int)le32toh(header.stops[0].error_number)));
	if (status.st_size <= HEAP_UNIT)
		return notices_add(notices, NOTICE_MISSING_NAMES, NULL,
		                   "no allocations were logged: --heap cannot see into a "
		                   "static or setuid program");
	return NULL;
}

struct pmukit_error *heap_session_finish(struct heap_session *session, struct notices *notices)
{
	const char *path = arena_printf(&session->arena, "%s" HEAP_SUFFIX, session->output);
	const char *old = arena_printf(&session->arena, "%s.old" HEAP_SUFFIX, session->output);

	TRY_ALLOC(path && old);
	TRY(seal_log(session->fd, session->running_path, notices));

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
	vector_free(&session->environment);
	arena_free(&session->arena);
}
