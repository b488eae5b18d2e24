#include "stat/results.h"

#include "base/intern.h"
#include "base/scan.h"
#include "count/name.h"
#include "count/open.h"
#include <errno.h>
#include <string.h>

struct builder {
	struct results *results;
	const struct schedule *schedule;
	const struct target *target;
	const struct stat_settings *settings;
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

static struct pmukit_error *label_unit(const struct target *target, enum aggregation aggregation,
                                       struct counter_place place, struct text *label)
{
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
		return error_new(PMUKIT_UNSUPPORTED, "sysfs does not say where CPU %d is; use -A",
		                 place.cpu);
	/* A machine that names no node, socket or die has one. */
	if (aggregation == AGGREGATE_NODE)
		text_printf(label, "N%d", MAX(cpu->node, 0));
	else
		text_printf(label, "S%d", MAX(cpu->socket, 0));
	if (aggregation <= AGGREGATE_DIE)
		text_printf(label, "-D%d", MAX(cpu->die, 0));
	if (aggregation == AGGREGATE_CORE)
		text_printf(label, "-C%d", cpu->core);
	return NULL;
}

static struct pmukit_error *find_unit(struct builder *builder, enum aggregation aggregation,
                                      struct counter_place place, uint32_t *index)
{
	struct text *label = &builder->scratch;

