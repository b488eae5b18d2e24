#include <pmukit/regions.h>

#include "api/handles.h"
#include "regions/report.h"
#include "regions/simulated.h"
#include "regions/totals.h"
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#define DEFAULT_EVENTS "task-clock,page-faults,cycles,instructions"

/* A thread that has used the handle. */
struct member {
	struct region_thread thread;
	const struct process *process;
	uint64_t generation;
	bool is_simulated; /* Valgrind counts it, because of this handle. */
};

/*
 * The kernel zeroes this in the child of any fork, which frees the lock and forgets the threads.
 * The child leaves what it inherited alone: the counter pages are not mapped in it, and it may have
 * closed the descriptors and used their numbers again.
 */
struct process {
	pthread_mutex_t lock;
	_Atomic uint64_t generation; /* 0 until a thread of this process joins. */
	VECTOR(struct member *) members;
};

struct pmukit_regions {
	struct region_plan plan;
	struct process *process;
	uint64_t last_generation;
	pthread_key_t key;
	bool has_key;
	char *report_path; /* NULL unless `pmukit stat` runs the program. */
	char *simulated;   /* NULL, or the regions that Valgrind is to count. */
};

static bool is_of_this_process(const struct member *member)
{
	return member->generation ==
	       atomic_load_explicit(&member->process->generation, memory_order_relaxed);
}

static void leave_at_thread_exit(void *value)
{
	struct member *member = value;

	if (is_of_this_process(member))
		region_thread_close(&member->thread);
}

/* It is off in every begin and end, whose own cost differs from one machine to the next. */
static void set_simulated(struct member *member, bool is_simulated)
{
	if (member->is_simulated == is_simulated)
		return;
	member->is_simulated = is_simulated;
	simulated_count_thread(&member->thread, is_simulated);
}

typedef struct pmukit_error *region_step(struct region_thread *thread, const char *name);

static struct pmukit_error *step_simulated(const struct pmukit_regions *regions,
                                           struct member *member, region_step *step,
                                           const char *name)
{
	set_simulated(member, false);

	struct pmukit_error *error = step(&member->thread, name);

	set_simulated(member, simulated_region_is_open(&member->thread, regions->simulated));
	return error;
}

static void member_free(struct member *member)
{
	region_thread_free(&member->thread);
	free(member);
}

DEFINE_AUTO_POINTER(member_free, struct member)
DEFINE_AUTO_POINTER(pmukit_regions_free, struct pmukit_regions)
DEFINE_AUTO_POINTER(pmukit_regions_totals_free, struct pmukit_regions_totals)

static struct pmukit_error *make_plan(struct region_plan *plan,
                                      const struct pmukit_regions_options *options)
{
	const char *events = unless_empty(options->events),
		   *metrics = unless_empty(options->metrics);

	if (options->flags & ~(uint64_t)(PMUKIT_REGIONS_FORCE_READ | PMUKIT_REGIONS_ALL_THREADS))
		return error_unknown_flag();
	if (!events && !metrics) {
		events = unless_empty(secure_getenv(REGION_EVENTS_VARIABLE));
		metrics = unless_empty(secure_getenv(REGION_METRICS_VARIABLE));
	}
	return region_plan_make(plan, events || metrics ? events : DEFAULT_EVENTS, metrics,
	                        options->flags);
}

struct pmukit_error *pmukit_regions_open(const struct pmukit_regions_options *options,
                                         struct pmukit_regions **regions)
{
	AUTO_POINTER(pmukit_regions_free) struct pmukit_regions *made = calloc(1, sizeof(*made));
	const char *report_path = secure_getenv(REGION_REPORT_VARIABLE);
	const char *simulated = secure_getenv(SIMULATED_REGIONS_VARIABLE);
	struct pmukit_regions_options known;

	TRY_ALLOC(made);
	TRY(options_copy(&known, sizeof(known), options));
	TRY(make_plan(&made->plan, &known));
	made->process = map_wiped_on_fork(sizeof(struct process));
	if (!made->process)
		return errno == ENOMEM
		               ? error_no_memory()
		               : error_system(errno,
		                              "regions need MADV_WIPEONFORK, from Linux 4.14");

	int number = pthread_key_create(&made->key, leave_at_thread_exit);

	if (number)
		return error_system(number, "cannot keep regions for each thread");
	made->has_key = true;
	if (report_path)
		TRY_ALLOC(made->report_path = strdup(report_path));
	if (simulated)
		TRY_ALLOC(made->simulated = strdup(simulated));
	*regions = TAKE(made);
	return NULL;
}

static void report(struct pmukit_regions *regions)
{
	AUTO_POINTER(pmukit_regions_totals_free) struct pmukit_regions_totals *totals = NULL;

	pmukit_error_free(pmukit_regions_read(regions, &totals));
	if (totals)
		region_report_totals(regions->report_path, totals);
}

