#include "memory/mem_rows.h"

#include "memory/line_size.h"

const enum sort_key mem_trait_keys[TRAIT_COUNT] = { KEY_OBJECT, KEY_FIELD, KEY_LEVEL };

struct counting {
	struct mem_profile *profile;
	const struct mem_options *options;
};

void mem_profile_free(struct mem_profile *profile)
{
	array_for_each(view, profile->views) {
		row_table_free(&view->table);
		free(view->rows);
		vector_free(&view->sorted);
	}
	vector_for_each(cell, &profile->cells)
		latency_free(&cell->latencies);
	vector_free(&profile->cells);
	vector_for_each(event, &profile->events) {
		vector_free(&event->causes);
		latency_free(&event->latencies);
	}
	vector_free(&profile->events);
	mem_namer_free(&profile->namer);
	access_stream_free(&profile->stream);
}

/* A weight of 0 means that the hardware gave none, as for most stores. */
static struct pmukit_error *add_cost(struct mem_cost *cost, struct latency *latencies,
                                     const struct memory_access *access)
{
	const struct sample *sample = access->sample;

	cost->samples++;
	cost->type_only += access_is_type_only(access);
	cost->period += sample->period;
	if (!sample->weight || access->method != ACCESS_HARDWARE)
		return NULL;
	cost->wait += (double)sample->weight * (double)sample->period;
	return latency_add(latencies, sample->weight);
}

static struct pmukit_error *count_in_cell(struct mem_profile *profile,
                                          const struct memory_access *access)
{
	uint32_t id;

	TRY(mem_find_cell(&profile->namer, access, &id));
	while (id >= profile->cells.count)
		TRY(vector_push(&profile->cells, (struct mem_cell){ 0 }));

	struct mem_cell *cell = &profile->cells.items[id];

	profile->namer.named.stacks.items[id].period += access->sample->period;
	return add_cost(&cell->cost, &cell->latencies, access);
}

static struct pmukit_error *count_cause(struct mem_event *event, const char *why)
{
	vector_for_each(cause, &event->causes) {
		if (!strcmp(cause->why, why)) {
			cause->samples++;
			return NULL;
		}
	}
	return vector_push(&event->causes, (struct mem_cause){ why, 1 });
}

/* A timer sample with no known instruction may be of either kind, so it stays in sight. */
static bool keeps_operation(const struct mem_options *options, const struct memory_access *access)
{
	const struct recovered_access *operand = &access->operand;

	if (!options->only_loads && !options->only_stores)
		return true;
	if (access->method == ACCESS_TIMER && !operand->size)
		return operand->outcome == RECOVERED_UNKNOWN;
	return options->only_loads ? operand->reads : operand->writes;
}

static struct pmukit_error *count_access(void *context, const struct memory_access *access)
{
	const struct counting *counting = context;
	struct mem_profile *profile = counting->profile;
	struct mem_event *event = &profile->events.items[access->sample->event->index];

	event->method = access->method;
	event->unfiltered_samples++;
	if (access->is_filtered_out || !keeps_operation(counting->options, access))
		return NULL;
	event->outcomes[access->operand.outcome]++;
	event->with_level += strcmp(access->source->level, "N/A") != 0;
	event->with_field += access->place.field != NULL;
	if (access->operand.outcome == RECOVERED_UNKNOWN)
		TRY(count_cause(event, access->operand.why_unknown));
	TRY(count_in_cell(profile, access));
	return add_cost(&event->cost, &event->latencies, access);
}

static int compare_causes(const void *first, const void *second)
{
	const struct mem_cause *a = first, *b = second;

	return COMPARE(b->samples, a->samples) ?: strcmp(a->why, b->why);
}

static void add_keys(struct sort_order *keys, const struct mem_view *view)
{
	for (enum sort_key key = 0; key < KEY_COUNT; key++) {
		bool is_needed = sort_order_has(&view->order, key);

		array_for_each(trait, mem_trait_keys)
			is_needed |= view->has_traits && *trait == key;
		if (is_needed && !sort_order_has(keys, key))
			keys->keys[keys->count++] = key;
	}
}

struct pmukit_error *mem_profile_read(struct mem_profile *profile, struct analysis *analysis,
                                      const struct filter *filter,
                                      const struct mem_options *options)
{
	const struct recording_header *header = analysis->header;
	struct counting counting = { profile, options };

	profile->namer = (struct mem_namer){
		.analysis = analysis,
		.frames = &profile->stream.frames,
		.page_size = options->page_size
		                     ?: header->arch == ARCH_POWERPC ? 65536
		                                                     : 4096,
		.line_size = recorded_line_size(header),
	};
	for (size_t i = 0; i < profile->view_count; i++)
		add_keys(&profile->namer.keys, &profile->views[i]);
	if (sort_order_has(&profile->namer.keys, KEY_CGROUP))
		TRY(recording_check_cgroups(header));
	for (size_t i = 0; i < header->events.count; i++)
		TRY(vector_push(&profile->events,
		                (struct mem_event){ .name = analysis->event_names[i] }));
	TRY(access_stream_run(&profile->stream, analysis, filter, count_access, &counting));
	vector_for_each(event, &profile->events) {
		event->latency = latency_summarize(&event->latencies);
		vector_sort(&event->causes, compare_causes);
	}
	intern_table_free(&profile->namer.cell_keys);
	for (size_t i = 0; i < profile->view_count; i++)
		TRY(mem_view_build(&profile->views[i], profile, options->by_wait));
	return NULL;
}