	text_truncate(label, 0);
	TRY(label_unit(builder->target, aggregation, place, label));
	TRY(text_check(label));
	return intern_add(&builder->units, text_string(label), label->length, index);
}

static const char *note_on(const struct counter *counter, const struct target *target)
{
	if (counter->misfit && !counter->obstacle)
		return "its group was split: the kernel refused it there";
	if (counter->left_unscaled)
		return "not scaled: it counts only while the target is on this kind of core";
	if (target->kind != TARGET_CPUS && counter->slots.count &&
	    counter->slots.items[0].place.cpu >= 0)
		return "counted for the whole machine: its PMU cannot follow a task";
	if (counter->event->kind == EVENT_TRACEPOINT && counter->event->attr.exclude_kernel)
		return "user code only: most tracepoints fire in the kernel, and so count 0";
	return NULL;
}

struct pmukit_error *row_add_note(struct count_row *row, struct results *results, const char *label,
                                  const char *note)
{
	if (note && *note)
		TRY_ALLOC(row->note = arena_printf(&results->arena, "%s%s%s%s",
		                                   row->note ? row->note : "",
		                                   row->note ? "; " : "", label, note));
	return NULL;
}

/* What all of a counter's rows share. */
static struct pmukit_error *describe_counter(struct builder *builder, const struct counter *counter,
                                             const struct row_source *tally, struct count_row *row)
{
	const struct event *event = counter->event;
	const struct target_cgroup *cgroup = target_cgroup(builder->target, event);
	struct text *name = &builder->scratch;

	*row = (struct count_row){
		.event = event,
		.operand = tally->is_operand
		                   ? (size_t)(tally->instance - builder->schedule->instances.items)
		                   : NO_OPERAND,
		.pass = tally->instance->pass,
		.aggregation = builder->settings->aggregation,
		.cgroup = cgroup ? cgroup->name : NULL,
		.excludes_user = counter->attr.exclude_user,
		.excludes_kernel = counter->attr.exclude_kernel,
		.on_one_core_type = counter->on_one_core_type,
		.scale = event_is_clock(event) ? 1e-6 : event->scale,
		.scale_unit = event_is_clock(event) ? "msec" : event->unit,
		.left_unscaled = counter->left_unscaled,
	};
	TRY(row_add_note(row, builder->results, "approximate: ", event->approximation));
	TRY(row_add_note(row, builder->results, "", note_on(counter, builder->target)));
	TRY(row_add_note(row, builder->results, "", guest_mode_change(event, &counter->attr)));
	TRY(row_add_note(row, builder->results, "",
	                 builder->schedule->events.items[tally->instance->event].note));
	if (event->per_core && row->aggregation == AGGREGATE_CPU)
		row->aggregation = AGGREGATE_CORE;
	text_truncate(name, 0);
	counter_add_name(counter, builder->settings->merge, name);
	TRY_ALLOC(row->name = arena_string(&builder->results->arena, text_string(name)));
	if (!tally->is_operand) {
		text_printf(name, " %zu", event->selector);
	} else {
		text_truncate(name, 0);
		text_printf(name, "%zu", row->operand);
	}
	TRY(text_check(name));
	return intern_add(&builder->events, name->data, name->length, &row->event_index);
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

static struct pmukit_error *add_count(struct builder *builder, struct count_row *row,
                                      const struct counter *counter, const struct count *count)
{
	bool explained = row->count.status == COUNT_UNAVAILABLE;

	count_add(&row->count, count);
	if (explained)
		return NULL;
	row->reason = counter_explain(counter, &row->count);
	if (counter->obstacle && row->reason)
		TRY_ALLOC(row->reason = arena_string(&builder->results->arena, row->reason));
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
static void refine_reason(const struct builder *builder, const struct row_source *tally,
                          const struct pass *pass, const struct counter *counter,
                          struct count_row *row)
{
	const char *left_out = builder->schedule->events.items[tally->instance->event].left_out;

	if (pass->is_skipped && row->count.status == COUNT_NEVER_RAN)
		row->reason = "never ran: counting was stopped before its run was complete";
	else if (left_out && row->reason && !errno_is_denial(counter->refusal) &&
	         (counter->refusal || row->count.enabled))
		row->reason = left_out;
}

static struct pmukit_error *add_tally(struct builder *builder, const struct row_source *tally,
                                      const struct pass *pass)
{
	const struct counter *counter = &pass->counters.counters.items[tally->instance->position];
	const struct period *period = &pass->period;
	struct count_row model, *row = &model;

	TRY(describe_counter(builder, counter, tally, &model));
	if (pass->cpus_have_changed && counter->slots.count && !counter->obstacle)
		TRY(row_add_note(
			&model, builder->results, "",
			"a CPU went offline or came online, and was not counted from then on"));
	vector_for_each(slot, &counter->slots) {
		TRY(find_row(builder, model, slot->place, &row));
		TRY(add_count(builder, row, counter, &slot->count));
		refine_reason(builder, tally, pass, counter, row);
		if (builder->target->kind == TARGET_WORKLOAD && builder->settings->inherit &&
		    (errno_is_denial(counter->refusal) || counter->refusal == ENOSYS))
			row_fill_from_usage(row, period);
	}
	if (counter->slots.count)
		return NULL;
	TRY(find_row(builder, model, first_place(builder->target), &row));
	if (counter->event->kind != EVENT_TOOL)
		return add_count(builder, row, counter,
		                 &(struct count){ .status = COUNT_UNAVAILABLE });
	row_fill_from_tool(row, period);
	return NULL;
}

static int compare_rows(const void *first, const void *second)
{
	const struct count_row *a = first, *b = second;

	return a->unit_index != b->unit_index ? COMPARE(a->unit_index, b->unit_index)
	                                      : COMPARE(a->event_index, b->event_index);
}

struct pmukit_error *results_fill(struct results *results, const struct selection *selection,
                                  const struct pass *passes, const struct target *target,
                                  const struct stat_settings *settings)
{
	AUTO(builder_free)
	struct builder builder = { .results = results,
		                   .schedule = &selection->schedule,
		                   .target = target,
		                   .settings = settings };
	const struct period *period = &passes[0].period;
	uint32_t index;

	/* Units follow the CPUs' order, whichever of them the first event has. */
	for (size_t i = 0; i < target->cpus.count; i++)
		TRY(find_unit(&builder, settings->aggregation,
		              (struct counter_place){ .cpu = target->cpus.items[i] }, &index));
	vector_for_each(tally, &selection->tallies)
		TRY(add_tally(&builder, tally, &passes[tally->instance->pass]));
	for (size_t i = 0; i < selection->schedule.passes.count; i++)
		results->pass_count += !passes[i].is_skipped;
	vector_sort(&results->rows, compare_rows);
	vector_for_each(row, &results->rows)
		if (count_has_value(&row->count))
			series_add(&row->values, (double)count_total(&row->count));
	results->timestamp = period->timestamp;
	series_add(&results->elapsed, (double)period->elapsed);
	results->has_usage = period->usage != NULL;
	if (period->usage) {
		series_add(&results->user_time,
		           (double)timeval_nanoseconds(period->usage->ru_utime));
		series_add(&results->system_time,
		           (double)timeval_nanoseconds(period->usage->ru_stime));
		series_add(&results->peak_kibibytes, (double)period->usage->ru_maxrss);
	}
	return NULL;
}
