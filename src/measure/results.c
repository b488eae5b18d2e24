#include "measure/results.h"

#include "base/intern.h"
#include "base/scan.h"
#include "count/open.h"
#include "event/uprobe_syntax.h"
#include "machine/placement.h"
#include <errno.h>
#include <string.h>

#define ONE_CPU_FOLDER "/sys/devices/system/cpu/cpu%d"

struct builder {
	struct results *results;
	const struct schedule *schedule;
	const struct target *target;
	const struct measure_options *options;
	struct intern_table units, events, cells; /* A cell's id is its row's index. */
	struct intern_table row_cpus;
	struct text scratch;
};

static void builder_free(struct builder *builder)
{
	intern_table_free(&builder->units);
	intern_table_free(&builder->events);
	intern_table_free(&builder->cells);
	intern_table_free(&builder->row_cpus);
	text_free(&builder->scratch);
}

void results_free(struct results *results)
{
	vector_free(&results->rows);
	arena_free(&results->arena);
}

static int compare_tid_to_thread(const void *tid, const void *thread)
{
	return COMPARE(*(const int *)tid, ((const struct target_thread *)thread)->tid);
}

static void label_thread(const struct target *target, struct counter_place place,
                         struct text *label)
{
	const struct target_thread *thread =
		bsearch(&place.pid, target->threads.items, target->threads.count, sizeof(*thread),
	                compare_tid_to_thread);

	if (thread)
		text_printf(label, "%s-%d", thread->name, thread->tid);
	else
		text_add(label, "all");
}

static const char *topology_source(const struct machine *machine)
{
	return machine_has_files(machine) ? "sysfs" : "the recording";
}

static struct pmukit_error *label_cluster(struct machine *machine, int cpu, struct text *label)
{
	const char *text;
	int id;

	TRY(machine_read(machine, &text, ONE_CPU_FOLDER "/topology/cluster_id", cpu));
	if (!text || !parse_int(text, &id))
		return error_new(PMUKIT_UNSUPPORTED,
		                 "%s names no cluster for CPU %d; use --per-core",
		                 topology_source(machine), cpu);
	text_printf(label, "-CLS%d", id);
	return NULL;
}

static struct pmukit_error *label_cache(struct machine *machine, int cpu, int wanted,
                                        struct text *label)
{
	struct cpu_caches caches;

	TRY(machine_caches(machine, cpu, &caches));
	for (int level = MAX_CACHE_LEVEL; level; level--) {
		if (caches.levels & BIT(level) && (!wanted || level == wanted)) {
			text_printf(label, "-L%d-ID%d", level, caches.first_cpu[level]);
			return NULL;
		}
	}
	return error_new(PMUKIT_UNSUPPORTED, "%s names no such cache for CPU %d; use --per-core",
	                 topology_source(machine), cpu);
}

static struct pmukit_error *label_unit(const struct builder *builder, enum aggregation aggregation,
                                       struct counter_place place, struct text *label)
{
	const struct target *target = builder->target;
	const struct topology *topology;

	if (aggregation == AGGREGATE_THREAD)
		label_thread(target, place, label);
	if (aggregation == AGGREGATE_CPU)
		text_printf(label, "%d", place.cpu);
	if (aggregation < AGGREGATE_CORE || aggregation > AGGREGATE_NODE)
		return NULL;
	TRY(machine_topology(target->machine, &topology));

	const struct cpu_place *cpu = topology_find(topology, place.cpu);

	if (!cpu || (aggregation == AGGREGATE_CORE && cpu->core < 0))
		return error_new(PMUKIT_UNSUPPORTED, "%s does not say where CPU %d is; use -A",
		                 topology_source(target->machine), place.cpu);
	/* A machine that names no node, socket or die has one. */
	if (aggregation == AGGREGATE_NODE)
		text_printf(label, "N%d", MAX(cpu->node, 0));
	else
		text_printf(label, "S%d", MAX(cpu->socket, 0));
	if (aggregation <= AGGREGATE_DIE)
		text_printf(label, "-D%d", MAX(cpu->die, 0));
	if (aggregation == AGGREGATE_CORE)
		text_printf(label, "-C%d", cpu->core);
	if (aggregation == AGGREGATE_CACHE)
		return label_cache(target->machine, place.cpu, builder->options->cache_level,
		                   label);
	return aggregation == AGGREGATE_CLUSTER ? label_cluster(target->machine, place.cpu, label)
	                                        : NULL;
}

static struct pmukit_error *find_unit(struct builder *builder, enum aggregation aggregation,
                                      struct counter_place place, uint32_t *index)
{
	struct text *label = &builder->scratch;

	text_truncate(label, 0);
	TRY(label_unit(builder, aggregation, place, label));
	TRY(text_check(label));
	return intern_add(&builder->units, text_string(label), label->length, index);
}

