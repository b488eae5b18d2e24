#include "record/intake.h"

#include "base/scan.h"
#include "symbol/build_id.h"
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define KERNEL_NAME "[kernel.kallsyms]"

struct mapping_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t address, size, offset;
	/* A PERF_RECORD_MMAP has its path here. */
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

/* Some overlay file systems show another inode, so a file that has not changed passes too. */
static bool is_mapped_file(const struct intake *intake, const char *path, uint64_t inode)
{
	struct stat status;

	return stat(path, &status) == 0 &&
	       (status.st_ino == inode || status.st_ctime < intake->start_time);
}

static void identify_user_file(const struct intake *intake, const struct mapping_record *record,
                               struct recorded_file *file)
{
	uint64_t inode = record->header.type == PERF_RECORD_MMAP2 ? record->inode : 0;
	char inside[PATH_MAX + 32];

	/* The kernel's id stands for the vDSO. With its own, perf would seek it only in ~/.debug.
	 */
	if (file->path[0] != '/' || file->path[1] == '/')
		return;
	/* The process may be in a container. One that has ended leaves only the plain path. */
	snprintf(inside, sizeof(inside), "/proc/%u/root%s", record->pid, file->path);
	if (is_mapped_file(intake, inside, inode))
		pmukit_error_free(elf_read_build_id(inside, &file->build_id));
	if (!file->build_id.size && is_mapped_file(intake, file->path, inode))
		pmukit_error_free(elf_read_build_id(file->path, &file->build_id));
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

/* At first sight, not at the end: by then a build may have replaced or deleted the file. */
static struct pmukit_error *identify_file(struct intake *intake,
                                          const struct perf_event_header *header)
{
	const struct mapping_record *record = (const void *)header;
	struct recorded_file file = {
		.path = header->type == PERF_RECORD_MMAP2
		                ? record->path
		                : (const char *)header + offsetof(struct mapping_record, major),
		.cpumode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK,
	};
	size_t known = intake->seen_files.keys.count;
	uint32_t id;

	if (header->misc & PERF_RECORD_MISC_MMAP_DATA)
		return NULL;
	TRY(intern_add(&intake->seen_files, file.path, strlen(file.path), &id));
	if (id < known)
		return NULL;
	if (file.cpumode == PERF_RECORD_MISC_KERNEL)
		identify_kernel_file(&file);
	else
		identify_user_file(intake, record, &file);
	return file.build_id.size ? writer_add_build_id(intake->writer, &file) : NULL;
}

struct pmukit_error *intake_add(struct intake *intake, const char *records, size_t size)
{
	for (size_t position = 0; position < size;) {
		const struct perf_event_header *header = (const void *)(records + position);
		const uint64_t *words = (const void *)(header + 1);

		if (header->size < sizeof(*header) || header->size > size - position)
			return error_new(PMUKIT_INVALID, "the kernel wrote a record of %u bytes",
			                 header->size);
		position += header->size;
		intake->totals.largest_record = MAX(intake->totals.largest_record, header->size);
		if (header->type == PERF_RECORD_SAMPLE)
			intake->totals.samples++;
		else if (header->type == PERF_RECORD_MMAP || header->type == PERF_RECORD_MMAP2)
			TRY(identify_file(intake, header));
		else if (header->type == PERF_RECORD_LOST)
			intake->totals.lost += words[1];
		else if (header->type == PERF_RECORD_LOST_SAMPLES)
			intake->totals.dropped += words[0];
		else if (header->type == PERF_RECORD_THROTTLE)
			intake->totals.throttles++;
	}
	return writer_add_records(intake->writer, records, size);
}
