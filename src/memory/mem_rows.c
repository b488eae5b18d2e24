#include "memory/mem_rows_cells.h"

#include "memory/line_size.h"

const enum mem_key mem_trait_keys[TRAIT_COUNT] = { MEM_OBJECT, MEM_FIELD, MEM_LEVEL };

struct counting {
	struct mem_profile *profile;
	const struct mem_options *options;
};

struct row_key {
	uint64_t event;
	struct mem_value values[MEM_KEY_COUNT];
};

void mem_profile_free(struct mem_profile *profile)
{
	array_for_each(view, profile->views) {
		vector_for_each(row, &view->rows)
			latency_free(&row->latencies);
		vector_free(&view->rows);
		vector_free(&view->sorted);
		vector_free(&view->cells);
		intern_table_free(&view->row_keys);
		intern_table_free(&view->cell_keys);
	}
	vector_for_each(event, &profile->events) {
		vector_free(&event->causes);
		latency_free(&event->latencies);
	}
	vector_free(&profile->events);
	intern_table_free(&profile->trait_values);
	mem_namer_free(&profile->namer);
	access_stream_free(&profile->stream);
}

static struct pmukit_error *find_row(struct mem_profile *profile, struct mem_view *view,
                                     const struct memory_access *access, uint32_t *id)
{
	struct row_key key = { .event = access->sample->event->index };

	for (size_t i = 0; i < view->order.count; i++)
		TRY(mem_key_value(&profile->namer, view->order.keys[i], access, &key.values[i]));
	TRY(intern_add(&view->row_keys, &key,
	               sizeof(key.event) + view->order.count * sizeof(*key.values), id));
	if (*id < view->rows.count)
		return NULL;

	const struct row_key *kept = (const void *)view->row_keys.keys.items[*id].bytes;

	return vector_push(&view->rows,
	                   (struct mem_row){ .event = key.event, .values = kept->values });
}

static struct pmukit_error *add_cell(struct mem_profile *profile, struct mem_view *view,
                                     const struct memory_access *access)
{
	struct mem_cell cell = { 0 };

	TRY(find_row(profile, view, access, &cell.row));
	for (size_t i = 0; view->has_traits && i < TRAIT_COUNT; i++) {
		struct mem_value value;
		uint32_t id;

		TRY(mem_key_value(&profile->namer, mem_trait_keys[i], access, &value));
		TRY(intern_add(&profile->trait_values, &value, sizeof(value), &id));
		cell.traits[i] = (const void *)profile->trait_values.keys.items[id].bytes;
	}
	return vector_push(&view->cells, cell);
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

static struct pmukit_error *count_in_view(struct mem_profile *profile, struct mem_view *view,
                                          const struct memory_access *access)
{
	uint64_t words[1 + TRAIT_COUNT + MEM_KEY_COUNT];
	size_t count = 0;
	uint32_t id;

	words[count++] = (uint64_t)access->sample->event->index << 8 |
	                 access_is_type_only(access) << 7 | access->operand.outcome;
	for (size_t i = 0; view->has_traits && i < TRAIT_COUNT; i++)
		words[count++] = mem_key_word(&profile->namer, mem_trait_keys[i], access);
	for (size_t i = 0; i < view->order.count; i++)
		words[count++] = mem_key_word(&profile->namer, view->order.keys[i], access);
	TRY(intern_add(&view->cell_keys, words, count * sizeof(*words), &id));
	if (id == view->cells.count)
		TRY(add_cell(profile, view, access));

	struct mem_cell *cell = &view->cells.items[id];
	struct mem_row *row = &view->rows.items[cell->row];

	cell->period += access->sample->period;
	return add_cost(&row->cost, &row->latencies, access);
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
	for (size_t i = 0; i < profile->view_count; i++)
		TRY(count_in_view(profile, &profile->views[i], access));
	return add_cost(&event->cost, &event->latencies, access);
}

static int compare_causes(const void *first, const void *second)
{
	const struct mem_cause *a = first, *b = second;

	return COMPARE(b->samples, a->samples) ?: strcmp(a->why, b->why);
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
		profile->namer.source_lines |= mem_order_has(&profile->views[i].order, MEM_SRCLINE);
	for (size_t i = 0; i < header->events.count; i++)
		TRY(vector_push(&profile->events,
		                (struct mem_event){ .name = analysis->event_names[i] }));
	TRY(access_stream_run(&profile->stream, analysis, filter, count_access, &counting));
	vector_for_each(event, &profile->events) {
		event->latency = latency_summarize(&event->latencies);
		vector_sort(&event->causes, compare_causes);
	}
	for (size_t i = 0; i < profile->view_count; i++)
		TRY(mem_view_finish(&profile->views[i], options->by_wait));
	return NULL;
}
