#include "api/handles.h"

#include "base/scan.h"
#include "measure/results.h"
#include <pthread.h>
#include <sys/mman.h>

#define KNOWN_FLAGS \
	(PMUKIT_COUNTERS_INHERIT | PMUKIT_COUNTERS_START_ON_EXEC | PMUKIT_COUNTERS_ALLOW_MISSING | \
	 PMUKIT_COUNTERS_FORCE_READ)

struct pmukit_counters {
	struct pass pass;
	size_t event_count;
	/* By event, if each is one slot that needs no other to be scaled. Otherwise NULL. */
	const struct counter_slot **plain_slots;
	VECTOR(const struct counter *) summed; /* The counters behind the events. */
	struct count *sums;                    /* By event. */

	/* NULL unless pages were asked for. The child of a fork finds it false, and has no pages.
	 */
	bool *has_pages;
	pthread_t owner;

	struct measure_options options;
	struct measurement measurement;
	struct results results;
	const struct count_row **rows; /* By event. The metrics' follow those in the results. */
	struct arena arena;
};

DEFINE_AUTO_POINTER(pmukit_counters_free, struct pmukit_counters)

static struct pmukit_error *check_options(const struct pmukit_counters_options *given)
{
	const char *fault = NULL;

	if (given->flags & ~(uint64_t)KNOWN_FLAGS)
		return error_unknown_flag();
	if (!unless_empty(given->events) && !unless_empty(given->metrics))
		fault = "name events or metrics to count";
	else if (given->pid < 0 || given->tid < 0)
		fault = "a pid or tid cannot be negative; to count every task, set cpus";
	else if (!!given->pid + !!given->tid + (given->cpus || given->cgroup) > 1)
		fault = "count a pid, a tid, or CPUs and a cgroup, not several of them";
	else if (given->flags & PMUKIT_COUNTERS_START_ON_EXEC && !given->pid)
		fault = "PMUKIT_COUNTERS_START_ON_EXEC needs a pid";
	else if (given->cgroup && strchr(given->cgroup, ','))
		fault = "a set counts one cgroup, whose name cannot have a comma";
	return fault ? error_new(PMUKIT_INVALID, "%s", fault) : NULL;
}

static struct pmukit_error *plan(struct pmukit_counters *counters,
                                 const struct pmukit_counters_options *given)
{
	struct measure_options *options = &counters->options;
	struct target_options *target = &options->target;
	bool on_exec = given->flags & PMUKIT_COUNTERS_START_ON_EXEC;
	const char *id = arena_printf(&counters->arena, "%d", given->pid ?: given->tid);

	TRY_ALLOC(id);
	*options = (struct measure_options){ .inherit = given->flags & PMUKIT_COUNTERS_INHERIT,
		                             .is_for_program = true,
		                             .merging = MERGE_ALL,
		                             .shown = SHOW_NAMED_EVENTS };
	target->pids = given->pid && !on_exec ? id : NULL;
	target->tids = given->tid ? id : NULL;
	target->all_cpus = given->cpus ? name_equal(given->cpus, "all") : given->cgroup != NULL;
	if (given->cpus && !target->all_cpus)
		TRY_ALLOC(target->cpus = arena_string(&counters->arena, given->cpus));
	if (unless_empty(given->events))
		TRY(vector_push(&options->events, given->events));
	if (unless_empty(given->metrics))
		TRY(vector_push(&options->metrics, given->metrics));
	if (given->cgroup)
		TRY(vector_push(&options->cgroups,
		                (struct cgroup_option){ *given->cgroup ? given->cgroup : "/", 0 }));
	TRY(measurement_plan(&counters->measurement, options));
	counters->measurement.target.workload_pid = on_exec ? given->pid : 0;
	counters->event_count = counters->measurement.named_selectors;
	return NULL;
}

