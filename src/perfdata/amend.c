#include "perfdata/amend.h"

#include "perfdata/state.h"
#include "perfdata/writer.h"
#include <sys/mman.h>

/* In an MMAP2 record: after the header, the ids, the start, the length and the offset. */
#define IDENTITY_AT (5 * WORD)
#define IDENTITY_SIZE (4 + MAX_BUILD_ID)

struct amender {
	const struct amendments *amendments;
	struct recording *recording;
	struct written_events events;
	struct writer writer;
	struct window window;
	struct text records; /* Not yet written. */
	size_t mappings_added;
	uint64_t latest_time;
};

static void amender_free(struct amender *amender)
{
	vector_for_each(event, &amender->events)
		vector_free(&event->ids);
	vector_free(&amender->events);
	writer_free(&amender->writer);
	window_free(&amender->window);
	text_free(&amender->records);
	recording_free(amender->recording);
}

struct pmukit_error *amend_check(const struct recording *recording)
{
	const char *reason = NULL;

	vector_for_each(file, &recording->header.files)
		if (file->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
		    file->cpumode == PERF_RECORD_MISC_GUEST_USER)
			reason = "has guests' build ids; use perf for those";
	if (recording->totals.records[RECORD_AUXTRACE])
		reason = "holds a hardware trace; use perf for those";
	if (recording->swap)
		reason = "has the other byte order; use embed, or inject where it was recorded";
	return reason ? error_new(PMUKIT_UNSUPPORTED, "the recording %s", reason) : NULL;
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct pmukit_error *list_events(struct amender *amender)
{
	const struct recording *recording = amender->recording;

	vector_for_each(event, &recording->header.events) {
		const char *name =
			(*event)->name ?: amender->amendments->event_names[(*event)->index];

		TRY(vector_push(&amender->events,
		                (struct written_event){ name, .attr = (*event)->attr }));
	}
	for (size_t i = 0; i <= UINT64_MAX >> recording->id_shift; i++) {
		const struct id_slot *slot = &recording->id_slots[i];

		if (slot->event)
			TRY(vector_push(&amender->events.items[slot->event->index].ids, slot->id));
	}
	vector_for_each(event, &amender->events)
		vector_sort(&event->ids, compare_ids);
	return NULL;
}

static void copy_features(struct amender *amender)
{
	/* The writer makes the first three anew, and the others no longer hold. */
	const uint64_t left_out = BIT(FEATURE_BUILD_ID) | BIT(FEATURE_EVENT_DESCRIPTIONS) |
	                          BIT(FEATURE_BRANCH_STACK) | BIT(FEATURE_COMPRESSED) |
	                          BIT(FEATURE_DIRECTORY_FORMAT) | BIT(FEATURE_AUXTRACE);
	const struct recording *recording = amender->recording;

	for (size_t number = 1; number < ARRAY_SIZE(recording->features); number++) {
		struct section feature = recording->features[number];

		if (number == FEATURE_TRACING_DATA)
			feature = (struct section){ .bytes = recording->header.tracing_data,
				                    .size = recording->header.tracing_data_size };
		if (feature.size && !(left_out & BIT(number)))
			text_add_bytes(writer_feature(&amender->writer, number), feature.bytes,
			               feature.size);
	}
}

static void set_identity(uint8_t identity[IDENTITY_SIZE], const struct build_id *id)
{
	memset(identity, 0, IDENTITY_SIZE);
	identity[0] = id->size;
	memcpy(identity + 4, id->bytes, id->size);
}

/* Its id is 0, which stands for the first event. */
static void put_mapping(struct text *bytes, const struct sample_layout *layout,
                        const struct task_record *mapping)
{
	size_t start = put_record_start(bytes, PERF_RECORD_MMAP2,
	                                PERF_RECORD_MISC_USER | MMAP_HAS_BUILD_ID);
	const int32_t task[] = { mapping->pid, mapping->tid };
	uint8_t identity[IDENTITY_SIZE];

	set_identity(identity, &mapping->build_id);
	text_add_bytes(bytes, task, sizeof(task));
	put_u64(bytes, mapping->start);
	put_u64(bytes, mapping->length);
	put_u64(bytes, mapping->file_offset);
	text_add_bytes(bytes, identity, sizeof(identity));
	put_u32(bytes, PROT_READ | PROT_EXEC);
	put_u32(bytes, MAP_PRIVATE);
	put_padded(bytes, mapping->name, WORD);
	for (size_t back = layout->trailer_size; back; back -= WORD) {
		if (back == layout->trailer_task)
			text_add_bytes(bytes, task, sizeof(task));
		else
			put_u64(bytes, back == layout->trailer_time ? mapping->time : 0);
	}
	put_record_end(bytes, start);
}

/* Readers sort a round at a time, so a mapping goes into the first round that reaches its time. */
static void put_mappings_until(struct amender *amender, uint64_t time)
{
	const struct added_mappings *mappings = &amender->amendments->mappings;

	for (; amender->mappings_added < mappings->count &&
	       mappings->items[amender->mappings_added].time <= time;
	     amender->mappings_added++)
		put_mapping(&amender->records, amender->recording->header.events.items[0]->layout,
		            &mappings->items[amender->mappings_added]);
}

static struct pmukit_error *identify_mapping(struct amender *amender, size_t at)
{
	const struct amendments *amendments = amender->amendments;
	uint8_t *record = amender->window.bytes + at;
	struct perf_event_header header = record_header(record);
	struct task_record mapping;
	struct build_id id = { 0 };

