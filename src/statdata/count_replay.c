#include "statdata/count_replay.h"

#include "statdata/aggregation.h"

/* Each round gives a row for every event and place, so it must pay for most with readings. */
#define FREE_ROWS (1 << 20)
#define ROWS_FOR_EACH_READING 64

struct replayed_slot {
	size_t index, last_round; /* In its counter's slots; the last that had a reading of it. */
};

static const struct backend file_backend = { .has_pmu = false };

static const char not_recorded[] = "the file has no counts of it: the recorder could not open it";
static const char lacks_readings[] = "the file lacks some of its readings";

void count_replay_free(struct count_replay *replay)
{
	pass_free(&replay->pass);
	measurement_free(&replay->measurement);
	machine_free_at(&replay->machine);
	intern_table_free(&replay->places);
	vector_free(&replay->slots);
	count_reader_free(&replay->reader);
	analysis_free(&replay->analysis);
}

static enum event_kind kind_of(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE   ? EVENT_GENERIC
	       : attr->type == PERF_TYPE_HW_CACHE ? EVENT_CACHE
	       : attr->type == PERF_TYPE_SOFTWARE ? EVENT_SOFTWARE
	                                          : EVENT_PMU;
}

/* The nth event of a name on each PMU shares a row, as the instances of an uncore unit do. */
static struct pmukit_error *find_selector(struct intern_table *seen, struct index_vector *repeats,
                                          struct event *event)
{
	AUTO_TEXT struct text key = { 0 };
	uint32_t id;

	text_printf(&key, "%u %s", event->attr.type, event->name);
	TRY(text_check(&key));
	TRY(intern_add(seen, key.data, key.length, &id));
	if (id >= repeats->count)
		TRY(vector_push(repeats, 0));
	event->selector = repeats->items[id]++;
	return NULL;
}

static struct pmukit_error *list_events(struct count_replay *replay)
{
	struct event_list *list = &replay->measurement.events;
	AUTO(intern_table_free) struct intern_table seen = { 0 };
	AUTO_VECTOR struct index_vector repeats = { 0 };

	TRY(analysis_name_events(&replay->analysis));
	for (size_t i = 0; i < replay->analysis.header->events.count; i++) {
		const struct perf_event_attr *attr =
			&replay->analysis.header->events.items[i]->attr;
		const struct stored_unit *unit = &replay->reader.units[i];
		const char *name = replay->analysis.event_names[i];
		struct event event = { name,
			               name,
			               .leader = i,
			               .kind = kind_of(attr),
			               .attr = *attr,
			               .unencoded_terms = "",
			               .vendor_name = "",
			               .approximation = "",
			               .sampling_terms = "",
			               .scale = unit->scale ?: 1,
			               .unit = unit->name ?: "" };

		TRY_ALLOC(event.pmu_name = arena_substring(&list->arena, name, strcspn(name, "/")));
		TRY(find_selector(&seen, &repeats, &event));
		TRY(vector_push(&list->events, event));
	}
	return NULL;
}

static struct pmukit_error *list_counters(struct count_replay *replay)
{
	struct measurement *measurement = &replay->measurement;

	measurement->shown_count = measurement->events.events.count;
	TRY(schedule_make(&measurement->schedule, &measurement->events, NULL, 0, NULL,
	                  &measurement->target, (struct schedule_options){ 0 }));
	vector_for_each(event, &measurement->events.events) {
		bool is_generic = event->kind == EVENT_GENERIC || event->kind == EVENT_CACHE;

		TRY(vector_push(&replay->pass.counters.counters,
		                (struct counter){ event, event->attr,
		                                  .on_one_core_type = is_generic &&
		                                                      event->attr.config >> 32 &&
		                                                      strchr(event->name, '/') }));
	}
	return NULL;
}

