/*
 * Each thread writes to its own chunk of the spool. The mapping is shared, so what is logged
 * outlives a crash, and it is made once, so it outlives closed descriptors and dropped privileges.
 */
#include "log.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define KNOWN_STACKS 8192

struct logging_thread {
	struct spool_chunk *chunk;
	uint32_t used;
	uint32_t process; /* That the chunk belongs to. */
	uint32_t child;   /* Set only while this thread forks. */
	bool is_logging, has_ended;
};

__thread bool is_forwarding;
static __thread struct logging_thread thread;

static bool is_set_up;
static struct spool_file *spool; /* NULL if there is none. */
static size_t spool_size;
static uint32_t *process; /* Its serial number, or 0 until it has begun. */
static pthread_key_t thread_end_key;
/* The hashes of some stacks that the recorder has been sent. */
static uint64_t known_stacks[KNOWN_STACKS];

uint64_t log_now(void)
{
	return spool ? spool_time(spool) : 0;
}

static bool has_stopped(void)
{
	return __atomic_load_n(&spool->stop_time, __ATOMIC_RELAXED);
}

static void seal_chunk(void)
{
	if (thread.chunk && thread.process == *process)
		__atomic_store_n(&thread.chunk->used, thread.used | SPOOL_SEALED, __ATOMIC_RELEASE);
	thread.chunk = NULL;
}

static void end_thread(void *unused __attribute__((unused)))
{
	thread.has_ended = true;
	stack_end_thread();
	seal_chunk();
}

static struct spool_file *map_spool(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct spool_file *mapped;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
	    (size_t)status.st_size < sizeof(*mapped))
		return NULL;
	spool_size = status.st_size;
	mapped = mmap(NULL, spool_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (mapped == MAP_FAILED)
		return NULL;
	if (mapped->magic == SPOOL_MAGIC)
		return mapped;
	munmap(mapped, spool_size);
	return NULL;
}

static void set_up(void)
{
	const char *path = secure_getenv(SPOOL_PATH_VARIABLE);

	/* The loader may allocate before there is an environment. */
	is_set_up = environ != NULL;
	if (!path || pthread_key_create(&thread_end_key, end_thread) != 0)
		return;
	process = mmap(NULL, sizeof(*process), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
	               -1, 0);
	if (process == MAP_FAILED)
		return;
	/* So that a child made without fork's handlers keeps out of its parent's chunks too. */
	madvise(process, sizeof(*process), MADV_WIPEONFORK);
	spool = map_spool(path);
}

/* The lowest, so that a few pages serve over and over. */
static struct spool_chunk *take_free_chunk(void)
{
	array_for_each(word, spool->free_chunks) {
		for (uint64_t bits; (bits = __atomic_load_n(word, __ATOMIC_RELAXED));) {
			unsigned bit = __builtin_ctzll(bits);

			if (__atomic_fetch_and(word, ~BIT(bit), __ATOMIC_ACQUIRE) & BIT(bit))
				return &spool->chunks[(word - spool->free_chunks) * 64 + bit];
		}
	}
	return NULL;
}

static bool is_recorder_alive(void)
{
	int result = pthread_mutex_trylock(&spool->recorder);

	if (!result || result == EOWNERDEAD)
		pthread_mutex_unlock(&spool->recorder);
	return result == EBUSY;
}

static bool next_chunk(uint64_t time)
{
	seal_chunk();
	for (uint32_t waited = 0; !has_stopped() && !(thread.chunk = take_free_chunk()); waited++) {
		if (waited >= spool->patience_ms || !is_recorder_alive())
			__atomic_store_n(&spool->stop_time, time, __ATOMIC_RELAXED);
		else
			nanosleep(&(struct timespec){ .tv_nsec = MILLISECOND }, NULL);
	}
	if (!thread.chunk)
		return false;
	thread.used = 0;
	thread.chunk->process = thread.process = *process;
	if (!thread.has_ended)
		pthread_setspecific(thread_end_key, &thread);
	return true;
}

static inline bool has_room(enum spool_kind kind)
{
	return thread.chunk && thread.process == *process &&
	       thread.used + spool_record_words(kind) <= SPOOL_CHUNK_WORDS;
}

static inline void store(enum spool_kind kind, uint64_t time, const uint64_t *values)
{
	uint64_t *words = thread.chunk->words + thread.used;

	words[0] = time << SPOOL_KIND_BITS | kind;
	for (size_t i = 1; i < spool_record_words(kind); i++)
		words[i] = values[i - 1];
	thread.used += spool_record_words(kind);
	__atomic_store_n(&thread.chunk->used, thread.used, __ATOMIC_RELEASE);
}

