/* The recorder's own records: in a pipe they bring the events and features, and anywhere names. */
#include "perfdata/state.h"

/* The name is the rest of a record. An empty one changes nothing. */
static struct pmukit_error *rename_event(struct recording *recording, struct recorded_event *event,
                                         struct cursor *cursor, uint64_t offset)
{
	if (!cursor_left(cursor) || !*cursor->at)
		return NULL;
	TRY_ALLOC(event->name = take_text(recording, cursor, cursor_left(cursor)));

	struct pmukit_error *error = check_name_length(event->name);

	return error ? error_wrap_at(recording, offset, error) : NULL;
}

/* Old recorders name a config and leave out its type, so a name that fits two events is not used.
 */
static struct pmukit_error *apply_event_type(struct recording *recording, struct section type)
{
	struct cursor cursor = recording_cursor(recording, type.bytes, type.size);
	uint64_t config = cursor_u64(&cursor);
	struct recorded_event *match = NULL;

	vector_for_each(event, &recording->header.events) {
		if ((*event)->attr.config != config)
			continue;
		if (match)
			return NULL;
		match = *event;
	}
	return match && !match->name ? rename_event(recording, match, &cursor, type.offset) : NULL;
}

struct pmukit_error *add_event_type(struct recording *recording, struct section type)
{
	if (recording->event_types.count == MAX_RECORDED_EVENTS)
		return error_at(recording, PMUKIT_LIMIT, type.offset,
		                "it names more than %d events", MAX_RECORDED_EVENTS);
	return vector_push(&recording->event_types, type);
}

static struct pmukit_error *read_event_update(struct recording *recording, struct cursor *cursor,
                                              uint64_t offset)
{
	uint64_t kind = cursor_u64(cursor), id = cursor_u64(cursor);
	struct recorded_event *event = event_by_id(recording, id);

	return kind == EVENT_UPDATE_NAME && event ? rename_event(recording, event, cursor, offset)
	                                          : NULL;
}

struct pmukit_error *apply_kept_names(struct recording *recording)
{
	vector_for_each(update, &recording->event_updates) {
		struct cursor cursor = recording_cursor(recording, update->bytes, update->size);

		TRY(read_event_update(recording, &cursor, update->offset));
	}
	vector_for_each(type, &recording->event_types)
		TRY(apply_event_type(recording, *type));
	return NULL;
}

/* The rest of a record, kept for when the events are known. */
static struct pmukit_error *keep_rest(struct recording *recording, const struct cursor *cursor,
                                      uint64_t offset, struct section *kept)
{
	*kept = (struct section){ .size = cursor_left(cursor), .offset = offset };
	TRY_ALLOC(kept->bytes = arena_copy(&recording->arena, cursor->at, kept->size));
	return NULL;
}

static struct pmukit_error *read_feature_record(struct recording *recording, struct cursor *cursor,
                                                uint64_t offset)
{
	uint64_t feature = cursor_u64(cursor);

	if (!feature_is_used(recording, feature))
		return NULL;
	TRY(keep_rest(recording, cursor, offset, &recording->features[feature]));
	return recording->is_open ? apply_feature(recording, feature) : NULL;
}

static struct pmukit_error *read_attr_record(struct recording *recording, struct cursor *cursor,
                                             uint64_t offset)
{
	struct cursor peek = *cursor;

	if (recording->is_open)
		return error_at(recording, PMUKIT_UNSUPPORTED, offset,
		                "an event is added after the data has begun; record to a file");
	cursor_u32(&peek);

	uint32_t size = cursor_u32(&peek);
	struct section attr = { .size = MAX(size, PERF_ATTR_SIZE_VER0), .offset = offset };

	attr.bytes = cursor_take(cursor, attr.size);
	if (!attr.bytes)
		return NULL;
	return add_event(recording, attr,
	                 (struct section){ cursor->at, cursor_left(cursor), offset });
}

struct pmukit_error *apply_user_record(struct recording *recording, uint32_t type,
                                       struct section record)
{
	struct cursor cursor = recording_cursor(recording, record.bytes + RECORD_HEADER_SIZE,
	                                        record.size - RECORD_HEADER_SIZE);
	struct section kept;

	if (type == RECORD_HEADER_ATTR) {
		TRY(read_attr_record(recording, &cursor, record.offset));
	} else if (type == RECORD_HEADER_FEATURE && !recording->header.is_fixed) {
		TRY(read_feature_record(recording, &cursor, record.offset));
	} else if (type == RECORD_HEADER_BUILD_ID && !recording->header.is_fixed) {
		struct pmukit_error *error =
			read_build_id(recording, record_header(record.bytes).misc, &cursor);

		if (error)
			return error_wrap_at(recording, record.offset, error);
	} else if (type == RECORD_EVENT_UPDATE && !recording->is_open) {
		TRY(keep_rest(recording, &cursor, record.offset, &kept));
		TRY(vector_push(&recording->event_updates, kept));
	} else if (type == RECORD_EVENT_UPDATE) {
		TRY(read_event_update(recording, &cursor, record.offset));
	} else if (type == RECORD_THREAD_MAP && !recording->is_open &&
	           !recording->thread_map.size) {
		TRY(keep_rest(recording, &cursor, record.offset, &recording->thread_map));
	} else if (type == RECORD_HEADER_EVENT_TYPE && !recording->is_open) {
		TRY(keep_rest(recording, &cursor, record.offset, &kept));
		TRY(add_event_type(recording, kept));
	}
	if (cursor.overran)
		return error_at(recording, PMUKIT_INVALID, record.offset,
		                "a %s record is too short", record_type_name(type));
	return NULL;
}