static const char *note_on(const struct counter *counter, const struct target *target)
{
	if (counter->misfit && !counter->obstacle)
		return "its group was split: the kernel refused it there";
	vector_for_each(slot, &counter->slots)
		if (counter->lost_pin && slot->count.running)
			return "it is pinned, and lost its counter; the time without one is "
			       "extrapolated";
	if (counter->lacks_core_time)
		return "not scaled to the whole run: it counts only while the target is on this "
		       "kind of core, and is too low if it took turns there";
	if (target->kind != TARGET_CPUS && counter->slots.count &&
	    counter->slots.items[0].place.cpu >= 0)
		return "counted for the whole machine: its PMU cannot follow a task";
	if (counter->event->kind == EVENT_TRACEPOINT && counter->event->attr.exclude_kernel &&
	    !starts_uprobe(counter->event->name))
		return "user code only: most tracepoints fire in the kernel, and so count 0";
	return NULL;
}

struct pmukit_error *row_add_note(struct count_row *row, struct results *results, const char *label,
                                  const char *note)
{
	const char *old = row->value.note;

	if (note && *note)
		TRY_ALLOC(row->value.note = arena_printf(&results->arena, "%s%s%s%s", old ?: "",
		                                         old ? "; " : "", label, note));
	return NULL;
}

static struct pmukit_error *add_notes(struct builder *builder,
                                      const struct event_instance *instance,
                                      const struct pass *pass, struct count_row *row)
{
	const struct counter *counter = &pass->counters.counters.items[instance->position];
	const char *const notes[] = {
		counter->obstacle ? NULL : counter->note,
		note_on(counter, builder->target),
		guest_mode_change(row->event, &counter->attr),
		builder->schedule->events.items[instance->event].note,
		pass->cpus_have_changed && counter->slots.count && !counter->obstacle
			? "a CPU went offline or came online, and was not counted from then on"
			: NULL,
	};

	TRY(row_add_note(row, builder->results, "approximate: ", row->event->approximation));
	array_for_each(note, notes)
		TRY(row_add_note(row, builder->results, "", *note));
	return NULL;
}

/* Counters with the same key share their rows. */
static struct pmukit_error *name_row(struct builder *builder, const struct counter *counter,
                                     size_t event_index, struct count_row *row)
{
	enum row_merging merging = builder->options->merging;
	struct text *key = &builder->scratch;

	text_truncate(key, 0);
	if (merging == MERGE_ALL)
		counter_add_typed_name(counter, key);
	else
		counter_add_name(counter, merging != MERGE_NONE_AND_LABEL, key);
	TRY(text_check(key));
	TRY_ALLOC(row->value.name = arena_string(&builder->results->arena, key->data));
	if (row->operand != NO_OPERAND || merging == MERGE_ALL)
		text_truncate(key, 0);
	if (row->operand != NO_OPERAND)
		text_printf(key, "%zu", row->operand);
	else
		text_printf(key, " %zu",
		            merging == MERGE_NONE ? event_index : row->event->selector);
	TRY(text_check(key));
	return intern_add(&builder->events, key->data, key->length, &row->event_index);
}

/* What all of a counter's rows share. */
static struct count_row describe_counter(const struct builder *builder,
                                         const struct counter *counter)
{
	const struct event *event = counter->event;
	const struct target_cgroup *cgroup = target_cgroup(builder->target, event);
	enum aggregation aggregation = builder->options->aggregation;
	struct count_row row = {
		.value = { .scale = event->scale, .unit = event->unit },
		.event = event,
		.aggregation = event->per_core && aggregation == AGGREGATE_CPU ? AGGREGATE_CORE
		                                                               : aggregation,
		.cgroup = cgroup ? cgroup->name : NULL,
		.excludes_user = counter->attr.exclude_user,
		.excludes_kernel = counter->attr.exclude_kernel,
		.on_one_core_type = counter->on_one_core_type,
	};

	if (event_is_clock(event)) {
		row.value.scale = builder->options->is_for_program ? 1 : 1e-6;
		row.value.unit = builder->options->is_for_program ? "ns" : "msec";
	}
	return row;
}

static struct pmukit_error *find_row(struct builder *builder, struct count_row model,
                                     struct counter_place place, struct count_row **row)
{
	struct results *results = builder->results;
	uint32_t index, pair;

	TRY(find_unit(builder, model.aggregation, place, &model.unit_index));

	uint32_t cell[] = { model.unit_index, model.event_index };

	TRY(intern_add(&builder->cells, cell, sizeof(cell), &index));
	if (index == results->rows.count) {
		model.unit_label = builder->units.keys.items[model.unit_index].bytes;
		TRY_ALLOC(model.unit_label = arena_string(&results->arena, model.unit_label));
		TRY(vector_push(&results->rows, model));
	}
	*row = &results->rows.items[index];

	uint32_t row_cpu[] = { index, (uint32_t)place.cpu };
	size_t known = builder->row_cpus.keys.count;

	TRY(intern_add(&builder->row_cpus, row_cpu, sizeof(row_cpu), &pair));
	(*row)->cpu_count += pair == known;
	return NULL;
}

/* Where to show an event that has no place of its own. */
static struct counter_place first_place(const struct target *target)
{
	return (struct counter_place){ .pid = target->threads.count ? target->threads.items[0].tid
		                                                    : -1,
		                       .cpu = target->cpus.count ? target->cpus.items[0] : -1 };
}