	TRY(task_record_decode(amender->recording, &amender->window,
	                       &(struct window_mark){ at, header.type }, &mapping));
	/* Shared data is told apart by the inode that a build id would replace. */
	if (!mapping.build_id.size && mapping.protection & PROT_EXEC)
		TRY(amendments->identify(amendments->context, &mapping, &id));
	if (!id.size)
		return NULL;
	header.misc |= MMAP_HAS_BUILD_ID;
	memcpy(record, &header, sizeof(header));
	set_identity(record + IDENTITY_AT, &id);
	return NULL;
}

static struct pmukit_error *copy_record(struct amender *amender, size_t at)
{
	const struct recording *recording = amender->recording;
	const uint8_t *record = amender->window.bytes + at;
	struct perf_event_header header = record_header(record);
	struct sample sample;

	/* The files of perf record --threads follow each other, so their rounds say nothing. */
	if (header.type == RECORD_HEADER_BUILD_ID ||
	    (header.type == RECORD_FINISHED_ROUND && recording->header.parts.count))
		return NULL;
	if (header.type == PERF_RECORD_SAMPLE)
		TRY(sample_decode(recording, &amender->window, record, &sample));
	else
		sample.time = record_sample_id(recording, record).time;
	amender->latest_time = MAX(amender->latest_time, sample.time);
	put_mappings_until(amender, amender->latest_time);
	if (header.type == PERF_RECORD_MMAP2 && amender->amendments->identify)
		TRY(identify_mapping(amender, at));
	text_add_bytes(&amender->records, record, header.size);
	return NULL;
}

static struct pmukit_error *write_records(struct amender *amender, struct text *records)
{
	TRY(text_check(records));
	TRY(writer_add_records(&amender->writer, text_string(records), records->length));
	text_truncate(records, 0);
	return NULL;
}

struct pmukit_error *amend_recording(const char *path, const struct amendments *amendments, int fd,
                                     const char *name, bool as_stream)
{
	AUTO(amender_free)
	struct amender amender = { .amendments = amendments,
		                   .writer = { .fd = fd, .name = name, .is_stream = as_stream } };
	struct window *window = &amender.window;

	TRY(recording_open_verbatim(path, &amender.recording));
	TRY(list_events(&amender));
	copy_features(&amender);
	TRY(writer_start(&amender.writer, &amender.events));
	vector_for_each(file, &amendments->files)
		TRY(writer_add_build_id(&amender.writer, file));
	TRY(write_records(&amender, &amender.recording->leading_records));
	do {
		TRY(recording_read(amender.recording, window));
		for (size_t at = 0; at < window->size; at += record_header(window->bytes + at).size)
			TRY(copy_record(&amender, at));
		TRY(write_records(&amender, &amender.records));
	} while (window->size);
	return writer_finish(&amender.writer);
}
