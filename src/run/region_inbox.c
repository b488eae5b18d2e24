/* Receiving regions. Any program can write here, so nothing in it is trusted. */
#include "run/region_inbox.h"

#include "base/scan.h"
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define MAX_REPORT_BYTES ((size_t)64 << 20)

struct fields {
	const char *next, *end;
};

static struct pmukit_error *export_list(const char *variable, const struct string_vector *lists)
{
	AUTO_TEXT struct text joined = { 0 };

	vector_for_each(list, lists) {
		text_separate(&joined, ",");
		text_add(&joined, *list);
	}
	TRY(text_check(&joined));
	if (joined.length ? setenv(variable, joined.data, 1) : unsetenv(variable))
		return error_no_memory();
	return NULL;
}

struct pmukit_error *region_inbox_open(struct region_inbox *inbox,
                                       const struct measure_options *options)
{
	char path[64];

	inbox->fd = memfd_create(REGION_REPORT_NAME, MFD_CLOEXEC);
	/* Before Linux 3.17, where no program can count regions. */
	if (inbox->fd < 0 && errno == ENOSYS)
		return NULL;
	if (inbox->fd < 0)
		return error_system(errno, "cannot make a file for the command's regions");
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), inbox->fd);
	if (setenv(REGION_REPORT_VARIABLE, path, 1))
		return error_no_memory();
	TRY(export_list(REGION_EVENTS_VARIABLE, &options->events));
	return export_list(REGION_METRICS_VARIABLE, &options->metrics);
}

static void forget(struct region_inbox *inbox)
{
	free(inbox->contents);
	vector_free(&inbox->rows);
	vector_free(&inbox->started);
	vector_free(&inbox->finished);
	notices_free(&inbox->notices);
	*inbox = (struct region_inbox){ .fd = inbox->fd };
}

void region_inbox_free(struct region_inbox *inbox)
{
	forget(inbox);
	close_at(&inbox->fd);
}

struct pmukit_error *region_inbox_clear(struct region_inbox *inbox)
{
	if (inbox->fd >= 0 && ftruncate(inbox->fd, 0) < 0)
		return error_system(errno, "cannot clear the last run's regions");
	return NULL;
}

static bool take_string(struct fields *fields, const char **string)
{
	const char *end = memchr(fields->next, 0, (size_t)(fields->end - fields->next));

	if (!end)
		return false;
	*string = fields->next;
	fields->next = end + 1;
	return true;
}

static bool take_word(struct fields *fields, const char *word)
{
	struct fields rest = *fields;
	const char *string;

	if (!take_string(&rest, &string) || strcmp(string, word) != 0)
		return false;
	*fields = rest;
	return true;
}

static bool take_number(struct fields *fields, uint64_t *number)
{
	const char *string;

	return take_string(fields, &string) && parse_u64(string, number);
}

static bool take_double(struct fields *fields, double *number)
{
	uint64_t bits;

	if (!take_number(fields, &bits))
		return false;
	memcpy(number, &bits, sizeof(bits));
	return true;
}

static bool take_value(struct fields *fields, struct pmukit_value *value)
{
	uint64_t status;

	if (!take_string(fields, &value->name) || !take_string(fields, &value->unit) ||
	    !take_number(fields, &status) || !take_number(fields, &value->count) ||
	    !take_double(fields, &value->value) || !take_double(fields, &value->coverage) ||
	    !take_string(fields, &value->reason) || status < PMUKIT_MEASURED ||
	    status > PMUKIT_ZERO_DENOMINATOR)
		return false;
	value->status = (enum pmukit_status)status;
	if (status <= PMUKIT_SCALED)
		value->reason = NULL;
	return value->coverage >= 0 && value->coverage <= 1 &&
	       (value->reason || isfinite(value->value));
}

static struct pmukit_error *take_totals(struct region_inbox *inbox, struct fields *fields, int pid,
                                        bool *is_whole)
{
	struct region_row row = { .pid = pid, .opens_report = true };

	while (take_word(fields, "region")) {
		if (!take_string(fields, &row.path) || strlen(row.path) > MAX_REGION_PATH ||
		    !take_number(fields, &row.calls))
			return NULL;
		row.opens_region = true;
		while ((row.is_metric = take_word(fields, "metric")) ||
		       take_word(fields, "event")) {
			if (!take_value(fields, &row.value))
				return NULL;
			TRY(vector_push(&inbox->rows, row));
			row.opens_report = row.opens_region = false;
		}
	}
	*is_whole = take_word(fields, "end");
	return *is_whole ? vector_push(&inbox->finished, pid) : NULL;
}

static struct pmukit_error *take_message(struct region_inbox *inbox, struct fields *fields,
                                         bool *is_whole)
{
	uint64_t pid;

	*is_whole = false;
	if (!take_word(fields, REGION_REPORT_FORMAT))
		return NULL;

	bool is_start = take_word(fields, "started");

	if ((!is_start && !take_word(fields, "totals")) || !take_number(fields, &pid) ||
	    pid > INT_MAX)
		return NULL;
	if (!is_start)
		return take_totals(inbox, fields, (int)pid, is_whole);
	*is_whole = true;
	return vector_push(&inbox->started, (int)pid);
}

static int compare_ints(const void *first, const void *second)
{
	return COMPARE(*(const int *)first, *(const int *)second);
}

static struct pmukit_error *note_missing_totals(struct region_inbox *inbox)
{
	size_t next = 0;

	vector_sort(&inbox->started, compare_ints);
	vector_sort(&inbox->finished, compare_ints);
	vector_for_each(pid, &inbox->started) {
		while (next < inbox->finished.count && inbox->finished.items[next] < *pid)
			next++;
		if (next < inbox->finished.count && inbox->finished.items[next] == *pid)
			next++;
		else
			TRY(notices_add(&inbox->notices, NOTICE_LOST_DATA, NULL,
			                "the regions of process %d are not shown: it did not reach "
			                "pmukit_regions_free(), or could not report",
			                *pid));
	}
	return NULL;
}

struct pmukit_error *region_inbox_read(struct region_inbox *inbox)
{
	struct stat file;

	forget(inbox);
	if (inbox->fd < 0 || fstat(inbox->fd, &file) < 0 || !file.st_size)
		return NULL;

	size_t size = MIN((size_t)file.st_size, MAX_REPORT_BYTES);

	TRY_ALLOC(inbox->contents = malloc(size));

	ssize_t length = pread(inbox->fd, inbox->contents, size, 0);

	if (length < 0)
		return error_system(errno, "cannot read the command's regions");

	struct fields fields = { inbox->contents, inbox->contents + length };
	bool is_whole = true;

	while (is_whole && fields.next < fields.end) {
		size_t row_count = inbox->rows.count;

		TRY(take_message(inbox, &fields, &is_whole));
		if (!is_whole)
			inbox->rows.count = row_count;
	}
	if (size == (size_t)file.st_size && is_whole)
		return note_missing_totals(inbox);
	return notices_add(&inbox->notices, NOTICE_CUT_FILE, NULL, "some regions are not shown: %s",
	                   size < (size_t)file.st_size
	                           ? "the reports pass the limit of 64 MiB"
	                           : "a report is damaged, or comes from a newer libpmukit");
}
