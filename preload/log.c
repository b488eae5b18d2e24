/*
 * Each thread writes to its own chunk of the log through a shared mapping, so what is logged
 * outlives a crash.
 */
#include "log.h"
#include "heap/format.h"
#include "log_file.h"
#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <time.h>

struct process {
	uint32_t pid; /* 0 until the process has begun its log. */
	bool has_stopped;
};

struct thread {
	char *chunk; /* NULL unless it is mapped. */
	uint64_t offset;
	size_t size, used;
	uint32_t pid; /* Of the process that the chunk belongs to. */
	bool is_logging, has_ended;
	uint32_t forking_pid; /* With the time, set only while this thread forks. */
	uint64_t fork_time;
};

__thread bool is_forwarding;
static __thread struct thread thread;

static bool is_set_up;
static struct heap_header *header;
static struct process *process; /* NULL if there is no log. */
static pthread_key_t thread_end_key;

uint64_t log_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void unmap_chunk(void)
{
	if (thread.chunk)
		munmap(TAKE(thread.chunk), thread.size);
}

static void end_thread(void *unused __attribute__((unused)))
{
	thread.has_ended = true;
	unmap_chunk();
}

static void set_up(void)
{
	const char *name = secure_getenv(HEAP_PATH_VARIABLE);
	void *mapping = NULL;

	/* The loader may allocate before there is an environment. */
	is_set_up = environ != NULL;
	if (!name || !log_file_choose(name) ||
	    log_file_map(0, sizeof(*header), false, &mapping) != 0 ||
	    pthread_key_create(&thread_end_key, end_thread) != 0)
		return;
	header = mapping;
	mapping = mmap(NULL, sizeof(*process), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
	               -1, 0);
	if (mapping == MAP_FAILED)
		return;
	/* So that a child made without fork's handlers keeps out of its parent's chunks too. */
	madvise(mapping, sizeof(*process), MADV_WIPEONFORK);
	process = mapping;
}

static void stop_logging(uint64_t time, int error_number)
{
	if (__atomic_exchange_n(&process->has_stopped, true, __ATOMIC_RELAXED))
		return;

	uint64_t slot = __atomic_fetch_add(&header->next_stop, 1, __ATOMIC_RELAXED);

	if (slot < HEAP_MAX_STOPS)
		header->stops[slot] = (struct heap_stop){ htole64(time), htole32(process->pid),
			                                  htole32(error_number) };
}

/* Chunks start at a page and double, so a short-lived thread costs little. Returns 0 or an errno.
 */
static int map_chunk(bool is_new)
{
	void *mapping = NULL;

	if (is_new) {
		unmap_chunk();
		thread.size =
			thread.size ? MIN(2 * thread.size, HEAP_MAX_CHUNK) : (size_t)getpagesize();
		thread.used = sizeof(struct heap_chunk_header);
		thread.offset =
			__atomic_fetch_add(&header->next_offset, thread.size, __ATOMIC_RELAXED);
	}

	int failure = log_file_map(thread.offset, thread.size, is_new, &mapping);

	if (failure || !mapping)
		return failure ?: ENOMEM;
	thread.chunk = mapping;
	*(struct heap_chunk_header *)mapping =
		(struct heap_chunk_header){ htole32(HEAP_CHUNK_MAGIC), htole32(thread.pid),
		                            htole64(thread.size) };
	if (!thread.has_ended)
		pthread_setspecific(thread_end_key, &thread);
	return 0;
}

static inline bool has_room(enum heap_record_kind kind)
{
	return thread.used + heap_record_words(kind) * sizeof(uint64_t) <= thread.size;
}

static inline void store(enum heap_record_kind kind, uint64_t time, const uint64_t *values)
{
	uint64_t *words = (uint64_t *)(thread.chunk + thread.used);
	size_t count = heap_record_words(kind);

	for (size_t i = 1; i < count; i++)
		words[i] = htole64(values[i - 1]);
	__atomic_store_n(words, htole64(time << HEAP_KIND_BITS | kind), __ATOMIC_RELEASE);
	thread.used += count * sizeof(uint64_t);
}

static void append(enum heap_record_kind kind, uint64_t time, const uint64_t *values)
{
	bool is_full = !has_room(kind);

	if (is_full || !thread.chunk) {
		int failure = map_chunk(is_full);

		if (failure) {
			stop_logging(time, failure);
			return;
		}
	}
	store(kind, time, values);
	/* Other destructors still free, and nothing would unmap the chunk after them. */
	if (thread.has_ended)
		unmap_chunk();
}

/* Prepares the process and the thread where they are new. Returns whether to log. */
static bool attach(uint64_t time)
{
	if (!is_set_up)
		set_up();
	if (!process)
		return false;
	if (!process->pid || thread.pid != process->pid) {
		bool is_first = !process->pid;

		if (is_first)
			process->pid = getpid();
		unmap_chunk();
		thread.size = 0;
		thread.pid = process->pid;
		if (is_first)
			append(HEAP_BEGIN, thread.forking_pid ? thread.fork_time : time,
			       &(uint64_t){ thread.forking_pid });
	}
	return !__atomic_load_n(&process->has_stopped, __ATOMIC_RELAXED);
}

__attribute__((noinline)) static void attach_and_append(enum heap_record_kind kind, uint64_t time,
                                                        const uint64_t *values)
{
	int saved_errno = errno;

	if (attach(time) && values)
		append(kind, time, values);
	errno = saved_errno;
}

/* With no values it only attaches. */
static inline void log_record(enum heap_record_kind kind, uint64_t time, const uint64_t *values)
{
	if (thread.is_logging)
		return;
	thread.is_logging = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (values && thread.chunk && thread.pid == process->pid && has_room(kind) &&
	    !__atomic_load_n(&process->has_stopped, __ATOMIC_RELAXED))
		store(kind, time, values);
	else
		attach_and_append(kind, time, values);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	thread.is_logging = false;
}

void log_allocation(const void *block, size_t size, const void *caller)
{
	log_record(HEAP_ALLOCATE, log_now(),
	           (uint64_t[]){ (uintptr_t)block, size, (uintptr_t)caller });
}

void log_free(const void *block, uint64_t time)
{
	log_record(HEAP_FREE, time, &(uint64_t){ (uintptr_t)block });
}

static void before_fork(void)
{
	thread.forking_pid = process->pid;
	thread.fork_time = log_now();
}

static void after_fork(void)
{
	thread.forking_pid = 0;
}

static void after_fork_in_child(void)
{
	if (process->pid == thread.forking_pid)
		*process = (struct process){ 0 };
	log_record(HEAP_BEGIN, log_now(), NULL);
	after_fork();
}

__attribute__((constructor)) static void begin_process(void)
{
	log_record(HEAP_BEGIN, log_now(), NULL);
	if (process)
		pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

__attribute__((destructor)) static void end_process(void)
{
	/* A child of vfork that calls exit() has its parent's memory. */
	if (process && process->pid == (uint32_t)getpid())
		log_record(HEAP_EXIT, log_now(), &(uint64_t){ 0 });
}
