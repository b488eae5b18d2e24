#include "record/intake.h"

#include "base/clock.h"
#include "base/scan.h"
#include "record/existing.h"
#include "symbol/build_id.h"
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define KERNEL_NAME "[kernel.kallsyms]"

struct mapping_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t address, size, offset;
	union {
		char old_path[1]; /* Of a PERF_RECORD_MMAP. */
		struct inode_id inode;
		struct {
			uint8_t size, reserved[3], bytes[MAX_BUILD_ID];
		} build_id;
	};
	uint32_t protection, flags;
	char path[];
};

struct fork_record {
	struct perf_event_header header;
	int32_t pid, parent_pid, tid, parent_tid;
};

void intake_start(struct intake *intake, struct writer *writer, const struct written_events *events,
                  struct file_cache *cache, struct notices *notices)
{
	intake->writer = intake->held.writer = writer;
	intake->held.cache = cache;
	intake->held.notices = notices;
	intake->jit =
		(struct jit_watch){ &intake->held, &intake->sampled, .start_time = time(NULL) };
	intake->tracker = &events->items[0].attr;
	vector_for_each(event, events)
		if (event->attr.mmap)
			intake->tracker = &event->attr;
	sampled_set_start(&intake->sampled, events);
}

void intake_free(struct intake *intake)
{
	jit_watch_free(&intake->jit);
	held_files_free(&intake->held);
	sampled_set_free(&intake->sampled);
}

struct pmukit_error *intake_start_afresh(struct intake *intake, const struct written_events *events,
                                         char *records, size_t size)
{
	struct intake *earlier = malloc(sizeof(*earlier));

	TRY_ALLOC(earlier);
	*earlier = *intake;
	*intake = (struct intake){ .totals = earlier->totals };
	intake_start(intake, earlier->writer, events, earlier->held.cache, earlier->held.notices);
	intake->held.shows_kernel = earlier->held.shows_kernel;
	intake->jit.start_time = earlier->jit.start_time;
	intake_free(earlier);
	text_truncate(&intake->writer->features[FEATURE_BUILD_ID], 0);

	struct pmukit_error *error = intake_add(intake, records, size);

	intake->see_records = earlier->see_records;
	intake->context = earlier->context;
	free(earlier);
	return error;
}

/* As a time of day. It is now if the record has none, or one that cannot be converted. */
static uint64_t time_of_record(const struct intake *intake, const struct perf_event_header *header)
{
	const struct perf_event_attr *attr = intake->tracker;
	uint64_t then = sample_id_time(attr, header);

	if (!then || !attr->use_clockid)
		return clock_time(CLOCK_REALTIME);

	uint64_t now = clock_time(attr->clockid);

	return clock_time(CLOCK_REALTIME) - (now - MIN(now, then));
}

static void identify_kernel_file(struct recorded_file *file)
{
	char module[NAME_MAX];

	if (skip_prefix(file->path, KERNEL_NAME)) {
		file->path = KERNEL_NAME;
		running_kernel_build_id(&file->build_id);
		return;
	}
	snprintf(module, sizeof(module), "%.*s", (int)strlen(file->path) - 2, file->path + 1);
	running_module_build_id(module, &file->build_id);
}

static struct pmukit_error *see_mapping(struct intake *intake, struct mapping_record *record)
{
	uint16_t misc = record->header.misc;
	bool is_old = record->header.type == PERF_RECORD_MMAP, is_elf;
	struct task_record mapping = {
		.name = is_old ? (const char *)record + offsetof(struct mapping_record, old_path)
		               : record->path,
		.time = time_of_record(intake, &record->header),
		.pid = record->pid,
		.tid = record->tid,
		.start = record->address,
		.length = record->size,
		.protection = misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC,
	};

	if ((misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL) {
		struct recorded_file file = { mapping.name, .cpumode = PERF_RECORD_MISC_KERNEL };

		identify_kernel_file(&file);
		return file.build_id.size ? writer_add_build_id(intake->writer, &file) : NULL;
	}
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID && !is_old) {
		mapping.build_id.size = MIN(record->build_id.size, MAX_BUILD_ID);
		memcpy(mapping.build_id.bytes, record->build_id.bytes, mapping.build_id.size);
	} else if (!is_old) {
		mapping.inode = record->inode;
	}
	TRY(held_files_see_mapping(&intake->held, &mapping, &is_elf));
	if (mapping.inode.number)
		record->inode = mapping.inode;
	if (!mapping.protection)
		return NULL;
	intake->totals.task_changes++;
	return jit_watch_see_mapping(&intake->jit, &mapping, is_elf);
}

static void see_task(struct intake *intake, const struct fork_record *record)
{
	if (record->pid != record->tid)
		return;
	if (record->header.type == PERF_RECORD_EXIT) {
		jit_watch_see_exit(&intake->jit, record->pid);
		return;
	}
	intake->totals.task_changes++;
	known_parents_add(&intake->held.parents, record->pid, record->parent_pid);
}

struct pmukit_error *intake_add(struct intake *intake, char *records, size_t size)
{
	for (size_t position = 0; position < size;) {
		struct perf_event_header *header = (void *)(records + position);
		const uint64_t *words = (const void *)(header + 1);

		if (header->size < sizeof(*header) || header->size > size - position)
			return error_new(PMUKIT_INVALID, "the kernel wrote a record of %u bytes",
			                 header->size);
		position += header->size;
		intake->totals.largest_record = MAX(intake->totals.largest_record, header->size);
		intake->totals.samples += header->type == PERF_RECORD_SAMPLE;
		if (header->type == PERF_RECORD_SAMPLE)
			TRY(sampled_set_add(&intake->sampled, header));
		else if (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT)
			see_task(intake, (const void *)header);
		else if (header->type == PERF_RECORD_MMAP || header->type == PERF_RECORD_MMAP2)
			TRY(see_mapping(intake, (void *)header));
		else if (header->type == PERF_RECORD_LOST)
			intake->totals.lost += words[1];
		else if (header->type == PERF_RECORD_LOST_SAMPLES)
			intake->totals.dropped += words[0];
		else if (header->type == PERF_RECORD_THROTTLE)
			intake->totals.throttles++;
	}
	if (intake->see_records)
		TRY(intake->see_records(intake->context, records, size));
	return writer_add_records(intake->writer, records, size);
}
