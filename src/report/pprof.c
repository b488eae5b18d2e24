/*
 * pprof's format. Protobuf messages that follow each other read as one, so each item goes out as a
 * Profile of its own, and the whole is never held in memory.
 */
#include "report/parts.h"

#include "output/escape.h"
#include <errno.h>
#include <proto/pprof.pb-c.h>
#include <zlib.h>

#define LABEL_COUNT 3     /* And for wall time the state. */
#define MOST_COLUMNS 1024 /* Every sample holds a value for each. */

struct writer {
	ProtobufCBuffer output; /* First, so that append() finds the writer. */
	gzFile file;
	const struct named_stacks *named;
	struct intern_table strings, mappings, functions;
	uint64_t *site_locations; /* By a frame's first site; 0 until it is written. */
	uint64_t location_count;
	/* By event: its own column, and that of its sum over the kinds of core, if there is one. */
	size_t (*event_columns)[2];
	VECTOR(int64_t) values;
	VECTOR(uint64_t) location_ids;
	struct text scratch;
};

static void writer_free(struct writer *writer)
{
	if (writer->file)
		gzclose(writer->file);
	intern_table_free(&writer->strings);
	intern_table_free(&writer->mappings);
	intern_table_free(&writer->functions);
	free(writer->site_locations);
	free(writer->event_columns);
	vector_free(&writer->values);
	vector_free(&writer->location_ids);
	text_free(&writer->scratch);
}

