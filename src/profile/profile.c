/* Runs the counting: this thread reads windows into a queue, and every thread counts from it. */
#include "profile/tally.h"
#include <pthread.h>
#include <sched.h>

#define BATCH_BYTES (512 << 10)
/* One thread reads, and cannot keep more than about this many busy. */
#define MOST_THREADS 8
/* With fewer, the reader counts too often, and the others then wait for it. */
#define QUEUED_FOR_EACH_THREAD 6
/* The usual 8 MiB each would count against a limit on the address space. */
#define THREAD_STACK_SIZE (1 << 20)
/*
 * Raw counts repeat between threads and address spaces, so they are named before they grow large.
 * The first are named early, so that symbols load while the other threads go on counting.
 */
#define FIRST_TALLY_BYTES (16 << 10)
#define MOST_TALLY_BYTES (2 << 20)

_Static_assert(MAX_RECORDED_EVENTS <= UINT16_MAX, "keys hold an event in 16 bits");

struct worker {
	struct counting *counting;
	struct tally tally;
	size_t tally_limit;
	pthread_t thread;
	bool is_running;
};

struct counting {
	struct feed feed;
	struct profile *profile;
	VECTOR(struct worker) workers; /* The first is this thread. */
	struct window_vector ready;

	pthread_rwlock_t tasks_lock;
	pthread_mutex_t naming_lock; /* For the profile and the symbol store. */

	pthread_mutex_t queue_lock; /* For the rest. */
	pthread_cond_t queue_changed;
	/* Those before `taken` are being counted if they have a user, and are otherwise done. */
	struct window_vector queue;
	size_t taken;
	bool is_closed;
	struct pmukit_error *error; /* The first in the file, whichever thread met it. */
	uint64_t error_position;
};

void profile_free(struct profile *profile)
{
	vector_free(&profile->entries);
	frame_table_free(&profile->frames);
	free(TAKE(profile->slots));
	arena_free(&profile->keys);
	intern_table_free(&profile->unnamed_threads);
}

struct pmukit_error *error_period_overflow(void)
{
	return error_new(
		PMUKIT_LIMIT,
		"an event's periods add up past the limit of 64 bits; the recording is damaged");
}

static struct pmukit_error *drain(struct worker *worker)
{
	pthread_mutex_lock(&worker->counting->naming_lock);

	struct pmukit_error *error = tally_drain(&worker->tally, worker->counting->profile);

	pthread_mutex_unlock(&worker->counting->naming_lock);
	worker->tally_limit = MIN(worker->tally_limit * 16, MOST_TALLY_BYTES);
	return error;
}

static struct pmukit_error *count_window(struct worker *worker, const struct held_window *held)
{
	pthread_rwlock_rdlock(&worker->counting->tasks_lock);

	struct pmukit_error *error = tally_window(&worker->tally, held);

	pthread_rwlock_unlock(&worker->counting->tasks_lock);
	return error ?: worker->tally.bytes >= worker->tally_limit ? drain(worker) : NULL;
}

/* This and the next two are called with the queue's lock held. */
static void note_error(struct counting *counting, struct pmukit_error *error, uint64_t position)
{
	if (!error || (counting->error && counting->error_position <= position)) {
		pmukit_error_free(error);
		return;
	}
	pmukit_error_free(counting->error);
	counting->error = error;
	counting->error_position = position;
}

static void count_next(struct worker *worker)
{
	struct counting *counting = worker->counting;
	struct held_window *held = counting->queue.items[counting->taken++];
	bool is_needed = !counting->error || held->position < counting->error_position;

	held->users = 1;
	pthread_mutex_unlock(&counting->queue_lock);

	struct pmukit_error *error = is_needed ? count_window(worker, held) : NULL;

	pthread_mutex_lock(&counting->queue_lock);
	held->users = 0;
	note_error(counting, error, held->position);
}

static void recycle_counted(struct counting *counting)
{
	struct held_window **queue = counting->queue.items;
	size_t kept = 0;

	for (size_t i = 0; i < counting->taken; i++) {
		if (queue[i]->users)
			queue[kept++] = queue[i];
		else
			feed_recycle(&counting->feed, queue[i]);
	}
	if (kept < counting->taken)
		memmove(queue + kept, queue + counting->taken,
		        (counting->queue.count - counting->taken) * sizeof(*queue));
	counting->queue.count -= counting->taken - kept;
	counting->taken = kept;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct counting *counting = worker->counting;

	pthread_mutex_lock(&counting->queue_lock);
	while (!counting->is_closed || counting->taken < counting->queue.count) {
		if (counting->taken < counting->queue.count)
			count_next(worker);
		else
			pthread_cond_wait(&counting->queue_changed, &counting->queue_lock);
	}
	pthread_mutex_unlock(&counting->queue_lock);
	return NULL;
}

