/* The program can overwrite any of the file by mistake, so nothing there is trusted as an index. */
#include "heap/spool.h"

#include "base/file.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define FEWEST_CHUNKS 7
#define PATIENCE_MS 5000
#define CLOCK_READINGS 3
#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

struct spool_cursor {
	uint64_t stamp; /* The first word of its next record. */
	uint32_t chunk, end;
};

/* A store to a hole on a full disk would be a SIGBUS, and a file past the limit a SIGXFSZ. */
static int reserve_space(struct spool *spool, int fd)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
	int failure = EFBIG;

	getrlimit(RLIMIT_FSIZE, &limit);
	for (uint32_t count = SPOOL_MOST_CHUNKS - 1; failure && count >= FEWEST_CHUNKS;
	     count /= 2) {
		spool->chunk_count = count;
		spool->size = sizeof(struct spool_file) + count * sizeof(struct spool_chunk);
		if (spool->size <= limit.rlim_cur)
			failure = ftruncate(fd, 0) ? errno
			                           : posix_fallocate(fd, 0, (off_t)spool->size);
	}
	return failure;
}

static void set_free(struct spool *spool, uint32_t chunk)
{
	__atomic_fetch_or(&spool->file->free_chunks[chunk / 64], BIT(chunk % 64), __ATOMIC_RELEASE);
}

/* The kernel keeps time by the counter only if it is steady, and the same on every CPU. */
static uint64_t first_tick(void)
{
#ifdef __x86_64__
	AUTO_TEXT struct text source = { 0 };

	pmukit_error_free(file_read(CLOCK_SOURCE, getpagesize(), &source));
	if (!strcmp(text_string(&source), "tsc\n"))
		return __builtin_ia32_rdtsc();
#endif
	return 0;
}

/* The quickest reading is the one that nothing interrupted. */
static struct spool_moment read_clocks(const struct spool_file *file)
{
	struct spool_moment best = { 0 };
	uint64_t quickest = UINT64_MAX;

	for (int i = 0; i < CLOCK_READINGS; i++) {
		uint64_t before = monotonic_time(), ticks = spool_time(file),
			 after = monotonic_time();

		if (after - before < quickest) {
			quickest = after - before;
			best = (struct spool_moment){ ticks, file->first_tick
				                                     ? before + quickest / 2
				                                     : ticks };
		}
	}
	return best;
}

static uint64_t time_of(const struct spool *spool, uint64_t ticks)
{
	int64_t elapsed = (int64_t)(ticks - spool->from.ticks);

	return spool->from.time + (int64_t)((double)elapsed * spool->tick_length);
}

uint64_t spool_stop_time(const struct spool *spool)
{
	uint64_t ticks = __atomic_load_n(&spool->file->stop_time, __ATOMIC_RELAXED);

	return ticks && ticks <= spool->until.ticks ? time_of(spool, ticks) : 0;
}

static void fill_header(struct spool *spool)
{
	struct spool_file *file = spool->file;
	pthread_mutexattr_t kind;
	struct stat status;

	file->magic = SPOOL_MAGIC;
	file->pid_namespace = stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
	file->first_tick = first_tick();
	spool->until = read_clocks(file);
	spool->latest = read_clocks(file);
	file->patience_ms = PATIENCE_MS;
	for (uint32_t chunk = 0; chunk < spool->chunk_count; chunk++)
		set_free(spool, chunk);
	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&file->recorder, &kind);
	pthread_mutexattr_destroy(&kind);
	pthread_mutex_lock(&file->recorder);
}

struct pmukit_error *spool_create(struct spool *spool, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_system(errno, "cannot create %s", path);
	spool->path = path;
	/* The mapping holds the lock once the descriptor is closed. */
	flock(fd, LOCK_EX);

	int failure = reserve_space(spool, fd);
	void *mapped = failure ? MAP_FAILED
	                       : mmap(NULL, spool->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (mapped == MAP_FAILED)
		return error_system(failure ?: errno, "cannot make room for %s", path);
	spool->file = mapped;
	fill_header(spool);
	return NULL;
}

void spool_remove_if_abandoned(const char *path)
{
	struct stat status;
	uint64_t magic;

	if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid())
		return;

	AUTO_CLOSE int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0 &&
	    pread(fd, &magic, sizeof(magic), offsetof(struct spool_file, magic)) == sizeof(magic) &&
	    magic == SPOOL_MAGIC && flock(fd, LOCK_EX | LOCK_NB) == 0)
		unlink(path);
}

