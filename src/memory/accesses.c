#include "memory/accesses.h"

#include "memory/embedded_accesses.h"
#include "profile/replay.h"
#include "symbol/embedded.h"

/* Every field of perf_mem_data_src set to "not available". */
#define NO_SOURCE UINT64_C(0x1e05080021)
#define RECENT_SOURCE_BITS 8
#define LONGEST_INSTRUCTION 15
#define HOW_TO_RECORD "record with 'pmukit mem record' or 'perf mem record'"

struct access_state {
	struct analysis *analysis;
	const struct filter *filter;
	access_visitor *visit;
	void *context;
	struct recovery *recovery;
	struct embedded_accesses embedded;
	bool has_embedded, has_other_addresses;

	struct event_use {
		bool is_used;
		enum access_method method;
	} * events;
	bool has_information;

	struct intern_table source_values;
	VECTOR(const struct data_source *) sources;
	struct recent_source {
		uint64_t value;
		const struct data_source *source;
	} recent_sources[1 << RECENT_SOURCE_BITS];
	struct arena arena;
};

void access_stream_free(struct access_stream *stream)
{
	struct access_state *state = TAKE(stream->state);

	frame_table_free(&stream->frames);
	object_store_free(TAKE(stream->objects));
	if (!state)
		return;
	if (state->recovery)
		recovery_free(state->recovery);
	embedded_accesses_free(&state->embedded);
	intern_table_free(&state->source_values);
	vector_free(&state->sources);
	arena_free(&state->arena);
	free(state);
}

static struct event_use classify(const struct recording_header *header,
                                 const struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type != PERF_TYPE_SOFTWARE)
		return (struct event_use){ attr->type != PERF_TYPE_TRACEPOINT &&
			                           attr->sample_type & (PERF_SAMPLE_ADDR |
			                                                PERF_SAMPLE_DATA_SRC),
			                   ACCESS_HARDWARE };
	switch (attr->config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return (struct event_use){ recovery_applies(header, event), ACCESS_TIMER };
	case PERF_COUNT_SW_PAGE_FAULTS:
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return (struct event_use){ attr->sample_type & PERF_SAMPLE_ADDR,
			                   ACCESS_FIRST_TOUCH };
	default:
		return (struct event_use){ 0 };
	}
}

static struct pmukit_error *source_of(struct access_state *state, uint64_t value,
                                      const struct data_source **source)
{
	uint64_t hash = value * HASH_MULTIPLIER;
	struct recent_source *recent = &state->recent_sources[hash >> (64 - RECENT_SOURCE_BITS)];
	uint32_t id;

	if (!recent->source || recent->value != value) {
		TRY(intern_add(&state->source_values, &value, sizeof(value), &id));
		if (id == state->sources.count) {
			struct data_source *decoded =
				ARENA_NEW(&state->arena, struct data_source, 1);

			TRY_ALLOC(decoded);
			data_source_decode(state->analysis->header->arch, value, decoded);
			TRY(vector_push(&state->sources, decoded));
		}
		*recent = (struct recent_source){ value, state->sources.items[id] };
	}
	*source = recent->source;
	return NULL;
}

/* A fault stops at the instruction that caused it, which may be by being fetched. */
static bool ip_made_access(const struct memory_access *access)
{
	const struct sample *sample = access->sample;

	if (sample->cpumode != PERF_RECORD_MISC_USER)
		return false;
	return access->method == ACCESS_FIRST_TOUCH
	               ? sample->address - sample->ip >= LONGEST_INSTRUCTION
	               : sample->misc & PERF_RECORD_MISC_EXACT_IP;
}

static struct pmukit_error *take_sampled_operand(struct access_state *state,
                                                 struct memory_access *access)
{
	const struct sample *sample = access->sample;
	const struct data_source *source = access->source;
	struct recovered_access *operand = &access->operand;
	/* POWER gives all ones when the address is not valid. */
	bool has_address = sample->address && sample->address != UINT64_MAX;

	*operand = (struct recovered_access){ .base_register = NO_REGISTER };
	if (has_address && ip_made_access(access))
		TRY(describe_access_at(state->recovery, access->task, sample->ip, operand));
	operand->outcome = has_address ? RECOVERED_EXACT : RECOVERED_UNKNOWN;
	/* IBS samples operations of every kind. */
	if (!has_address)
		operand->why_unknown =
			access->method == ACCESS_FIRST_TOUCH || source->is_load || source->is_store
				? "the sample has no address"
				: "the sample shows no load or store";
	operand->instruction = sample->ip;
	operand->address = has_address ? sample->address : 0;
	operand->is_locked |= source->is_locked;
	/* This is what tells loads from stores where one event samples both, as on POWER8. */
	if (source->is_load || source->is_store) {
		operand->reads = source->is_load;
		operand->writes = source->is_store;
	}
	return NULL;
}

static struct pmukit_error *leave_out(struct access_state *state, struct memory_access *access)
{
	access->is_filtered_out = state->has_information = true;
	return state->visit(state->context, access);
}

