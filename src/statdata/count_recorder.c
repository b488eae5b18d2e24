#include "statdata/count_recorder.h"

#include "record/describe.h"
#include "statdata/aggregation.h"

#define CPU_MAP_OF_ENTRIES 0
#define MOST_THREADS ((UINT16_MAX - 2 * sizeof(uint64_t)) / (sizeof(uint64_t) + THREAD_NAME_SIZE))

void count_recorder_free(struct count_recorder *recorder)
{
	vector_for_each(event, &recorder->events)
		vector_free(&event->ids);
	vector_free(&recorder->events);
	vector_free(&recorder->totals);
	writer_free(&recorder->writer);
	destination_free(&recorder->destination);
	arena_free(&recorder->arena);
}

static struct pmukit_error *add_event(struct count_recorder *recorder,
                                      const struct counter *counter)
{
	struct written_event event = { .attr = counter->attr };
	AUTO_TEXT struct text name = { 0 };

	counter_add_name(counter, true, &name);
	TRY(text_check(&name));
	TRY_ALLOC(event.name = arena_string(&recorder->arena, text_string(&name)));
	/* perf knows these by name. */
	if (counter->event->kind == EVENT_TOOL) {
		event.attr.type = PERF_TYPE_SOFTWARE;
		event.attr.config = PERF_COUNT_SW_DUMMY;
	}
	/* perf wants ids in a file of several events, and its script wants no fields in a pipe. */
	event.attr.sample_type = recorder->writer.is_stream ? 0 : PERF_SAMPLE_IDENTIFIER;
	event.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	TRY(vector_push(&recorder->events, event));
	return vector_push(&vector_last(&recorder->events)->ids, recorder->events.count);
}

static void put_u16(struct text *bytes, uint16_t value)
{
	text_add_bytes(bytes, &value, sizeof(value));
}

static void end_padded(struct text *bytes, size_t start)
{
	put_zeros(bytes, -(bytes->length - start) % sizeof(uint64_t));
	put_record_end(bytes, start);
}

static size_t start_update(struct text *bytes, enum event_update kind, uint64_t id)
{
	size_t start = put_record_start(bytes, RECORD_EVENT_UPDATE, 0);

	put_u64(bytes, kind);
	put_u64(bytes, id);
	return start;
}

static void put_updates(struct text *bytes, const struct counter *counter, uint64_t id,
                        const struct target *target)
{
	bool is_clock = event_is_clock(counter->event);
	const char *unit = is_clock ? "msec" : counter->event->unit;
	double scale = is_clock ? 1e-6 : counter->event->scale;
	size_t start;

	if (*unit) {
		start = start_update(bytes, EVENT_UPDATE_UNIT, id);
		put_padded(bytes, unit, sizeof(uint64_t));
		put_record_end(bytes, start);
	}
	if (scale != 1) {
		start = start_update(bytes, EVENT_UPDATE_SCALE, id);
		text_add_bytes(bytes, &scale, sizeof(scale));
		put_record_end(bytes, start);
	}
	if (target->kind != TARGET_CPUS || !counter->slots.count ||
	    counter->slots.count == target->cpus.count)
		return;
	start = start_update(bytes, EVENT_UPDATE_CPUS, id);
	put_u16(bytes, CPU_MAP_OF_ENTRIES);
	put_u16(bytes, counter->slots.count);
	vector_for_each(slot, &counter->slots)
		put_u16(bytes, slot->place.cpu);
	end_padded(bytes, start);
}

static void put_thread(struct text *bytes, int tid, const char *name)
{
	size_t length = strnlen(name, THREAD_NAME_SIZE - 1);

	put_u64(bytes, (uint64_t)(int64_t)tid);
	text_add_bytes(bytes, name, length);
	put_zeros(bytes, THREAD_NAME_SIZE - length);
}

static void put_target(struct text *bytes, const struct count_job *job)
{
	const struct target *target = &job->measurement.target;
	size_t start = put_record_start(bytes, RECORD_THREAD_MAP, 0);

	put_u64(bytes, MAX(target->threads.count, 1));
	vector_for_each(thread, &target->threads)
		put_thread(bytes, thread->tid, thread->name);
	if (target->kind == TARGET_WORKLOAD)
		put_thread(bytes, target->workload_pid, basename(job->options.command[0]));
	if (target->kind == TARGET_CPUS)
		put_thread(bytes, -1, "");
	put_record_end(bytes, start);

	start = put_record_start(bytes, RECORD_CPU_MAP, 0);
	put_u16(bytes, CPU_MAP_OF_ENTRIES);
	put_u16(bytes, MAX(target->cpus.count, 1));
	vector_for_each(cpu, &target->cpus)
		put_u16(bytes, *cpu);
	if (!target->cpus.count)
		put_u16(bytes, UINT16_MAX);
	end_padded(bytes, start);
}

static void put_settings(struct text *bytes, const struct count_job *job)
{
	const struct measure_options *options = job->measurement.options;
	const uint64_t settings[SETTING_COUNT] = {
		[SETTING_AGGREGATION] = aggregation_code(options->aggregation),
		[SETTING_INTERVAL] = job->options.interval_ms,
		[SETTING_SCALES] = true,
		[SETTING_CACHE_LEVEL] = options->cache_level ?: LAST_CACHE_LEVEL,
	};
	size_t start = put_record_start(bytes, RECORD_STAT_CONFIG, 0);

	put_u64(bytes, SETTING_COUNT);
	array_for_each(setting, settings) {
		put_u64(bytes, setting - settings);
		put_u64(bytes, *setting);
	}
	put_record_end(bytes, start);
}

