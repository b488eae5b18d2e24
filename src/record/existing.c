#include "record/existing.h"

#include "base/file.h"
#include "base/scan.h"
#include "count/task.h"
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define SAMPLE_ID_FIELDS \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

void synthesis_end_record(struct synthesis *synthesis, size_t start)
{
	size_t fields = __builtin_popcountll(synthesis->attr->sample_type & SAMPLE_ID_FIELDS);

	put_zeros(&synthesis->records, fields * sizeof(uint64_t));
	put_record_end(&synthesis->records, start);
}

uint64_t sample_id_time(const struct perf_event_attr *attr, const struct perf_event_header *record)
{
	uint64_t later =
		attr->sample_type & SAMPLE_ID_FIELDS & ~(PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
	const uint64_t *end = (const uint64_t *)record + record->size / sizeof(*end);

	return attr->sample_type & PERF_SAMPLE_TIME ? end[-1 - __builtin_popcountll(later)] : 0;
}

static void add_kernel_mapping(struct synthesis *synthesis, uint64_t address, uint64_t size,
                               uint64_t offset, const char *name)
{
	struct text *bytes = &synthesis->records;
	size_t start = put_record_start(bytes, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);

	put_u32(bytes, UINT32_MAX); /* No process. */
	put_u32(bytes, 0);
	put_u64(bytes, address);
	put_u64(bytes, size);
	put_u64(bytes, offset);
	put_padded(bytes, name, sizeof(uint64_t));
	synthesis_end_record(synthesis, start);
}

/* The symbol is among the first, and the kernel takes far longer to print them all. */
static uint64_t find_kernel_start(const char **mapping_name)
{
	AUTO_POINTER(fclose) FILE *symbols = fopen("/proc/kallsyms", "re");
	AUTO_FREE char *line = NULL;
	size_t capacity;

	*mapping_name = "[kernel.kallsyms]_text";
	while (symbols && getline(&line, &capacity, symbols) > 0) {
		if (has_suffix(line, " _stext\n"))
			*mapping_name = "[kernel.kallsyms]_stext";
		else if (!has_suffix(line, " _text\n"))
			continue;
		return strtoull(line, NULL, 16);
	}
	return 0;
}

/* Returns the lowest address of a module above the kernel. */
static uint64_t add_modules(struct synthesis *synthesis, uint64_t kernel_start)
{
	AUTO_POINTER(fclose) FILE *modules = fopen("/proc/modules", "re");
	AUTO_FREE char *line = NULL;
	uint64_t lowest = UINT64_MAX;
	size_t capacity;

	/* "name size users dependents state address" */
	while (modules && getline(&line, &capacity, modules) > 0) {
		const char *address_text = strstr(line, " 0x");
		uint64_t address = address_text ? strtoull(address_text, NULL, 16) : 0;
		int length = (int)strcspn(line, " ");
		char name[NAME_MAX];

		if (!address)
			continue;
		snprintf(name, sizeof(name), "[%.*s]", length, line);
		add_kernel_mapping(synthesis, address, strtoull(line + length, NULL, 10), 0, name);
		if (address > kernel_start)
			lowest = MIN(lowest, address);
	}
	return lowest;
}

bool synthesize_kernel(struct synthesis *synthesis)
{
	struct synthesis modules = { .attr = synthesis->attr };
	const char *name;
	uint64_t start = find_kernel_start(&name), end = add_modules(&modules, start);

	/* The offset holds the address of the symbol in the name, for readers to undo KASLR. */
	add_kernel_mapping(synthesis, start, end - start, start, name);
	text_add_bytes(&synthesis->records, text_string(&modules.records), modules.records.length);
	synthesis->records.failed |= modules.records.failed;
	text_free(&modules.records);
	return start;
}

void synthesize_name(struct synthesis *synthesis, int pid, int tid, const char *name)
{
	size_t start = put_record_start(&synthesis->records, PERF_RECORD_COMM, 0);

	put_u32(&synthesis->records, pid);
	put_u32(&synthesis->records, tid);
	put_padded(&synthesis->records, name, sizeof(uint64_t));
	synthesis_end_record(synthesis, start);
}

/* Reads a number, and steps over the separator after it. */
static uint64_t take_number(char **cursor, int base)
{
	uint64_t number = strtoull(*cursor, cursor, base);

	*cursor += **cursor != 0;
	return number;
}

/* "start-end rwxp offset major:minor inode path" */
static void add_mapping(struct synthesis *synthesis, int pid, char *line)
{
	struct text *bytes = &synthesis->records;
	uint64_t address = take_number(&line, 16), end = take_number(&line, 16);
	const char *mode = strsep(&line, " ");

	if (!line || strlen(mode) != 4 || strlen(line) > PATH_MAX)
		return;

	bool is_code = mode[2] == 'x';

	if (!is_code && !(synthesis->data_mappings && mode[0] == 'r'))
		return;

	size_t start = put_record_start(bytes, PERF_RECORD_MMAP2,
	                                PERF_RECORD_MISC_USER |
	                                        (is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA));

	put_u32(bytes, pid);
	put_u32(bytes, pid);
	put_u64(bytes, address);
	put_u64(bytes, end - address);
	put_u64(bytes, take_number(&line, 16));
	put_u32(bytes, take_number(&line, 16));
	put_u32(bytes, take_number(&line, 16));
	put_u64(bytes, take_number(&line, 10));
	put_u64(bytes, 0); /* The inode's generation is not shown. */
	put_u32(bytes, (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
	                       (is_code ? PROT_EXEC : 0));
	put_u32(bytes, mode[3] == 's' ? MAP_SHARED : MAP_PRIVATE);
	line = trim(line);
	put_padded(bytes, *line && !skip_prefix(line, "[anon:") ? line : "//anon",
	           sizeof(uint64_t));
	synthesis_end_record(synthesis, start);
}

static bool add_mappings(struct synthesis *synthesis, int pid, int tid)
{
	AUTO_FREE char *line = NULL;
	char path[64];
	size_t capacity;
	bool found = false;

	snprintf(path, sizeof(path), "/proc/%d/maps", tid);

	AUTO_POINTER(fclose) FILE *maps = fopen(path, "re");

	for (; maps && getline(&line, &capacity, maps) > 0; found = true)
		add_mapping(synthesis, pid, line);
	return found;
}

struct pmukit_error *synthesize_process(struct synthesis *synthesis, int pid)
{
	AUTO_VECTOR struct task_ids threads = { 0 };
	AUTO_TEXT struct text name = { 0 };
	bool exists;

	TRY(task_list_threads(pid, &threads));
	vector_for_each(tid, &threads) {
		TRY(task_name(*tid, &name, &exists));
		if (exists)
			synthesize_name(synthesis, pid, *tid, text_string(&name));
	}
	/* A first thread that has ended before the others shows no mappings. */
	vector_for_each(tid, &threads)
		if (add_mappings(synthesis, pid, *tid))
			break;
	return text_check(&synthesis->records);
}
