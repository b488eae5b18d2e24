/* plan --check: a verdict for each group. */
#include "explain/plan_report.h"

#include "base/file.h"
#include "base/scan.h"
#include "output/escape.h"
#include <errno.h>
#include <string.h>

#define LONGEST_LINE (1 << 20)

struct checker {
	const struct plan_request *request;
	struct json_writer json;
	struct text reason;
	size_t tallies[VERDICT_UNKNOWN + 1];
};

static const char *const verdict_names[] = { "fits", "conflict", "unknown" };

static const struct table_column columns[] = { { .name = "group" },
	                                       { .name = "verdict" },
	                                       { .name = "reason" } };

/* At once, since a batch may be of any length, and may end in an error. */
static struct pmukit_error *write_verdict(struct checker *checker, const char *group,
                                          enum verdict verdict)
{
	const struct output *output = &checker->request->output;
	const char *reason = verdict == VERDICT_FITS ? NULL : text_string(&checker->reason);
	AUTO_TABLE struct table table = TABLE(columns);

	if (output->format == FORMAT_TABLE) {
		fprintf(output->stream, "%s%s", verdict_names[verdict], reason ? ": " : "");
		print_visible(output->stream, reason ?: "");
		putc('\n', output->stream);
		return NULL;
	}
	table_add_static(&table, group);
	table_add_static(&table, verdict_names[verdict]);
	table_add_static(&table, reason);
	table.no_header = true;
	if (output->format == FORMAT_CSV)
		return table_write(&table, output);
	json_begin_object(&checker->json, NULL);
	TRY(table_put_row(&table, 0, &checker->json));
	json_end_object(&checker->json);
	return NULL;
}

static struct pmukit_error *check_group(struct checker *checker, struct event_list *list,
                                        const char *group)
{
	enum verdict verdict;

	list->events.count = list->selector_count = 0;
	arena_free(&list->arena);
	text_truncate(&checker->reason, 0);
	TRY(parse_for_planning(list, checker->request->platform, group));
	TRY(planner_check(checker->request->planner, list, &verdict, &checker->reason));
	checker->tallies[verdict]++;
	return write_verdict(checker, group, verdict);
}

static void unquote_cells(char *line)
{
	char *kept = line;

	for (const char *at = line; *at;) {
		const char *closing = *at == '"' && (kept == line || kept[-1] == ',')
		                              ? strchr(at + 1, '"')
		                              : NULL;
		size_t length = closing ? (size_t)(closing - at - 1) : 1;

		memmove(kept, closing ? at + 1 : at, length);
		kept += length;
		at = closing ? closing + 1 : at + 1;
	}
	*kept = '\0';
}

/*
 * A spreadsheet saves a group as cells, so it may use tabs or semicolons, pad the row with empty
 * cells, or quote them. None of these can be part of an event.
 */
static char *clean_line(char *line)
{
	line += byte_order_mark_length(line);
	line += strspn(line, " \t,;");

	size_t length = strlen(line);

	while (length && strchr(" \t\r\n,;", line[length - 1]))
		line[--length] = '\0';
	for (char *at = line; (at = strpbrk(at, "\t;"));)
		*at = ',';
	unquote_cells(line);
	return line;
}

static struct pmukit_error *check_batch(struct checker *checker, struct event_list *list,
                                        const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	AUTO_POINTER(fclose) FILE *opened = is_stdin ? NULL : fopen(path, "re");
	FILE *file = is_stdin ? stdin : opened;

	if (!file)
		return error_system(errno, "cannot open %s", path);

	AUTO_FREE char *line = malloc(LONGEST_LINE);

	TRY_ALLOC(line);
	for (size_t number = 1; fgets(line, LONGEST_LINE, file); number++) {
		if (!strchr(line, '\n') && !feof(file))
			return error_new(PMUKIT_LIMIT,
			                 "%s:%zu: the line is longer than 1 MiB, or not UTF-8 text",
			                 path, number);

		/* Some spreadsheets end a row with a carriage return alone. */
		for (char *rest = line; rest; number += rest && *rest != '\n') {
			const char *group = clean_line(strsep(&rest, "\r"));
			struct pmukit_error *error =
				*group && *group != '#' ? check_group(checker, list, group) : NULL;

			if (error)
				return error_wrap(error, "%s:%zu", path, number);
		}
	}
	return ferror(file) ? error_system(errno, "cannot read %s", path) : NULL;
}

static struct pmukit_error *check_all(struct checker *checker)
{
	AUTO(event_list_free) struct event_list list = { 0 };

	vector_for_each(group, &checker->request->event_lists)
		TRY(check_group(checker, &list, *group));
	return checker->request->batch ? check_batch(checker, &list, checker->request->batch)
	                               : NULL;
}

struct pmukit_error *check_groups(const struct plan_request *request, enum verdict *worst)
{
	struct checker checker = { .request = request, .json = { .out = request->output.stream } };

	if (request->output.format == FORMAT_CSV)
		TRY(table_write(&TABLE(columns), &request->output));
	if (request->output.format == FORMAT_JSON)
		json_begin_array(&checker.json, NULL);

	struct pmukit_error *error = check_all(&checker);

	text_free(&checker.reason);
	if (request->output.format == FORMAT_JSON)
		json_end_array(&checker.json);
	*worst = checker.tallies[VERDICT_CONFLICT]  ? VERDICT_CONFLICT
	         : checker.tallies[VERDICT_UNKNOWN] ? VERDICT_UNKNOWN
	                                            : VERDICT_FITS;
	if (!error && *worst == VERDICT_FITS && !checker.tallies[VERDICT_FITS])
		return error_new(PMUKIT_INVALID, "%s holds no group", request->batch);
	return error;
}