static struct pmukit_error *read_batch(struct counting *counting)
{
	/* Naming looks at the header. */
	bool header_grows = !counting->feed.analysis->header->is_fixed;

	if (header_grows)
		pthread_mutex_lock(&counting->naming_lock);

	struct pmukit_error *error = feed_read(&counting->feed, BATCH_BYTES);

	if (header_grows)
		pthread_mutex_unlock(&counting->naming_lock);
	TRY(error);
	if (!counting->feed.pending.count)
		return feed_release(&counting->feed, &counting->ready);
	pthread_mutex_lock(&counting->naming_lock);
	pthread_rwlock_wrlock(&counting->tasks_lock);
	error = feed_release(&counting->feed, &counting->ready);
	pthread_rwlock_unlock(&counting->tasks_lock);
	pthread_mutex_unlock(&counting->naming_lock);
	return error;
}

/* Queues what is ready, and counts for as long as the others have enough to do. */
static void feed_queue(struct counting *counting)
{
	size_t enough = (counting->workers.count - 1) * QUEUED_FOR_EACH_THREAD;
	struct pmukit_error *error = read_batch(counting);

	pthread_mutex_lock(&counting->queue_lock);
	vector_for_each(held, &counting->ready) {
		error = error ?: vector_push(&counting->queue, *held);
		if (error)
			feed_recycle(&counting->feed, *held);
	}
	counting->ready.count = 0;
	note_error(counting, error, UINT64_MAX);
	counting->is_closed = counting->error || counting->feed.at_end;
	pthread_cond_broadcast(&counting->queue_changed);
	while (counting->queue.count - counting->taken > (counting->is_closed ? 0 : enough))
		count_next(counting->workers.items);
	recycle_counted(counting);
	pthread_mutex_unlock(&counting->queue_lock);
}

static void counting_free(struct counting *counting)
{
	recycle_counted(counting);
	vector_for_each(worker, &counting->workers)
		tally_free(&worker->tally);
	vector_free(&counting->workers);
	vector_free(&counting->ready);
	vector_free(&counting->queue);
	feed_free(&counting->feed);
}

static unsigned thread_count(const struct analysis *analysis, const struct profile_options *options)
{
	cpu_set_t allowed;

	if (options->detail == PROFILE_STACKS && recording_needs_unwinding(analysis->header))
		return 1;
	if (options->threads)
		return options->threads;
	/* It fails only where there are more CPUs than the set holds. */
	return sched_getaffinity(0, sizeof(allowed), &allowed)
	               ? MOST_THREADS
	               : MIN(CPU_COUNT(&allowed), MOST_THREADS);
}

static struct pmukit_error *start_workers(struct counting *counting,
                                          const struct profile_options *options)
{
	size_t count = thread_count(counting->feed.analysis, options);
	pthread_attr_t attributes;

	TRY_ALLOC(counting->workers.items = calloc(count, sizeof(struct worker)));
	counting->workers.count = counting->workers.capacity = count;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
	vector_for_each(worker, &counting->workers) {
		bool is_this_thread = worker == counting->workers.items;

		worker->counting = counting;
		worker->tally.feed = &counting->feed;
		worker->tally.options = options;
		worker->tally.is_flat = flat_tally_suits(counting->feed.analysis, options);
		worker->tally_limit = is_this_thread ? MOST_TALLY_BYTES : FIRST_TALLY_BYTES;
		/* A thread that cannot be started leaves its share to the others. */
		worker->is_running = !is_this_thread &&
		                     !pthread_create(&worker->thread, &attributes, work, worker);
	}
	pthread_attr_destroy(&attributes);
	return NULL;
}

struct pmukit_error *profile_count(struct analysis *analysis, const struct profile_options *options,
                                   struct profile *profile)
{
	AUTO(counting_free)
	struct counting counting = {
		.profile = profile,
		.tasks_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
		.naming_lock = PTHREAD_MUTEX_INITIALIZER,
		.queue_lock = PTHREAD_MUTEX_INITIALIZER,
		.queue_changed = PTHREAD_COND_INITIALIZER,
	};

	profile->frames.by_function = options->by_function;
	feed_start(&counting.feed, analysis);
	TRY(start_workers(&counting, options));
	while (!counting.is_closed)
		feed_queue(&counting);
	vector_for_each(worker, &counting.workers)
		if (worker->is_running)
			pthread_join(worker->thread, NULL);
	TRY(counting.error);
	vector_for_each(worker, &counting.workers)
		TRY(drain(worker));
	/* Nothing is looked up any more, so the caller's tables can have this memory. */
	free(TAKE(profile->slots));
	profile->slot_count = 0;
	return NULL;
}