static struct pmukit_error *open_pass(struct pmukit_counters *counters, uint64_t flags)
{
	const struct measurement *measurement = &counters->measurement;
	struct counter_options options = { .enable_on_exec = flags & PMUKIT_COUNTERS_START_ON_EXEC,
		                           .has_clocks = true };

	/* Before Linux 4.14 a fork could not be noticed, and read() serves. */
	if (measurement->target.kind == TARGET_WORKLOAD &&
	    !(flags & ~PMUKIT_COUNTERS_ALLOW_MISSING))
		counters->has_pages = map_wiped_on_fork(sizeof(bool));
	if (counters->has_pages)
		options.maps_pages = *counters->has_pages = true;
	counters->owner = pthread_self();
	TRY(pass_prepare(&counters->pass, measurement, 0, &measurement->target));
	TRY(pass_open(&counters->pass, measurement, &measurement->target, options));
	return options.enable_on_exec ? pass_start(&counters->pass) : NULL;
}

static bool is_plain(const struct counter *counter)
{
	return counter->slots.count == 1 && !counter->obstacle && !counter->on_one_core_type &&
	       !counter->event->snapshot && !(counter->leader ?: counter)->attr.pinned;
}

/* Settles now what a read would otherwise have to look for. */
static struct pmukit_error *prepare_reads(struct pmukit_counters *counters)
{
	const struct schedule *schedule = &counters->measurement.schedule;
	const struct counter_set *set = &counters->pass.counters;
	size_t count = counters->event_count;
	bool all_plain = true;

	TRY_ALLOC(counters->sums = ARENA_NEW(&counters->arena, struct count, count));
	TRY_ALLOC(counters->rows = ARENA_NEW(&counters->arena, const struct count_row *, count));
	for (size_t i = 0; i < counters->measurement.shown_count; i++) {
		size_t instance = schedule->events.items[i].instances.items[0];
		const struct counter *counter =
			&set->counters.items[schedule->instances.items[instance].position];

		if (!counter_is_for_other_cpus(set, counter))
			TRY(vector_push(&counters->summed, counter));
		all_plain &= is_plain(counter);
	}
	if (!all_plain || counters->summed.count != count)
		return NULL;
	TRY_ALLOC(counters->plain_slots =
	                  ARENA_NEW(&counters->arena, const struct counter_slot *, count));
	vector_for_each(counter, &counters->summed)
		counters->plain_slots[(*counter)->event->selector] = (*counter)->slots.items;
	return NULL;
}

static struct pmukit_error *refuse_missing(const struct pmukit_counters *counters)
{
	vector_for_each(counter, &counters->summed)
		if ((*counter)->obstacle)
			return error_cannot_count(*counter);
	vector_for_each(row, &counters->results.rows)
		if (row->value.status == PMUKIT_UNAVAILABLE && row->event)
			return error_new(PMUKIT_UNSUPPORTED, "cannot count %s: %s", row->value.name,
			                 row->value.reason);
	return NULL;
}

struct pmukit_error *pmukit_counters_open(const struct pmukit_counters_options *options,
                                          struct pmukit_counters **counters)
{
	AUTO_POINTER(pmukit_counters_free) struct pmukit_counters *made = calloc(1, sizeof(*made));
	struct pmukit_counters_options known;

	TRY_ALLOC(made);
	TRY(options_copy(&known, sizeof(known), options));
	TRY(check_options(&known));
	TRY(plan(made, &known));
	TRY(open_pass(made, known.flags));
	TRY(prepare_reads(made));
	TRY(pmukit_counters_evaluate(made));
	if (!(known.flags & PMUKIT_COUNTERS_ALLOW_MISSING))
		TRY(refuse_missing(made));
	*counters = TAKE(made);
	return NULL;
}