/* Only opening the counters settles their names and attrs. */
static struct pmukit_error *start_file(struct count_recorder *recorder, const struct count_job *job,
                                       const struct pass *pass, struct text *bytes)
{
	const struct target *target = &job->measurement.target;
	struct writer *writer = &recorder->writer;

	vector_for_each(counter, &pass->counters.counters) {
		TRY(add_event(recorder, counter));
		put_updates(bytes, counter, recorder->events.count, target);
	}
	put_target(bytes, job);
	put_settings(bytes, job);
	TRY(writer_start(writer, &recorder->events));
	return destination_commit(&recorder->destination);
}

/* What gives the slot's count when it is scaled by its times alone, which is all that a file has.
 */
static struct reading plain_reading(const struct counter *counter, const struct counter_slot *slot)
{
	struct reading raw = reading_since(slot->latest, slot->origin);
	const struct count *count = &slot->count;

	if (count->status == COUNT_NEVER_RAN)
		return (struct reading){ .enabled = count->unobserved };
	if (count->status == COUNT_MEASURED)
		return (struct reading){ count->value, count->running, count->running };
	if (counter->on_one_core_type && raw.value)
		raw.enabled = scale_by_ratio(raw.running, count->value, raw.value);
	return raw;
}

static void add_reading(struct reading *total, struct reading more)
{
	total->value += more.value;
	total->enabled += more.enabled;
	total->running += more.running;
}

static void put_reading(struct text *bytes, uint64_t id, int cpu, size_t thread,
                        const struct reading *total)
{
	size_t start = put_record_start(bytes, RECORD_STAT, 0);

	put_u64(bytes, id);
	put_u32(bytes, cpu);
	put_u32(bytes, thread);
	put_u64(bytes, total->value);
	put_u64(bytes, total->enabled);
	put_u64(bytes, total->running);
	put_record_end(bytes, start);
}

static void put_counter(struct text *bytes, const struct target *target, const struct pass *pass,
                        const struct counter *counter, struct reading *totals)
{
	uint64_t id = counter - pass->counters.counters.items + 1;
	struct count_row tool = { .event = counter->event };

	if (counter->event->kind == EVENT_TOOL) {
		row_fill_from_tool(&tool, pass, true);
		add_reading(totals,
		            (struct reading){ tool.count.value, pass->elapsed, pass->elapsed });
		if (count_has_value(&tool.count))
			put_reading(bytes, id, target->cpus.count ? target->cpus.items[0] : -1, 0,
			            totals);
	}
	for (size_t i = 0; !counter->obstacle && i < counter->slots.count; i++) {
		const struct counter_slot *slot = &counter->slots.items[i];
		int cpu = slot->place.cpu;
		/* A file of tasks has no CPUs, so a PMU that counts the machine gets one sum. */
		bool is_summed = target->kind != TARGET_CPUS && cpu >= 0;
		struct reading *total = is_summed ? totals : totals + i;

		add_reading(total, plain_reading(counter, slot));
		if (!is_summed || i + 1 == counter->slots.count)
			put_reading(bytes, id, is_summed ? -1 : cpu, cpu < 0 ? i : 0, total);
	}
}

static struct pmukit_error *take_pass(void *context, const struct count_job *job,
                                      const struct pass *pass, uint64_t timestamp)
{
	struct count_recorder *recorder = context;
	AUTO_TEXT struct text bytes = { 0 };
	size_t used = 0;

	if (!recorder->events.count)
		TRY(start_file(recorder, job, pass, &bytes));
	vector_for_each(counter, &pass->counters.counters) {
		size_t first = used;

		used += MAX(counter->slots.count, 1);
		while (recorder->totals.count < used)
			TRY(vector_push(&recorder->totals, (struct reading){ 0 }));
		put_counter(&bytes, &job->measurement.target, pass, counter,
		            recorder->totals.items + first);
	}

	size_t start = put_record_start(&bytes, RECORD_STAT_ROUND, 0);

	put_u64(&bytes, timestamp ? ROUND_INTERVAL : ROUND_FINAL);
	put_u64(&bytes, timestamp ?: pass->elapsed);
	put_record_end(&bytes, start);
	TRY(text_check(&bytes));
	return writer_add_records(&recorder->writer, bytes.data, bytes.length);
}

static struct pmukit_error *prepare(void *context, const struct count_job *job)
{
	const struct measurement *measurement = &job->measurement;
	struct count_recorder *recorder = context;
	struct machine *machine = measurement->target.machine;
	struct writer *writer = &recorder->writer;

	if (measurement->target.threads.count > MOST_THREADS)
		return error_new(PMUKIT_LIMIT,
		                 "the format holds at most %zu threads; use stat -j -o FILE",
		                 MOST_THREADS);
	TRY(destination_create_draft(&recorder->destination, recorder->path));
	writer->fd = recorder->destination.fd;
	writer->name = strcmp(recorder->path, "-") ? recorder->path : "standard output";
	writer->is_stream = recorder->destination.is_stream;
	writer_feature(writer, FEATURE_STAT);
	TRY(describe_host(writer, machine,
	                  &(struct record_settings){ .command_line = recorder->command_line }));
	/* perf wants tracepoints' formats in a file, and cannot step over them in a pipe. */
	if (!writer->is_stream)
		TRY(describe_tracepoints(writer, machine, &measurement->events));
	return describe_topology(writer, machine);
}

struct pmukit_error *count_recorder_open(struct count_recorder *recorder,
                                         struct count_job_options *job)
{
	job->observer = (struct count_observer){ prepare, take_pass, recorder };
	return destination_open(&recorder->destination, recorder->path);
}

struct pmukit_error *count_recorder_close(struct count_recorder *recorder)
{
	if (!recorder->writer.size)
		return NULL;
	TRY(writer_finish(&recorder->writer));
	return destination_close(&recorder->destination, recorder->writer.name);
}