void spool_close(struct spool *spool)
{
	if (spool->file) {
		__atomic_store_n(&spool->file->stop_time, spool_time(spool->file),
		                 __ATOMIC_RELAXED);
		pthread_mutex_unlock(&spool->file->recorder);
		munmap(TAKE(spool->file), spool->size);
	}
	if (spool->path)
		unlink(TAKE(spool->path));
	vector_free(&spool->unread);
}

/* The first at or after `chunk` that a thread has taken, or the number of chunks. */
static uint32_t next_taken(const struct spool *spool, uint32_t chunk)
{
	for (; chunk < spool->chunk_count; chunk = (chunk | 63) + 1) {
		uint64_t taken =
			~__atomic_load_n(&spool->file->free_chunks[chunk / 64], __ATOMIC_RELAXED) >>
			chunk % 64;

		if (taken)
			return chunk + __builtin_ctzll(taken);
	}
	return spool->chunk_count;
}

static int compare_cursors(const void *left, const void *right)
{
	const struct spool_cursor *a = left, *b = right;

	return COMPARE(b->stamp, a->stamp);
}

struct pmukit_error *spool_scan(struct spool *spool)
{
	spool->from = spool->until;
	spool->until = spool->latest;
	spool->latest = read_clocks(spool->file);
	spool->tick_length = (double)(spool->until.time - spool->from.time) /
	                     (double)MAX(spool->until.ticks - spool->from.ticks, 1);
	spool->unread.count = spool->chunks_taken = 0;
	for (uint32_t id = 0; (id = next_taken(spool, id)) < spool->chunk_count; id++) {
		const struct spool_chunk *chunk = &spool->file->chunks[id];
		uint32_t end = __atomic_load_n(&chunk->used, __ATOMIC_ACQUIRE) & ~SPOOL_SEALED;

		spool->chunks_taken++;
		if (spool->positions[id] < end && end <= SPOOL_CHUNK_WORDS)
			TRY(vector_push(&spool->unread,
			                (struct spool_cursor){ chunk->words[spool->positions[id]],
			                                       id, end }));
	}
	vector_sort(&spool->unread, compare_cursors);
	return NULL;
}

/* A chunk passes only those of threads that run at the same time, so the list stays cheap. */
bool spool_next(struct spool *spool, uint64_t until, struct spool_record *record)
{
	while (spool->unread.count) {
		struct spool_cursor *slot = vector_last(&spool->unread), cursor = *slot;
		const struct spool_chunk *chunk = &spool->file->chunks[cursor.chunk];
		uint32_t *position = &spool->positions[cursor.chunk];
		uint64_t ticks = cursor.stamp >> SPOOL_KIND_BITS, time = time_of(spool, ticks);

		if (ticks > spool->until.ticks || time > until)
			return false;
		*record =
			(struct spool_record){ cursor.stamp % BIT(SPOOL_KIND_BITS), chunk->process,
			                       time, chunk->words + *position + 1 };
		*position += spool_record_words(record->kind);
		if (*position >= cursor.end) {
			spool->unread.count--;
			if (*position > cursor.end)
				continue;
			return true;
		}
		cursor.stamp = chunk->words[*position];
		for (; slot > spool->unread.items && slot[-1].stamp < cursor.stamp; slot--)
			*slot = slot[-1];
		*slot = cursor;
		return true;
	}
	return false;
}

void spool_recycle(struct spool *spool, bool (*has_gone)(void *context, uint32_t process),
                   void *context)
{
	for (uint32_t id = 0; (id = next_taken(spool, id)) < spool->chunk_count; id++) {
		struct spool_chunk *chunk = &spool->file->chunks[id];
		uint32_t used = __atomic_load_n(&chunk->used, __ATOMIC_ACQUIRE);

		if (!used || spool->positions[id] < (used & ~SPOOL_SEALED) ||
		    !(used & SPOOL_SEALED || has_gone(context, chunk->process)))
			continue;
		chunk->used = spool->positions[id] = 0;
		set_free(spool, id);
	}
}