void pmukit_regions_free(struct pmukit_regions *regions)
{
	if (!regions)
		return;
	if (regions->has_key) {
		struct member *own = pthread_getspecific(regions->key);

		if (own && is_of_this_process(own))
			set_simulated(own, false);
		pthread_key_delete(regions->key);
	}
	if (regions->process) {
		if (regions->report_path && regions->process->generation)
			report(regions);
		vector_for_each(member, &regions->process->members)
			member_free(*member);
		vector_free(&regions->process->members);
		munmap(regions->process, sizeof(struct process));
	}
	region_plan_free(&regions->plan);
	free(regions->report_path);
	free(regions->simulated);
	free(regions);
}

/* Under the lock. */
static struct pmukit_error *enrol(struct pmukit_regions *regions, struct member *member)
{
	struct process *process = regions->process;

	if (!process->generation) {
		process->generation = ++regions->last_generation;
		if (regions->report_path)
			region_report_start(regions->report_path);
	}
	member->process = process;
	member->generation = process->generation;
	TRY(vector_push(&process->members, member));
	if (!pthread_setspecific(regions->key, member))
		return NULL;
	process->members.count--;
	return error_no_memory();
}

static struct pmukit_error *join(struct pmukit_regions *regions, struct member **joined)
{
	AUTO_POINTER(member_free) struct member *member = calloc(1, sizeof(*member));

	TRY_ALLOC(member);
	TRY(region_thread_open(&member->thread, &regions->plan));
	pthread_mutex_lock(&regions->process->lock);

	struct pmukit_error *error = enrol(regions, member);

	pthread_mutex_unlock(&regions->process->lock);
	if (!error)
		*joined = TAKE(member);
	return error;
}

struct pmukit_error *pmukit_region_begin(struct pmukit_regions *regions, const char *name)
{
	struct member *member = pthread_getspecific(regions->key);

	if (!unless_empty(name))
		return error_new(PMUKIT_INVALID, "cannot begin a region that has no name");
	if (!member || !is_of_this_process(member))
		TRY(join(regions, &member));
	if (regions->simulated)
		return step_simulated(regions, member, region_thread_begin, name);
	return region_thread_begin(&member->thread, name);
}

struct pmukit_error *pmukit_region_end(struct pmukit_regions *regions, const char *name)
{
	struct member *member = pthread_getspecific(regions->key);

	if (!name)
		return error_new(PMUKIT_INVALID, "cannot end a region that has no name");
	if (!member || !is_of_this_process(member) || !member->thread.innermost->depth)
		return error_new(PMUKIT_INVALID,
		                 "cannot end region '%s': this thread has none open", name);
	if (regions->simulated)
		return step_simulated(regions, member, region_thread_end, name);
	return region_thread_end(&member->thread, name);
}

/* Under the lock. */
static struct pmukit_error *gather(struct pmukit_regions *regions,
                                   struct pmukit_regions_totals *totals)
{
	vector_for_each(member, &regions->process->members)
		TRY(region_totals_add(totals, &(*member)->thread));
	return region_totals_finish(totals, &regions->plan);
}

struct pmukit_error *pmukit_regions_read(struct pmukit_regions *regions,
                                         struct pmukit_regions_totals **totals)
{
	AUTO_POINTER(pmukit_regions_totals_free)
	struct pmukit_regions_totals *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	pthread_mutex_lock(&regions->process->lock);

	struct pmukit_error *error = gather(regions, made);

	pthread_mutex_unlock(&regions->process->lock);
	if (!error)
		*totals = TAKE(made);
	return error;
}

void pmukit_regions_totals_free(struct pmukit_regions_totals *totals)
{
	if (totals)
		region_totals_free(totals);
	free(totals);
}

const struct pmukit_region_total *pmukit_regions_total(const struct pmukit_regions_totals *totals,
                                                       size_t index)
{
	return index < totals->ordered.count ? &totals->ordered.items[index]->shown : NULL;
}

const struct pmukit_region_total *pmukit_region_thread(const struct pmukit_region_total *total,
                                                       size_t index)
{
	const struct region_total *whole = (const struct region_total *)total;

	return index < whole->threads.count ? &whole->threads.items[index]->shown : NULL;
}

const struct pmukit_region_value *pmukit_region_event(const struct pmukit_region_total *total,
                                                      size_t index)
{
	const struct region_total *whole = (const struct region_total *)total;

	return index < whole->event_count ? &whole->events[index] : NULL;
}

const struct pmukit_region_value *pmukit_region_metric(const struct pmukit_region_total *total,
                                                       size_t index)
{
	const struct region_total *whole = (const struct region_total *)total;

	return index < whole->metric_count ? &whole->metrics[index] : NULL;
}