/* zlib keeps a failure until the file is closed. */
static void append(ProtobufCBuffer *output, size_t length, const uint8_t *bytes)
{
	gzfwrite(bytes, 1, length, ((struct writer *)output)->file);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `field` is a name.
#define PUT(writer, field, item) \
	do { \
		Pprof__Profile profile_ = PPROF__PROFILE__INIT; \
		__typeof__(*profile_.field) item_ = (item); \
		profile_.n_##field = 1; \
		profile_.field = &item_; \
		pprof__profile__pack_to_buffer(&profile_, &(writer)->output); \
	} while (0)
// NOLINTEND(bugprone-macro-parentheses)

/* Protobuf's strings must be UTF-8, and pprof prints them as they are. */
static struct pmukit_error *put_string(struct writer *writer, const char *string, int64_t *index)
{
	size_t count = writer->strings.keys.count;
	uint32_t id;

	TRY(intern_add(&writer->strings, string, strlen(string), &id));
	*index = id;
	if (id < count)
		return NULL;
	text_truncate(&writer->scratch, 0);
	text_add_visible(&writer->scratch, string);
	PUT(writer, strings, (char *)text_string(&writer->scratch));
	return text_check(&writer->scratch);
}

static struct pmukit_error *put_mapping(struct writer *writer, const struct frame *frame,
                                        uint64_t *mapping_id)
{
	const struct binary *binary = frame->binary;
	uint64_t key[] = { binary->id, frame->span.start, frame->span.end };
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	size_t count = writer->mappings.keys.count;
	char build_id[2 * MAX_BUILD_ID + 1] = "";
	uint32_t id;

	TRY(intern_add(&writer->mappings, key, sizeof(key), &id));
	mapping.id = *mapping_id = id + 1;
	if (id < count)
		return NULL;
	for (size_t i = 0; i < binary->build_id.size; i++)
		snprintf(build_id + 2 * i, 3, "%02x", binary->build_id.bytes[i]);
	TRY(put_string(writer, binary->path, &mapping.path));
	TRY(put_string(writer, build_id, &mapping.build_id));
	mapping.start = frame->span.start;
	mapping.end = frame->span.end;
	mapping.file_offset = frame->span.file_offset;
	/* Otherwise pprof names the code again, from whatever file now has that path. */
	mapping.has_functions = mapping.has_files = mapping.has_lines = true;
	mapping.has_inlined_calls = true;
	PUT(writer, mappings, &mapping);
	return NULL;
}

static const struct place *place_of(const struct place_table *places, uint32_t site)
{
	return &places->places.items[places->sites.items[site].place];
}

static const struct frame *frame_of_site(const struct place_table *places, uint32_t site)
{
	return &places->frames.items[places->sites.items[site].frame];
}

static struct pmukit_error *put_function(struct writer *writer, uint32_t site_id, Pprof__Line *line)
{
	const struct place_table *places = &writer->named->places;
	const struct site *site = &places->sites.items[site_id];
	const struct place *place = place_of(places, site_id);
	const char *file = name_of_id(places, site->source_file);
	uint32_t key[] = { site->place, site->source_file }, id;
	Pprof__Function function = PPROF__FUNCTION__INIT;
	size_t count = writer->functions.keys.count;

	TRY(intern_add(&writer->functions, key, sizeof(key), &id));
	pprof__line__init(line);
	line->function_id = function.id = id + 1;
	line->line = site->line_number;
	if (id < count)
		return NULL;
	TRY(put_string(writer, place_name(place) ?: "", &function.name));
	/* pprof cuts the arguments and templates off a name that equals its raw name. */
	if (place->raw_name && strcmp(place->raw_name, place_name(place)) != 0)
		TRY(put_string(writer, place->raw_name, &function.raw_name));
	TRY(put_string(writer, strcmp(file, "[unknown]") ? file : "", &function.file));
	PUT(writer, functions, &function);
	return NULL;
}

/* The `count` sites from `first` are one frame's. */
static struct pmukit_error *put_location(struct writer *writer, uint32_t first, uint32_t count)
{
	const struct place_table *places = &writer->named->places;
	const struct frame *frame = frame_of_site(places, first);
	AUTO_FREE Pprof__Line *lines = calloc(count, sizeof(*lines));
	AUTO_FREE Pprof__Line **pointers = calloc(count, sizeof(Pprof__Line *));
	Pprof__Location location = PPROF__LOCATION__INIT;

	TRY_ALLOC(lines);
	TRY_ALLOC(pointers);
	if (frame->binary)
		TRY(put_mapping(writer, frame, &location.mapping_id));
	for (uint32_t i = 0; i < count; i++) {
		if (!place_of(places, first + i)->raw_name &&
		    !places->sites.items[first + i].line_number)
			continue;
		TRY(put_function(writer, first + i, &lines[i]));
		pointers[location.n_lines++] = &lines[i];
	}
	location.id = writer->site_locations[first] = ++writer->location_count;
	location.address = frame->location.address;
	location.lines = pointers;
	PUT(writer, locations, &location);
	return NULL;
}

static struct pmukit_error *put_locations(struct writer *writer, const struct named_stack *stack)
{
	const uint32_t *sites = writer->named->sites.items + stack->first;

	writer->location_ids.count = 0;
	for (uint32_t at = 0, count; at < stack->depth; at += count) {
		for (count = 1;
		     place_of(&writer->named->places, sites[at] + count - 1)->is_inlined;)
			count++;
		if (!writer->site_locations[sites[at]])
			TRY(put_location(writer, sites[at], count));
		TRY(vector_push(&writer->location_ids, writer->site_locations[sites[at]]));
	}
	return NULL;
}

static struct pmukit_error *put_sample(struct writer *writer, const struct named_stack *stack)
{
	static const char *const keys[LABEL_COUNT] = { "comm", "pid", "tid" };
	const int32_t numbers[LABEL_COUNT] = { 0, stack->pid, stack->tid };
	Pprof__Label labels[LABEL_COUNT], state = PPROF__LABEL__INIT, *pointers[LABEL_COUNT + 1];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	const size_t *columns = writer->event_columns[stack->event];
	int64_t *values = writer->values.items;

	for (size_t i = 0; i < LABEL_COUNT; i++) {
		pprof__label__init(&labels[i]);
		TRY(put_string(writer, keys[i], &labels[i].key));
		labels[i].number = numbers[i];
		/* pprof drops a 0 that has no unit, and that is the idle task's id. */
		labels[i].unit = i ? labels[i].key : 0;
		if (numbers[i] != NO_ID)
			pointers[sample.n_labels++] = &labels[i];
	}
	TRY(put_string(writer, name_of_id(&writer->named->places, stack->comm), &labels->text));
	if (writer->named->waits.count) {
		TRY(put_string(writer, "state", &state.key));
		TRY(put_string(writer,
		               name_of_id(&writer->named->places,
		                          key_value_of_stack(KEY_STATE, writer->named, stack)),
		               &state.text));
		pointers[sample.n_labels++] = &state;
	}
	TRY(put_locations(writer, stack));
	sample.labels = pointers;
	sample.location_ids = writer->location_ids.items;
	sample.n_location_ids = writer->location_ids.count;
	sample.values = writer->values.items;
	sample.n_values = writer->values.count;
	values[columns[0]] = values[columns[1]] = (int64_t)stack->period;
	PUT(writer, samples, &sample);
	values[columns[0]] = values[columns[1]] = 0;
	return NULL;
}

static const char *unit_of(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
	                                            attr->config == PERF_COUNT_SW_TASK_CLOCK)
	               ? "nanoseconds"
	               : "count";
}

static struct pmukit_error *put_sample_type(struct writer *writer, const char *name,
                                            const char *unit, uint64_t period, int64_t *name_index)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	if (writer->values.count == MOST_COLUMNS)
		return error_new(PMUKIT_LIMIT,
		                 "the recording is past pprof's limit of %d events; use --json",
		                 MOST_COLUMNS);
	if (period > INT64_MAX)
		return error_new(PMUKIT_LIMIT, "the period of %s is too large for pprof", name);
	TRY(put_string(writer, name, &type.type));
	TRY(put_string(writer, unit, &type.unit));
	PUT(writer, sample_types, &type);
	*name_index = type.type;
	return vector_push(&writer->values, 0);
}

static bool has_column(const struct writer *writer, const struct event_total *event)
{
	return event->kept.samples || !writer->named->stacks.count;
}