static struct pmukit_error *take_sample(void *context, const struct sample *sample,
                                        const struct task_view *task)
{
	struct access_stream *stream = context;
	struct access_state *state = stream->state;
	struct event_use use = state->events[sample->event->index];
	struct memory_access access = { .sample = sample, .task = task, .method = use.method };
	bool is_hardware = use.method == ACCESS_HARDWARE;

	if (!use.is_used)
		return NULL;
	stream->samples++;
	if (!filter_keeps_sample(state->filter, state->analysis->tasks, sample, task))
		return leave_out(state, &access);
	TRY(source_of(state, is_hardware && sample->data_source ? sample->data_source : NO_SOURCE,
	              &access.source));
	TRY(embedded_accesses_find(&state->embedded, &access));

	bool is_embedded = state->embedded.latest;

	if (!is_embedded)
		TRY(use.method == ACCESS_TIMER
		            ? recover_access(state->recovery, task, sample, &access.operand)
		            : take_sampled_operand(state, &access));

	bool has_address = access_has_address(&access);

	TRY(frame_of(&stream->frames, state->analysis->symbols, task, sample->cpumode,
	             access.operand.instruction ?: sample->ip, &access.frame));

	const struct frame *frame = &stream->frames.frames.items[access.frame];

	if (filter_has_places(state->filter) &&
	    !filter_keeps_place(state->filter, state->analysis->symbols, frame->binary,
	                        frame->location.symbol))
		return leave_out(state, &access);
	if (!is_embedded)
		TRY(objects_find(stream->objects, task, sample, &access.operand, &access.place,
		                 &access.shared_file));
	state->has_embedded |= is_embedded;
	state->has_other_addresses |= !is_embedded && has_address;
	stream->kept++;
	stream->in_objects += has_address && access.place.object->kind != OBJECT_STACK;
	stream->in_unnamed_heap += access.place.object->may_be_heap;
	state->has_information |= !is_hardware || has_address || access.source->is_known;
	return state->visit(state->context, &access);
}

static struct pmukit_error *classify_events(struct access_state *state)
{
	const struct recording_header *header = state->analysis->header;
	bool has_any = false;

	TRY_ALLOC(state->events = ARENA_NEW(&state->arena, struct event_use, header->events.count));
	for (size_t i = 0; i < header->events.count; i++) {
		state->events[i] = classify(header, header->events.items[i]);
		has_any |= state->events[i].is_used;
	}
	if (has_any)
		return NULL;
	return error_new(PMUKIT_INVALID,
	                 "%s holds no memory information: none of its events gives a data address"
	                 " or a data source; " HOW_TO_RECORD,
	                 header->path);
}

struct pmukit_error *access_stream_run(struct access_stream *stream, struct analysis *analysis,
                                       const struct filter *filter, access_visitor *visit,
                                       void *context)
{
	struct access_state *state = stream->state = calloc(1, sizeof(*state));

	TRY_ALLOC(state);
	state->analysis = analysis;
	state->filter = filter;
	state->visit = visit;
	state->context = context;
	TRY(classify_events(state));
	TRY(recovery_create(analysis, &state->recovery));

	TRY(object_store_create(analysis, state->recovery, stream->shows_stacks, &stream->objects));
	state->embedded = (struct embedded_accesses){ analysis->symbols, stream->objects,
		                                      .shows_stacks = stream->shows_stacks };
	TRY(analysis_replay(analysis, take_sample, stream));
	if (!stream->samples || state->has_information)
		return NULL;
	return error_new(PMUKIT_INVALID,
	                 "%s holds no memory information: no sample has a data address, and every"
	                 " data source is N/A; " HOW_TO_RECORD,
	                 analysis->header->path);
}

struct pmukit_error *access_stream_name_notices(const struct access_stream *stream,
                                                struct notices *notices)
{
	const struct access_state *state = stream->state;

	if (state->has_embedded)
		TRY(embedded_access_notices(state->analysis->symbols, notices));
	if (state->has_embedded && !state->has_other_addresses)
		return NULL;
	return notices_add_all(notices, object_store_notices(stream->objects));
}

struct pmukit_error *access_stream_notices(const struct access_stream *stream, uint64_t kept,
                                           struct notices *notices)
{
	const char *path = stream->state->analysis->header->path;

	if (!stream->samples)
		return notices_add(notices, NOTICE_NO_SAMPLES, NULL, "%s has no memory samples",
		                   path);
	if (!kept)
		return filter_explain_emptiness(stream->state->filter,
		                                stream->state->analysis->recording, "memory sample",
		                                notices);
	TRY(access_stream_name_notices(stream, notices));
	if (stream->in_unnamed_heap * 2 <= stream->in_objects ||
	    object_store_expects_heap_log(stream->objects))
		return NULL;
	return notices_add(notices, NOTICE_HINT,
	                   "record with --heap to name the calls that allocated it",
	                   "%.0f%% of the data outside stacks is only [heap] or [anon]",
	                   100.0 * (double)stream->in_unnamed_heap / (double)stream->in_objects);
}

struct pmukit_error *access_stream_companions(const struct access_stream *stream,
                                              const struct memory_access *access,
                                              struct distance_vector *distances)
{
	uint64_t ip = access->operand.instruction;

	if (stream->state->embedded.latest)
		return embedded_accesses_companions(&stream->state->embedded, distances);
	return find_companion_accesses(stream->state->recovery,
	                               task_find(access->task, PERF_RECORD_MISC_USER, ip), ip,
	                               distances);
}
