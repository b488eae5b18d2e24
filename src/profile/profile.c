/* Runs the counting: while helpers count one batch of windows, this thread reads the next. */
#include "profile/tally.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define BATCH_BYTES (4 << 20)
/* One thread reads, and cannot keep more than about this many busy. */
#define MOST_THREADS 8
/* Raw counts repeat between threads and address spaces, so they are named before they grow large.
 */
#define MOST_TALLY_BYTES (24 << 20)

struct worker {
	struct counting *counting;
	struct tally tally;
	pthread_t thread;
	bool is_running;
	struct pmukit_error *error;
	size_t failed_window;
};

struct counting {
	struct feed feed;
	struct window_vector ready;
	atomic_size_t next_window;
	VECTOR(struct worker) workers; /* The first is this thread. */
};

void profile_free(struct profile *profile)
{
	vector_free(&profile->entries);
	frame_table_free(&profile->frames);
	intern_table_free(&profile->keys);
	intern_table_free(&profile->unnamed_threads);
}

static void recycle_ready(struct counting *counting)
{
	vector_for_each(held, &counting->ready)
		feed_recycle(&counting->feed, *held);
	counting->ready.count = 0;
}

static void counting_free(struct counting *counting)
{
	recycle_ready(counting);
	vector_for_each(worker, &counting->workers) {
		tally_free(&worker->tally);
		pmukit_error_free(worker->error);
	}
	vector_free(&counting->workers);
	vector_free(&counting->ready);
	feed_free(&counting->feed);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct counting *counting = worker->counting;

	while (!worker->error && worker->tally.bytes < MOST_TALLY_BYTES) {
		size_t index = atomic_fetch_add(&counting->next_window, 1);

		if (index >= counting->ready.count)
			break;
		worker->failed_window = index;
		worker->error = tally_window(&worker->tally, counting->ready.items[index]);
	}
	return NULL;
}

/* The fault that comes first in the file, whichever thread met it. */
static struct pmukit_error *take_first_error(struct counting *counting)
{
	struct worker *first = NULL;

	vector_for_each(worker, &counting->workers)
		if (worker->error && (!first || worker->failed_window < first->failed_window))
			first = worker;
	return first ? TAKE(first->error) : NULL;
}

/* Counts until the ready windows are done or the tallies are full. */
static struct pmukit_error *run_workers(struct counting *counting, bool read_ahead)
{
	struct worker *workers = counting->workers.items;

	/* A thread that cannot be started leaves its share to the others. */
	for (size_t i = 1; i < MIN(counting->workers.count, counting->ready.count); i++)
		workers[i].is_running =
			!pthread_create(&workers[i].thread, NULL, work, &workers[i]);

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = read_ahead ? feed_read(&counting->feed, BATCH_BYTES) : NULL;

	work(&workers[0]);
	vector_for_each(worker, &counting->workers) {
		if (worker->is_running)
			pthread_join(worker->thread, NULL);
		worker->is_running = false;
	}
	return take_first_error(counting) ?: TAKE(error);
}

static struct pmukit_error *count_batch(struct counting *counting, struct profile *profile)
{
	bool read_ahead = true;

	TRY(feed_release(&counting->feed, &counting->ready));
	counting->next_window = 0;
	do {
		TRY(run_workers(counting, read_ahead));
		read_ahead = false;
		vector_for_each(worker, &counting->workers)
			if (worker->tally.bytes >= MOST_TALLY_BYTES)
				TRY(tally_drain(&worker->tally, profile));
	} while (counting->next_window < counting->ready.count);
	recycle_ready(counting);
	return NULL;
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

struct pmukit_error *profile_count(struct analysis *analysis, const struct profile_options *options,
                                   struct profile *profile)
{
	AUTO(counting_free) struct counting counting = { 0 };

	if (analysis->header->events.count > UINT16_MAX)
		return error_new(PMUKIT_LIMIT, "the recording has more than %d events", UINT16_MAX);
	feed_start(&counting.feed, analysis);
	for (unsigned i = thread_count(analysis, options); i; i--)
		TRY(vector_push(&counting.workers,
		                (struct worker){
					.counting = &counting,
					.tally = { .feed = &counting.feed, .options = options } }));
	while (!counting.feed.at_end || counting.feed.held.count)
		TRY(count_batch(&counting, profile));
	vector_for_each(worker, &counting.workers)
		TRY(tally_drain(&worker->tally, profile));
	return NULL;
}
