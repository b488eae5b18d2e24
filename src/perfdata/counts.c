#include "perfdata/counts.h"

#include "perfdata/state.h"
#include <math.h>

bool recording_has_counts(const struct recording *recording)
{
	return recording->has_counts;
}

void count_reader_free(struct count_reader *reader)
{
	vector_free(&reader->threads);
	vector_free(&reader->readings);
	window_free(&reader->window);
}

static struct pmukit_error *read_unit(struct count_reader *reader, struct cursor *cursor)
{
	uint64_t kind = cursor_u64(cursor), id = cursor_u64(cursor);
	const struct recorded_event *event = id_slot(reader->recording, id)->event;
	struct stored_unit *unit = event ? &reader->units[event->index] : NULL;

	if (unit && kind == EVENT_UPDATE_UNIT) {
		TRY_ALLOC(unit->name = take_text(reader->recording, cursor, cursor_left(cursor)));
		return check_name_length(unit->name);
	}
	if (unit && kind == EVENT_UPDATE_SCALE) {
		uint64_t bits = cursor_u64(cursor);

		memcpy(&unit->scale, &bits, sizeof(bits));
		cursor->overran |= !isfinite(unit->scale) || unit->scale <= 0;
	}
	return NULL;
}

static struct pmukit_error *read_threads(struct count_reader *reader, struct cursor *cursor)
{
	for (uint64_t left = cursor_u64(cursor); left && !cursor->overran; left--) {
		struct stored_thread thread = { .tid = (int)cursor_u64(cursor) };

		TRY_ALLOC(thread.name = take_text(reader->recording, cursor, THREAD_NAME_SIZE));
		TRY(vector_push(&reader->threads, thread));
	}
	return NULL;
}

static void read_settings(struct count_reader *reader, struct cursor *cursor)
{
	for (uint64_t left = cursor_u64(cursor); left && !cursor->overran; left--) {
		uint64_t tag = cursor_u64(cursor), value = cursor_u64(cursor);

		if (tag >= SETTING_COUNT)
			continue;
		reader->settings[tag] = value;
		reader->settings_given |= BIT(tag);
	}
}

static struct pmukit_error *read_reading(struct count_reader *reader, struct cursor *cursor)
{
	const struct recorded_event *event = id_slot(reader->recording, cursor_u64(cursor))->event;
	struct stored_reading reading = { .event = event ? event->index : 0 };

	reading.cpu = (int)cursor_u32(cursor);
	reading.thread = cursor_u32(cursor);
	reading.total.value = cursor_u64(cursor);
	reading.total.enabled = cursor_u64(cursor);
	reading.total.running = cursor_u64(cursor);
	cursor->overran |= !event || reading.cpu < -1 || reading.cpu >= MAX_CPUS ||
	                   reading.thread >= reader->threads.count;
	return vector_push(&reader->readings, reading);
}

/* A run has one final round, or intervals in the order of their times. */
static void end_round(struct count_reader *reader, struct cursor *cursor)
{
	bool is_final = cursor_u64(cursor) == ROUND_FINAL;
	uint64_t time = cursor_u64(cursor);

	cursor->overran |= reader->round && (is_final || reader->is_final || time < reader->time);
	reader->is_final = is_final;
	reader->time = time;
	reader->round++;
}

static struct pmukit_error *read_record(struct count_reader *reader, const uint8_t *record)
{
	struct perf_event_header header = record_header(record);
	struct cursor cursor = recording_cursor(reader->recording, record + RECORD_HEADER_SIZE,
	                                        header.size - RECORD_HEADER_SIZE);

	if (header.type == RECORD_EVENT_UPDATE && !reader->round)
		TRY(read_unit(reader, &cursor));
	else if (header.type == RECORD_THREAD_MAP && !reader->threads.count)
		TRY(read_threads(reader, &cursor));
	else if (header.type == RECORD_STAT_CONFIG && !reader->round)
		read_settings(reader, &cursor);
	else if (header.type == RECORD_STAT)
		TRY(read_reading(reader, &cursor));
	else if (header.type == RECORD_STAT_ROUND)
		end_round(reader, &cursor);
	return cursor.overran ? error_in_record(&reader->window, record, "is damaged") : NULL;
}

/* Opening a pipe has taken the records before the settings. */
static struct pmukit_error *begin(struct count_reader *reader)
{
	struct recording *recording = reader->recording;
	struct cursor cursor = recording_cursor(recording, recording->thread_map.bytes,
	                                        recording->thread_map.size);

	/* A file that was cut has lost its features, and so its mark. */
	if (!recording->has_counts &&
	    (recording->header.is_pipe_format || *recording->header.hostname))
		return error_new(PMUKIT_INVALID,
		                 "%s is not from 'stat record'; pmukit report reads samples",
		                 recording->input.name);
	recording->gives_counts = true;
	TRY_ALLOC(reader->units = ARENA_NEW(&recording->arena, struct stored_unit,
	                                    recording->header.events.count));
	if (recording->thread_map.size)
		TRY(read_threads(reader, &cursor));
	for (size_t i = 0; i < recording->event_updates.count && !cursor.overran; i++) {
		struct section update = recording->event_updates.items[i];

		cursor = recording_cursor(recording, update.bytes, update.size);
		TRY(read_unit(reader, &cursor));
	}
	return cursor.overran ? error_new(PMUKIT_INVALID, "%s: its threads or units are damaged",
	                                  recording->input.name)
	                      : NULL;
}

struct pmukit_error *count_reader_next(struct count_reader *reader, bool *has_round)
{
	struct window *window = &reader->window;
	size_t earlier = reader->round;

	if (!reader->units)
		TRY(begin(reader));
	reader->readings.count = 0;
	while (!(*has_round = reader->round > earlier)) {
		if (reader->next_mark < window->marks.count) {
			TRY(read_record(reader,
			                window->bytes +
			                        window->marks.items[reader->next_mark++].position));
			continue;
		}
		reader->next_mark = 0;
		TRY(recording_read(reader->recording, window));
		if (!window->size)
			break;
	}
	return reader->round
	               ? NULL
	               : error_new(PMUKIT_INVALID,
	                           "%s is not from 'stat record', or ends before its first counts",
	                           reader->recording->input.name);
}