/* Adds the column of a merged event, unless it is there already. */
static struct pmukit_error *put_sum_type(struct writer *writer, const struct report *report,
                                         size_t index, int64_t *name_index)
{
	const struct hybrid_part *parts = report->hybrid.parts.items;
	size_t *columns = writer->event_columns[index];
	uint64_t period = 0;

	if (index >= report->hybrid.parts.count || columns[0] != columns[1] ||
	    !report_has_part(report, parts[index].merged, &parts[index]))
		return NULL;
	for (size_t i = index; i < report->hybrid.parts.count; i++) {
		if (parts[i].merged != parts[index].merged)
			continue;
		writer->event_columns[i][1] = writer->values.count;
		period = MIN(period, BIT(63)) + parts[i].recorded.kept.period;
	}
	return put_sample_type(writer, parts[index].name, "count", period, name_index);
}

/* Events with no samples are left out, unless that leaves none. The first is the default. */
static struct pmukit_error *put_sample_types(struct writer *writer, const struct report *report)
{
	const struct event_total *events = writer->named->events.items;
	Pprof__Profile profile = PPROF__PROFILE__INIT;
	int64_t *first = &profile.default_sample_type, name;

	for (size_t i = 0; i < writer->named->events.count; i++) {
		if (!has_column(writer, &events[i]))
			continue;
		writer->event_columns[i][0] = writer->event_columns[i][1] = writer->values.count;
		TRY(put_sample_type(
			writer, events[i].name,
			report->settings.stacks.counting.is_wall_time
				? "nanoseconds"
				: unit_of(&report->analysis->header->events.items[i]->attr),
			events[i].kept.period, writer->values.count ? &name : first));
	}
	for (size_t i = 0; i < writer->named->events.count; i++)
		if (has_column(writer, &events[i]))
			TRY(put_sum_type(writer, report, i,
			                 writer->event_columns[i][0] ? &name : first));
	pprof__profile__pack_to_buffer(&profile, &writer->output);
	return NULL;
}

static int compare_frames(const struct frame *a, const struct frame *b)
{
	return strcmp(a->binary ? a->binary->path : "", b->binary ? b->binary->path : "")
	               ?: COMPARE(a->location.address, b->location.address)
	               ?: COMPARE(a->cpumode, b->cpumode);
}

/* Counting leaves the stacks in any order, and the file should not vary. */
static int compare_stacks(const void *left, const void *right, void *context)
{
	const struct named_stacks *named = context;
	const struct place_table *places = &named->places;
	const struct named_stack *a = left, *b = right;
	int order = COMPARE(a->event, b->event)    ?: COMPARE(a->pid, b->pid)
	            ?: COMPARE(a->tid, b->tid)     ?: COMPARE(a->depth, b->depth)
	            ?: key_value_compare(KEY_COMM, places, a->comm, b->comm);

	for (uint32_t i = 0; !order && i < a->depth; i++) {
		uint32_t first = named->sites.items[a->first + i];
		uint32_t second = named->sites.items[b->first + i];

		if (first != second)
			order = compare_frames(frame_of_site(places, first),
			                       frame_of_site(places, second));
	}
	return order ?: COMPARE(a->period, b->period);
}

/* pprof takes the first mapping for the program's. This is the one with the heaviest stack. */
static struct pmukit_error *put_program(struct writer *writer)
{
	const struct named_stacks *named = writer->named;
	const struct frame *program = NULL;
	uint64_t heaviest = 0, id;

	vector_for_each(stack, &named->stacks) {
		for (uint32_t i = 0; i < stack->depth && stack->period > heaviest; i++) {
			const struct frame *frame =
				frame_of_site(&named->places, named->sites.items[stack->first + i]);

			if (frame->binary && frame->binary->kind == BINARY_FILE &&
			    !strstr(frame->binary->name, ".so")) {
				program = frame;
				heaviest = stack->period;
			}
		}
	}
	return program ? put_mapping(writer, program, &id) : NULL;
}

struct pmukit_error *report_write_pprof(struct report *report, FILE *out)
{
	struct named_stacks *named = &report->named;
	AUTO(writer_free) struct writer writer = { .output = { append }, .named = named };
	int64_t empty;

	TRY_ALLOC(writer.site_locations = calloc(named->places.sites.count + 1, sizeof(uint64_t)));
	TRY_ALLOC(writer.event_columns =
	                  calloc(named->events.count + 1, sizeof(*writer.event_columns)));
	writer.file = gzdopen(dup(fileno(out)), "wb");
	if (!writer.file)
		return error_system(errno, "cannot write the profile");
	if (named->stacks.count)
		qsort_r(named->stacks.items, named->stacks.count, sizeof(struct named_stack),
		        compare_stacks, named);
	TRY(put_string(&writer, "", &empty));
	TRY(put_sample_types(&writer, report));
	TRY(put_program(&writer));
	vector_for_each(stack, &named->stacks)
		TRY(put_sample(&writer, stack));
	return gzclose(TAKE(writer.file)) == Z_OK ? NULL
	                                          : error_system(errno, "cannot write the profile");
}
