#include "saved/recorded.h"

#include "base/file.h"
#include "base/scan.h"
#include "perfdata/format.h"
#include "saved/line.h"
#include "saved/runs.h"
#include "statdata/count_replay.h"
#include <errno.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/stat.h>

static const enum saved_split splits[AGGREGATION_COUNT] = {
	[AGGREGATE_CPU] = SAVED_BY_CPU,         [AGGREGATE_CORE] = SAVED_BY_CORE,
	[AGGREGATE_CLUSTER] = SAVED_BY_CLUSTER, [AGGREGATE_CACHE] = SAVED_BY_CACHE,
	[AGGREGATE_DIE] = SAVED_BY_DIE,         [AGGREGATE_SOCKET] = SAVED_BY_SOCKET,
	[AGGREGATE_NODE] = SAVED_BY_NODE,       [AGGREGATE_THREAD] = SAVED_BY_THREAD,
};

bool is_recording(const struct text *bytes)
{
	return starts_with_file_magic(bytes->data, bytes->length);
}

static void section_free(struct saved_section *section)
{
	vector_free(&section->rows);
}

static struct pmukit_error *keep(struct saved_file *file, const char *string, const char **kept)
{
	uint32_t id;

	TRY(intern_add(&file->strings, string, strlen(string), &id));
	*kept = file->strings.keys.items[id].bytes;
	return NULL;
}

static struct pmukit_error *add_row(struct saved_section *section, const struct count_row *row,
                                    double time, struct saved_file *file)
{
	struct saved_row saved = {
		.time = time,
		.count = { .status = value_exists(&row->value)                 ? SAVED_COUNTED
		                     : row->value.status == PMUKIT_UNAVAILABLE ? SAVED_NOT_SUPPORTED
		                                                               : SAVED_NOT_COUNTED,
		           .value = row->value.value,
		           .coverage = count_coverage(&row->count),
		           .spread = NAN,
		           .line = section->rows.count + 1,
		           .is_scaled = row->value.status == PMUKIT_SCALED },
	};
	AUTO_TEXT struct text place = { 0 };

	if (section->rows.count == MAX_COUNTS)
		return error_new(PMUKIT_LIMIT, "more than the limit of %d counts", MAX_COUNTS);
	text_printf(&place, "%s%s", row->aggregation == AGGREGATE_CPU ? "CPU" : "",
	            row->unit_label);
	TRY(text_check(&place));
	TRY(keep(file, text_string(&place), &saved.place));
	TRY(keep(file, "", &saved.cgroup));
	TRY(keep(file, row->value.name, &saved.count.event));
	TRY(keep(file, row->value.unit, &saved.count.unit));
	return vector_push(&section->rows, saved);
}

static struct pmukit_error *read_run(const char *path, struct saved_file *file)
{
	struct measure_options options = { 0 };
	AUTO(count_replay_free) struct count_replay replay = { 0 };
	AUTO(section_free)
	struct saved_section section = {
		.run = { .title = "",
		         .source = "",
		         .repeats = 1,
		         .user = NAN,
		         .system = NAN,
		         .elapsed_spread = NAN,
		         .peak_memory = NAN },
		.follows_start = true,
	};

	TRY(count_replay_open(&replay, path, &options));
	section.run.split = splits[options.aggregation];
	for (bool has_more = true; has_more;) {
		AUTO(results_free) struct results results = { 0 };

		TRY(count_replay_next(&replay, &results));
		has_more = results.elapsed.count;
		TRY(results_finish(&results, &replay.measurement));
		vector_for_each(row, &results.rows)
			TRY(add_row(&section, row,
			            results.timestamp ? (double)results.timestamp / 1e9 : NAN,
			            file));
	}
	section.run.elapsed = (double)replay.last_time / 1e9;
	TRY(notices_add_all(&file->notices, recording_notices(replay.analysis.recording)));
	return saved_section_finish(&section, file);
}

struct pmukit_error *saved_read_recording(const struct text *bytes, const char *path,
                                          struct saved_file *file)
{
	struct stat status;
	char copy[32];

	if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
		return read_run(path, file);

	/* A pipe has been used up. */
	AUTO_CLOSE int fd = memfd_create("counts", MFD_CLOEXEC);

	if (fd < 0)
		return error_system(errno, "cannot copy %s", input_name(path));
	TRY(file_write_all(fd, bytes->data, bytes->length, "a copy of the counts"));
	snprintf(copy, sizeof(copy), "/proc/self/fd/%d", fd);

	struct pmukit_error *error = read_run(copy, file);

	return error ? error_wrap(error, "%s", input_name(path)) : NULL;
}
