/* plan --check: a verdict for each group. */
#include "base/file.h"
#include "base/scan.h"
#include "command.h"
#include "output/escape.h"
#include "output/json.h"
#include "parts.h"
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

static void print_verdict(struct checker *checker, const char *group, enum verdict verdict)
{
	if (checker->request->as_json) {
		json_begin_object(&checker->json, NULL);
		json_put_string(&checker->json, "group", group);
		json_put_string(&checker->json, "verdict", verdict_names[verdict]);
		json_put_string(&checker->json, "reason",
		                verdict == VERDICT_FITS ? NULL : checker->reason.data);
		json_end_object(&checker->json);
		return;
	}
	fputs(verdict_names[verdict], stdout);
	if (verdict != VERDICT_FITS) {
		fputs(": ", stdout);
		print_visible(stdout, text_string(&checker->reason));
	}
	putchar('\n');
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
	print_verdict(checker, group, verdict);
	return NULL;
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

struct pmukit_error *check_groups(const struct plan_request *request, int *status)
{
	struct checker checker = { .request = request, .json = { .out = stdout } };

	if (request->as_json)
		json_begin_array(&checker.json, NULL);

	struct pmukit_error *error = check_all(&checker);

	text_free(&checker.reason);
	if (request->as_json)
		json_end_array(&checker.json);
	*status = checker.tallies[VERDICT_CONFLICT]  ? EXIT_NEGATIVE
	          : checker.tallies[VERDICT_UNKNOWN] ? EXIT_INCONCLUSIVE
	                                             : EXIT_DONE;
	if (!error && *status == EXIT_DONE && !checker.tallies[VERDICT_FITS])
		return error_new(PMUKIT_INVALID, "%s holds no group", request->batch);
	return error;
}
