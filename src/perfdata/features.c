/* What a recording says about itself: its features. */
#include "base/scan.h"
#include "perfdata/state.h"
#include <stdio.h>

typedef struct pmukit_error *feature_reader(struct recording *recording, struct cursor *cursor);

char *take_text(struct recording *recording, struct cursor *cursor, size_t size)
{
	const char *text = cursor_take(cursor, size);

	return arena_substring(&recording->arena, text ?: "", text ? strnlen(text, size) : 0);
}

static char *take_string(struct recording *recording, struct cursor *cursor)
{
	return take_text(recording, cursor, cursor_u32(cursor));
}

static struct pmukit_error *read_tracing_data(struct recording *recording, struct cursor *cursor)
{
	recording->header.tracing_data = cursor->at;
	recording->header.tracing_data_size = cursor_left(cursor);
	return NULL;
}

struct pmukit_error *read_build_id(struct recording *recording, uint16_t misc,
                                   struct cursor *cursor)
{
	struct recorded_file file = { .cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK };
	struct build_id_record record;
	const void *body = cursor_take(cursor, sizeof(record) - RECORD_HEADER_SIZE);

	if (!body)
		return NULL;
	memcpy((char *)&record + RECORD_HEADER_SIZE, body, sizeof(record) - RECORD_HEADER_SIZE);
	file.build_id.size =
		misc & BUILD_ID_HAS_SIZE ? MIN(record.size, MAX_BUILD_ID) : MAX_BUILD_ID;
	memcpy(file.build_id.bytes, record.bytes, file.build_id.size);
	TRY_ALLOC(file.path = take_text(recording, cursor, cursor_left(cursor)));
	TRY(check_name_length(file.path));
	return vector_push(&recording->header.files, file);
}

static struct pmukit_error *read_build_ids(struct recording *recording, struct cursor *cursor)
{
	recording->header.is_fixed = !recording->header.is_pipe_format;
	while (cursor_left(cursor) && !cursor->overran) {
		cursor_u32(cursor);

		uint16_t misc = cursor_u16(cursor);
		size_t size = cursor_u16(cursor) - RECORD_HEADER_SIZE;
		const void *body = cursor_take(cursor, size);

		if (!body)
			break;

		struct cursor entry = recording_cursor(recording, body, size);

		TRY(read_build_id(recording, misc, &entry));
		cursor->overran |= entry.overran;
	}
	return NULL;
}

static struct pmukit_error *read_cpu_count(struct recording *recording, struct cursor *cursor)
{
	uint32_t first = cursor_u32(cursor), second = cursor_u32(cursor);

	/* The other is how many there can be. */
	recording->header.cpus_online = MIN(first, second);
	return NULL;
}

/* perf writes "GenuineIntel,6,61,4", the halves of POWER's PVR as "77,512", and Arm's MIDR. */
static const char *normal_cpu_id(struct arena *arena, enum arch arch, const char *id)
{
	const char *rest = strchrnul(id, ',');
	char fields[3][8];
	uint64_t numbers[3];
	int count = sscanf(arch == ARCH_X86 && *rest ? rest + 1 : id, "%7[0-9],%7[0-9],%7[0-9]",
	                   fields[0], fields[1], fields[2]);

	for (int i = 0; i < count; i++) {
		if (!parse_u64(fields[i], &numbers[i]))
			return id;
	}
	if (arch == ARCH_X86 && count == 3)
		return arena_printf(arena, "%.*s-%" PRIu64 "-%" PRIX64 "-%" PRIX64,
		                    (int)(rest - id), id, numbers[0], numbers[1], numbers[2]);
	if (arch == ARCH_POWERPC && count == 2)
		return arena_printf(arena, "0x%04" PRIx64 "%04" PRIx64, numbers[0], numbers[1]);
	/* An emulator gives its own name as the maker's. */
	if (arch == ARCH_S390 && *rest)
		return arena_printf(arena, "IBM%s", rest);
	return id;
}