/* The schedule may know better than the kernel's errno why there is no value. */
static const char *explain(const struct builder *builder, const struct event_instance *instance,
                           const struct pass *pass, const struct count *count)
{
	const struct counter *counter = &pass->counters.counters.items[instance->position];
	const char *left_out = builder->schedule->events.items[instance->event].left_out;
	const char *reason = counter_explain(counter, count);

	if (pass->is_skipped && count->status == COUNT_NEVER_RAN)
		return "never ran: counting was stopped before its run was complete";
	if (left_out && reason && !errno_is_denial(counter->refusal) &&
	    (counter->refusal || count->enabled))
		return left_out;
	return reason;
}

static struct pmukit_error *add_count(struct builder *builder,
                                      const struct event_instance *instance,
                                      const struct pass *pass, const struct count *count,
                                      struct count_row *row)
{
	bool is_explained = row->count.status == COUNT_UNAVAILABLE;

	count_add(&row->count, count);
	if (is_explained)
		return NULL;
	row->value.reason = explain(builder, instance, pass, &row->count);
	/* The counters may be freed first. */
	if (row->count.status == COUNT_UNAVAILABLE)
		TRY_ALLOC(row->value.reason =
		                  arena_string(&builder->results->arena, row->value.reason));
	return NULL;
}

static struct pmukit_error *add_instance(struct builder *builder, size_t index, bool is_operand,
                                         const struct pass *passes)
{
	const struct event_instance *instance = &builder->schedule->instances.items[index];
	const struct pass *pass = &passes[instance->pass];
	const struct counter *counter = &pass->counters.counters.items[instance->position];
	struct count_row model = describe_counter(builder, counter), *row = &model;

	if (!is_operand && builder->options->merging == MERGE_ALL &&
	    counter_is_for_other_cpus(&pass->counters, counter))
		return NULL;
	model.operand = is_operand ? index : NO_OPERAND;
	model.pass = instance->pass;
	TRY(add_notes(builder, instance, pass, &model));
	TRY(name_row(builder, counter, instance->event, &model));
	vector_for_each(slot, &counter->slots) {
		TRY(find_row(builder, model, slot->place, &row));
		TRY(add_count(builder, instance, pass, &slot->count, row));
		if (builder->target->kind == TARGET_WORKLOAD && builder->options->inherit &&
		    (errno_is_denial(counter->refusal) || counter->refusal == ENOSYS))
			row_fill_from_usage(row, pass);
	}
	if (counter->slots.count)
		return NULL;
	TRY(find_row(builder, model, first_place(builder->target), &row));
	if (counter->obstacle)
		return add_count(builder, instance, pass,
		                 &(struct count){ .status = COUNT_UNAVAILABLE }, row);
	if (counter->event->kind == EVENT_TOOL)
		row_fill_from_tool(row, pass, builder->options->runs_command);
	else
		row->value.reason = counter_explain(counter, &row->count);
	return NULL;
}

static int compare_rows(const void *first, const void *second)
{
	const struct count_row *a = first, *b = second;

	return a->unit_index != b->unit_index ? COMPARE(a->unit_index, b->unit_index)
	                                      : COMPARE(a->event_index, b->event_index);
}

static void add_times(struct results *results, const struct pass *pass)
{
	series_add(&results->elapsed, (double)pass->elapsed);
	results->has_usage = pass->has_usage;
	if (!pass->has_usage)
		return;
	series_add(&results->user_time, (double)timeval_nanoseconds(pass->usage.ru_utime));
	series_add(&results->system_time, (double)timeval_nanoseconds(pass->usage.ru_stime));
	series_add(&results->peak_kibibytes, (double)pass->usage.ru_maxrss);
}

struct pmukit_error *results_fill(struct results *results, const struct measurement *measurement,
                                  const struct pass *passes)
{
	const struct schedule *schedule = &measurement->schedule;
	const struct target *target = &measurement->target;
	AUTO(builder_free)
	struct builder builder = { results, schedule, target, .options = measurement->options };
	uint32_t index;

	/* Units follow the CPUs' order, whichever of them the first event has. */
	for (size_t i = 0; i < target->cpus.count; i++)
		TRY(find_unit(&builder, builder.options->aggregation,
		              (struct counter_place){ .cpu = target->cpus.items[i] }, &index));
	/* An event is shown from its first instance, and a metric takes those nearest each other.
	 */
	for (size_t i = 0; i < measurement->shown_count; i++)
		if (schedule->events.items[i].instances.count)
			TRY(add_instance(&builder, schedule->events.items[i].instances.items[0],
			                 false, passes));
	for (size_t i = 0; measurement->metrics.metrics.count && i < schedule->instances.count; i++)
		TRY(add_instance(&builder, i, true, passes));
	for (size_t i = 0; i < schedule->passes.count; i++)
		results->pass_count += !passes[i].is_skipped;
	vector_sort(&results->rows, compare_rows);
	vector_for_each(row, &results->rows)
		if (count_has_value(&row->count))
			series_add(&row->values, (double)count_total(&row->count));
	add_times(results, passes);
	return NULL;
}