void pmukit_counters_free(struct pmukit_counters *counters)
{
	if (!counters)
		return;
	/* In the child of a fork, something else may lie where the pages were. */
	if (counters->has_pages && !*counters->has_pages)
		vector_for_each(counter, &counters->pass.counters.counters)
			vector_for_each(slot, &counter->slots)
				slot->page = NULL;
	if (counters->has_pages)
		munmap(counters->has_pages, sizeof(bool));
	results_free(&counters->results);
	pass_free(&counters->pass);
	measurement_free(&counters->measurement);
	measure_options_free(&counters->options);
	vector_free(&counters->summed);
	arena_free(&counters->arena);
	free(counters);
}

struct pmukit_error *pmukit_counters_start(struct pmukit_counters *counters)
{
	return pass_enable(&counters->pass, true);
}

struct pmukit_error *pmukit_counters_stop(struct pmukit_counters *counters)
{
	return pass_enable(&counters->pass, false);
}

struct pmukit_error *pmukit_counters_reset(struct pmukit_counters *counters)
{
	TRY(pass_read(&counters->pass));
	pass_reset(&counters->pass);
	return NULL;
}

size_t pmukit_counters_event_count(const struct pmukit_counters *counters)
{
	return counters->event_count;
}

static struct pmukit_count publish(struct count count)
{
	return (struct pmukit_count){ count_has_value(&count) ? count_total(&count) : 0,
		                      count.enabled, count.running, status_of_count(count.status) };
}

static void add_up(struct pmukit_counters *counters)
{
	struct pass *pass = &counters->pass;

	counter_set_scale(&pass->counters);
	memset(counters->sums, 0, counters->event_count * sizeof(*counters->sums));
	vector_for_each(entry, &counters->summed) {
		const struct counter *counter = *entry;
		struct count *sum = &counters->sums[counter->event->selector];

		vector_for_each(slot, &counter->slots)
			count_add(sum, &slot->count);
		if (event_is_duration(counter->event)) {
			pass_tick(pass);
			*sum = (struct count){ COUNT_MEASURED, pass->elapsed, pass->elapsed,
				               pass->elapsed, 0 };
		} else if (!counter->slots.count) {
			sum->status = COUNT_UNAVAILABLE;
		}
	}
}

struct pmukit_error *pmukit_counters_read(struct pmukit_counters *counters,
                                          struct pmukit_count *counts, size_t count)
{
	bool uses_pages = counters->has_pages && *counters->has_pages &&
	                  pthread_equal(counters->owner, pthread_self());
	const struct counter_slot **slots = counters->plain_slots;

	if (count > counters->event_count)
		return error_new(PMUKIT_INVALID, "cannot read %zu counts from a set of %zu", count,
		                 counters->event_count);
	TRY(counter_set_fetch(&counters->pass.counters, uses_pages));
	if (!slots)
		add_up(counters);
	for (size_t i = 0; i < count; i++)
		counts[i] = publish(slots ? count_from_reading(reading_since(slots[i]->latest,
		                                                             slots[i]->origin))
		                          : counters->sums[i]);
	return NULL;
}

struct pmukit_error *pmukit_counters_evaluate(struct pmukit_counters *counters)
{
	AUTO(results_free) struct results results = { 0 };

	TRY(pass_read(&counters->pass));
	TRY(results_fill(&results, &counters->measurement, &counters->pass));
	TRY(results_finish(&results, &counters->measurement));
	results_free(&counters->results);
	counters->results = results;
	results = (struct results){ 0 };
	vector_for_each(row, &counters->results.rows)
		if (row->event)
			counters->rows[row->event->selector] = row;
	return NULL;
}

const struct pmukit_value *pmukit_counters_event(const struct pmukit_counters *counters,
                                                 size_t index)
{
	return index < counters->event_count ? &counters->rows[index]->value : NULL;
}

const struct pmukit_value *pmukit_counters_metric(const struct pmukit_counters *counters,
                                                  size_t index)
{
	const struct count_rows *rows = &counters->results.rows;

	return index < rows->count - counters->event_count
	               ? &rows->items[counters->event_count + index].value
	               : NULL;
}