static struct pmukit_error *read_arch(struct recording *recording, struct cursor *cursor)
{
	TRY_ALLOC(recording->header.machine = take_string(recording, cursor));
	recording->header.arch = arch_from_name(recording->header.machine);
	return NULL;
}

static struct pmukit_error *read_cpu_id(struct recording *recording, struct cursor *cursor)
{
	struct recording_header *header = &recording->header;
	const char *id = take_string(recording, cursor);

	TRY_ALLOC(id);
	TRY_ALLOC(header->cpu_id = normal_cpu_id(&recording->arena, header->arch, id));
	return NULL;
}

static struct pmukit_error *read_command_line(struct recording *recording, struct cursor *cursor)
{
	for (uint32_t left = cursor_u32(cursor); left && !cursor->overran; left--) {
		const char *word = take_string(recording, cursor);

		TRY_ALLOC(word);
		TRY(vector_push(&recording->header.command_line, word));
	}
	return NULL;
}

static struct pmukit_error *read_event_names(struct recording *recording, struct cursor *cursor)
{
	uint32_t count = cursor_u32(cursor), attr_size = cursor_u32(cursor);

	for (uint32_t i = 0; i < count && !cursor->overran; i++) {
		cursor_take(cursor, attr_size);

		uint32_t id_count = cursor_u32(cursor);
		const char *name = take_string(recording, cursor);
		struct cursor ids = *cursor;
		struct recorded_event *event =
			id_count ? id_slot(recording, cursor_u64(&ids))->event : NULL;

		TRY_ALLOC(name);
		TRY(check_name_length(name));
		cursor_array(cursor, id_count, WORD);
		if (!event && count == recording->header.events.count)
			event = recording->header.events.items[i];
		if (event && *name)
			event->name = name;
	}
	return NULL;
}

static struct pmukit_error *read_pmus(struct recording *recording, struct cursor *cursor)
{
	for (uint32_t left = cursor_u32(cursor); left && !cursor->overran; left--) {
		struct recorded_pmu pmu = { .type = cursor_u32(cursor) };

		TRY_ALLOC(pmu.name = take_string(recording, cursor));
		TRY(vector_push(&recording->header.pmus, pmu));
	}
	return NULL;
}

static struct pmukit_error *read_groups(struct recording *recording, struct cursor *cursor)
{
	uint64_t next = 0;

	for (uint32_t left = cursor_u32(cursor); left && !cursor->overran; left--) {
		cursor_take(cursor, cursor_u32(cursor));

		uint32_t leader = cursor_u32(cursor);
		uint64_t end = (uint64_t)leader + cursor_u32(cursor);

		for (next = MAX(next, leader); next < MIN(end, recording->header.events.count);
		     next++)
			recording->header.events.items[next]->leader = leader;
	}
	return NULL;
}

static struct pmukit_error *read_caches(struct recording *recording, struct cursor *cursor)
{
	if (cursor_u32(cursor) != 1) /* The version. */
		return NULL;
	for (uint32_t left = cursor_u32(cursor); left && !cursor->overran; left--) {
		uint32_t level = cursor_u32(cursor), line_size = cursor_u32(cursor);

		cursor_array(cursor, 2, sizeof(uint32_t)); /* Sets and ways. */

		const char *type = take_string(recording, cursor);

		TRY_ALLOC(type);
		cursor_take(cursor, cursor_u32(cursor)); /* Its size. */
		cursor_take(cursor, cursor_u32(cursor)); /* Its CPUs. */
		if (level == 1 && strcmp(type, "Instruction") != 0) {
			recording->header.cache_line_size = line_size;
			break;
		}
	}
	return NULL;
}

static struct pmukit_error *read_compression(struct recording *recording, struct cursor *cursor)
{
	(void)recording;
	cursor_u32(cursor); /* The version. */

	uint32_t method = cursor_u32(cursor);

	if (method > COMPRESSION_ZSTD)
		return error_new(PMUKIT_UNSUPPORTED, "compression method %u is not zstd", method);
	return NULL;
}