static void append(enum spool_kind kind, uint64_t time, const uint64_t *values)
{
	if (has_room(kind) || next_chunk(time))
		store(kind, time, values);
	/* Other destructors still free, and nothing would seal the chunk after them. */
	if (thread.has_ended)
		seal_chunk();
}

static uint32_t new_serial(void)
{
	return __atomic_add_fetch(&spool->last_process, 1, __ATOMIC_RELAXED);
}

/* Returns 0 if the recorder has to learn it from the kernel. */
static uint64_t announce_pid(void)
{
	size_t page_size = getpagesize();
	char *page = (char *)spool + *process % (spool_size / page_size) * page_size;
	struct stat status;

	if (stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == spool->pid_namespace)
		return getpid();
	if (mprotect(page, page_size, PROT_WRITE) == 0)
		mprotect(page, page_size, PROT_READ | PROT_WRITE);
	return 0;
}

/* With no values, it only prepares the process. */
__attribute__((noinline)) static void attach_and_append(enum spool_kind kind, uint64_t time,
                                                        const uint64_t *values)
{
	int saved_errno = errno, cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (!is_set_up)
		set_up();
	if (spool && !*process) {
		*process = thread.child ?: new_serial();

		uint64_t pid = announce_pid();

		time = log_now();
		append(SPOOL_BEGIN, time, &pid);
	}
	if (spool && values)
		append(kind, time, values);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
}

static inline void log_record(enum spool_kind kind, uint64_t time, const uint64_t *values)
{
	if (values && has_room(kind))
		store(kind, time, values);
	else
		attach_and_append(kind, time, values);
}

/* False in a signal handler that interrupted the logging, and when nobody listens. */
static inline bool enter(void)
{
	if (thread.is_logging || (spool ? has_stopped() : is_set_up))
		return false;
	thread.is_logging = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return true;
}

static inline void leave(void)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	thread.is_logging = false;
}

/* The recorder has the stack before any thread can use its hash. */
__attribute__((noinline)) static uint64_t send_stack(const struct caller *caller)
{
	struct call_stack stack;

	stack_walk(*caller, &stack);

	uint64_t *known = &known_stacks[(stack.hash >> 40) % KNOWN_STACKS];
	uint64_t record[1 + SPOOL_MOST_FRAMES] = { stack.hash };

	if (__atomic_load_n(known, __ATOMIC_ACQUIRE) != stack.hash) {
		memcpy(record + 1, stack.frames, stack.count * sizeof(*stack.frames));
		log_record(SPOOL_STACK, log_now(), record);
		__atomic_store_n(known, spool ? stack.hash : 0, __ATOMIC_RELEASE);
	}
	if (spool && !thread.has_ended)
		stack_remember(*caller, &stack);
	return stack.hash;
}

void log_allocation(const void *block, size_t size, uintptr_t address, uintptr_t stack_pointer,
                    uintptr_t frame_pointer)
{
	if (!enter())
		return;

	uint64_t hash =
		stack_recall(address, stack_pointer)
			?: send_stack(&(struct caller){ address, stack_pointer, frame_pointer });

	log_record(SPOOL_ALLOCATE, log_now(), (uint64_t[]){ (uintptr_t)block, size, hash });
	leave();
}

void log_free(const void *block, uint64_t time)
{
	if (!enter())
		return;
	log_record(SPOOL_FREE, time, &(uint64_t){ (uintptr_t)block });
	leave();
}

__attribute__((flatten)) void log_free_now(const void *block)
{
	log_free(block, log_now());
}

static void begin_process(void)
{
	if (!enter())
		return;
	log_record(SPOOL_BEGIN, 0, NULL);
	leave();
}

/* The parent logs the fork, since the child may not run for a long time. */
static void before_fork(void)
{
	begin_process();
	if (!enter())
		return;
	thread.child = new_serial();
	log_record(SPOOL_FORK, log_now(), &(uint64_t){ thread.child });
	leave();
}

static void after_fork(void)
{
	thread.child = 0;
}

static void after_fork_in_child(void)
{
	if (*process != thread.child)
		*process = 0;
	begin_process();
	after_fork();
}

__attribute__((constructor)) static void start(void)
{
	begin_process();
	if (spool)
		pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