static int compare_cpus(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

static int compare_threads(const void *a, const void *b)
{
	return COMPARE(((const struct target_thread *)a)->tid,
	               ((const struct target_thread *)b)->tid);
}

static struct pmukit_error *find_target(struct count_replay *replay)
{
	const struct count_reader *reader = &replay->reader;
	struct target *target = &replay->measurement.target;
	int *cpus = ARENA_NEW(&target->arena, int, reader->readings.count);

	TRY_ALLOC(target->cpus.items = cpus);
	for (size_t i = 0; i < reader->readings.count; i++)
		cpus[i] = reader->readings.items[i].cpu;
	qsort(cpus, reader->readings.count, sizeof(*cpus), compare_cpus);
	for (size_t i = 0; i < reader->readings.count; i++)
		if (cpus[i] > (target->cpus.count ? cpus[target->cpus.count - 1] : -1))
			cpus[target->cpus.count++] = cpus[i];
	vector_for_each(thread, &reader->threads)
		if (thread->tid >= 0)
			TRY(vector_push(&target->threads,
			                (struct target_thread){ thread->tid, thread->name }));
	vector_sort(&target->threads, compare_threads);
	target->kind = target->cpus.count ? TARGET_CPUS : TARGET_TASKS;
	return NULL;
}

static struct pmukit_error *settle_aggregation(struct count_replay *replay,
                                               struct measure_options *options)
{
	struct recording *recording = replay->analysis.recording;
	struct target *target = &replay->measurement.target;
	uint64_t level = replay->reader.settings[SETTING_CACHE_LEVEL];

	if (!options->aggregation && replay->reader.readings.count) {
		options->aggregation = stored_aggregation(&replay->reader);
		options->cache_level = level < LAST_CACHE_LEVEL ? (int)level : 0;
	}
	if (options->aggregation == AGGREGATE_THREAD)
		return target->threads.count ? NULL
		                             : error_new(PMUKIT_INVALID,
		                                         "--per-thread needs a file of tasks, and "
		                                         "this one is of CPUs");
	if (options->aggregation && !target->cpus.count)
		return error_new(PMUKIT_INVALID,
		                 "-A and every --per option but --per-thread need a "
		                 "file of CPUs: record with -a or -C");
	if (options->aggregation <= AGGREGATE_CPU)
		return NULL;
	TRY(recording_topology(recording, &replay->machine));
	if (!replay->machine) {
		TRY(notices_add(recording_notices(recording), NOTICE_FALLBACK, "-A needs none",
		                "the counts come with no topology, so this machine's is used"));
		TRY(machine_open(NULL, &replay->machine));
	}
	target->machine = replay->machine;
	return NULL;
}

struct pmukit_error *count_replay_open(struct count_replay *replay, const char *path,
                                       struct measure_options *options)
{
	replay->measurement.options = options;
	replay->measurement.backend = replay->pass.backend = &file_backend;
	TRY(recording_open(path, &replay->analysis.recording));
	replay->analysis.header = recording_header(replay->analysis.recording);
	replay->reader.recording = replay->analysis.recording;
	TRY(count_reader_next(&replay->reader, &replay->has_round));
	TRY(list_events(replay));
	TRY(find_target(replay));
	TRY(list_counters(replay));
	return settle_aggregation(replay, options);
}

static struct pmukit_error *take_reading(struct count_replay *replay,
                                         const struct stored_reading *reading)
{
	struct counter *counter = &replay->pass.counters.counters.items[reading->event];
	const uint32_t key[] = { reading->event, reading->thread, (uint32_t)reading->cpu };
	struct counter_place place = { replay->reader.threads.items[reading->thread].tid,
		                       reading->cpu, false };
	uint32_t id;

	TRY(intern_add(&replay->places, key, sizeof(key), &id));
	if (id == replay->slots.count) {
		TRY(vector_push(&replay->slots, (struct replayed_slot){ counter->slots.count, 0 }));
		TRY(vector_push(&counter->slots, (struct counter_slot){ place, .fd = -1 }));
	}

	struct replayed_slot *known = &replay->slots.items[id];
	struct counter_slot *slot = &counter->slots.items[known->index];

	if (known->last_round + 1 != replay->reader.round)
		counter->obstacle = lacks_readings;
	else if (reading->total.value < slot->origin.value)
		counter->obstacle = "its total went down, so it is a level and no count";
	known->last_round = replay->reader.round;
	slot->latest = reading->total;
	if (counter->on_one_core_type && place.cpu < 0 &&
	    reading->total.running < reading->total.enabled)
		counter->note =
			"scaled by its times alone, which in perf's files includes the time "
			"on other kinds of core";
	return NULL;
}

static struct pmukit_error *take_round(struct count_replay *replay)
{
	const struct count_reader *reader = &replay->reader;
	struct counter_set *set = &replay->pass.counters;

	vector_for_each(counter, &set->counters) {
		counter->obstacle = NULL;
		vector_for_each(slot, &counter->slots)
			slot->origin = slot->latest;
	}
	vector_for_each(reading, &reader->readings)
		TRY(take_reading(replay, reading));
	for (size_t i = 0; i < replay->slots.count; i++) {
		const uint32_t *event = (const void *)replay->places.keys.items[i].bytes;

		if (replay->slots.items[i].last_round != reader->round)
			set->counters.items[*event].obstacle = lacks_readings;
	}
	vector_for_each(counter, &set->counters)
		if (!counter->slots.count)
			counter->obstacle = not_recorded;
	replay->readings += reader->readings.count;
	replay->work +=
		set->counters.count + replay->slots.count + replay->measurement.target.cpus.count;
	if (replay->work > FREE_ROWS + ROWS_FOR_EACH_READING * replay->readings)
		return error_new(PMUKIT_LIMIT, "%s is past the limit of %d rows for each reading",
		                 replay->analysis.header->path, ROWS_FOR_EACH_READING);
	counter_set_scale(set);
	return NULL;
}

struct pmukit_error *count_replay_next(struct count_replay *replay, struct results *results)
{
	struct count_reader *reader = &replay->reader;

	if (!replay->has_round)
		TRY(count_reader_next(reader, &replay->has_round));
	if (!replay->has_round)
		return NULL;
	replay->has_round = false;
	TRY(take_round(replay));
	replay->pass.elapsed = reader->time - replay->last_time;
	replay->last_time = reader->time;
	results->timestamp = reader->is_final ? 0 : reader->time;
	return results_fill(results, &replay->measurement, &replay->pass);
}