static struct pmukit_error *read_directory_format(struct recording *recording,
                                                  struct cursor *cursor)
{
	uint64_t version = cursor_u64(cursor);

	if (version > 1)
		return error_new(PMUKIT_UNSUPPORTED, "directory format %" PRIu64 " is not known",
		                 version);
	if (version && !recording->header.parts.count)
		return error_new(PMUKIT_INVALID, "its samples are in other files: name the whole "
		                                 "directory that 'perf record --threads' wrote");
	return NULL;
}

static struct pmukit_error *keep_for_later(struct recording *recording, struct cursor *cursor)
{
	(void)recording;
	(void)cursor;
	return NULL;
}

#define STRING_AT(member) .string = offsetof(struct recording_header, member)

static const struct feature_kind {
	const char *name;
	feature_reader *read;
	size_t string; /* Where it goes in the header, if it is just a string. */
} kinds[FEATURE_PMU_CAPABILITIES + 1] = {
	[FEATURE_TRACING_DATA] = { "tracing data", .read = read_tracing_data },
	[FEATURE_BUILD_ID] = { "list of build ids", .read = read_build_ids },
	[FEATURE_HOSTNAME] = { "host name", STRING_AT(hostname) },
	[FEATURE_OS_RELEASE] = { "kernel release", STRING_AT(os_release) },
	[FEATURE_VERSION] = { "recorder's version", STRING_AT(recorder_version) },
	[FEATURE_ARCH] = { "architecture", .read = read_arch },
	[FEATURE_CPU_COUNT] = { "number of CPUs", .read = read_cpu_count },
	[FEATURE_CPU_DESCRIPTION] = { "CPU description", STRING_AT(cpu_description) },
	[FEATURE_CPU_ID] = { "CPU id", .read = read_cpu_id },
	[FEATURE_COMMAND_LINE] = { "command line", .read = read_command_line },
	[FEATURE_EVENT_DESCRIPTIONS] = { "list of event names", .read = read_event_names },
	[FEATURE_CPU_TOPOLOGY] = { "topology", .read = keep_for_later },
	[FEATURE_NUMA_TOPOLOGY] = { "list of nodes", .read = keep_for_later },
	[FEATURE_PMU_MAPPINGS] = { "list of PMUs", .read = read_pmus },
	[FEATURE_GROUPS] = { "list of groups", .read = read_groups },
	[FEATURE_STAT] = { "mark of counts", .read = keep_for_later },
	[FEATURE_CACHES] = { "list of caches", .read = read_caches },
	[FEATURE_DIRECTORY_FORMAT] = { "directory format", .read = read_directory_format },
	[FEATURE_COMPRESSED] = { "compression method", .read = read_compression },
};

bool feature_is_used(const struct recording *recording, uint64_t feature)
{
	return feature < ARRAY_SIZE(kinds) && (recording->is_verbatim || kinds[feature].name);
}

struct pmukit_error *apply_feature(struct recording *recording, size_t feature)
{
	const struct feature_kind *kind = &kinds[feature];
	struct section section = recording->features[feature];
	struct cursor cursor = recording_cursor(recording, section.bytes, section.size);

	/* In a pipe, perf announces a feature even if it then has nothing to say. */
	if (!section.size || !kind->name)
		return NULL;
	if (kind->read) {
		struct pmukit_error *error = kind->read(recording, &cursor);

		if (error)
			return error_wrap_at(recording, section.offset, error);
	} else {
		const char **string = (const char **)((char *)&recording->header + kind->string);

		TRY_ALLOC(*string = take_string(recording, &cursor));
	}
	if (cursor.overran)
		return error_at(recording, PMUKIT_INVALID, section.offset, "the %s is damaged",
		                kind->name);
	return NULL;
}

struct pmukit_error *apply_features(struct recording *recording)
{
	for (size_t feature = 0; feature < ARRAY_SIZE(kinds); feature++) {
		if (recording->features[feature].bytes)
			TRY(apply_feature(recording, feature));
	}
	return apply_kept_names(recording);
}
