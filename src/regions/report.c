#include "regions/report.h"

#include "base/file.h"
#include "regions/totals.h"
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

static void add_field(struct text *message, const char *string)
{
	text_add_bytes(message, string, strlen(string) + 1);
}

static void add_number(struct text *message, uint64_t number)
{
	text_printf(message, "%" PRIu64, number);
	add_field(message, "");
}

static void add_double(struct text *message, double number)
{
	uint64_t bits;

	memcpy(&bits, &number, sizeof(bits));
	add_number(message, bits);
}

static void add_heading(struct text *message, const char *kind)
{
	add_field(message, REGION_REPORT_FORMAT);
	add_field(message, kind);
	add_number(message, (uint64_t)getpid());
}

static void add_values(struct text *message, const char *kind,
                       const struct pmukit_region_value *values, size_t count)
{
	for (const struct pmukit_region_value *value = values; value < values + count; value++) {
		add_field(message, kind);
		add_field(message, value->name);
		add_field(message, value->unit);
		add_number(message, value->status);
		add_number(message, value->count);
		add_double(message, value->value);
		add_double(message, value->coverage);
		add_field(message, value->reason ? value->reason : "");
	}
}

/* A program can outlive stat, and the path may then lead to a file of another process. */
static bool leads_to_stat(const char *path)
{
	char target[64] = "";

	return readlink(path, target, sizeof(target) - 1) > 0 &&
	       !strcmp(target, "/memfd:" REGION_REPORT_NAME " (deleted)");
}

/* Writing past `ulimit -f` would kill the program. */
static bool fits_size_limit(int fd, size_t size)
{
	struct rlimit limit;
	struct stat file;

	return getrlimit(RLIMIT_FSIZE, &limit) == 0 && fstat(fd, &file) == 0 &&
	       (rlim_t)file.st_size + size <= limit.rlim_cur;
}

static void send_message(const char *path, const struct text *message)
{
	if (message->failed || !leads_to_stat(path))
		return;

	AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	if (fd >= 0 && fits_size_limit(fd, message->length))
		pmukit_error_free(file_write_all(fd, message->data, message->length, path));
}

void region_report_start(const char *path)
{
	AUTO_TEXT struct text message = { 0 };

	add_heading(&message, "started");
	send_message(path, &message);
}

void region_report_totals(const char *path, const struct pmukit_regions_totals *totals)
{
	AUTO_TEXT struct text message = { 0 };

	add_heading(&message, "totals");
	vector_for_each(entry, &totals->ordered) {
		const struct region_total *sum = *entry;

		add_field(&message, "region");
		add_field(&message, sum->shown.path);
		add_number(&message, sum->shown.calls);
		add_values(&message, "event", sum->events, sum->event_count);
		add_values(&message, "metric", sum->metrics, sum->metric_count);
	}
	add_field(&message, "end");
	send_message(path, &message);
}
