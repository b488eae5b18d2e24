#include "analysis_options.h"

#include "base/scan.h"
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/stat.h>

#define DEFAULT_INPUT "perf.data"
/* A recording from another machine may name hundreds of binaries that are not here. */
#define MOST_WARNINGS 6
/* Each takes 64 MiB of address space, and malloc would make one for every thread. */
#define MOST_MALLOC_ARENAS 4

bool parse_percent(const char *word, double *percent)
{
	const char *end;

	*percent = scan_double(word, &end);
	return end != word && !end[*end == '%'] && *percent >= 0 && *percent <= 100;
}

struct pmukit_error *parse_percent_limit(const char *word, double *percent)
{
	if (!word || parse_percent(word, percent))
		return NULL;
	return error_new(PMUKIT_INVALID, "--percent-limit takes 0 to 100, not '%s'", word);
}

static const char *default_input(void)
{
	struct stat input;

	return access(DEFAULT_INPUT, F_OK) && !fstat(STDIN_FILENO, &input) &&
	                       S_ISFIFO(input.st_mode)
	               ? "-"
	               : DEFAULT_INPUT;
}

static void show_progress(void *progress, uint64_t bytes_read, uint64_t total)
{
	progress_update(progress, bytes_read, total);
}

struct pmukit_error *reading_open(struct reading *reading, const struct analysis_options *options,
                                  const struct operands *operands)
{
	static const char *const colors[] = { "auto", "always", "never", NULL };
	int color = COLOR_AUTO;

	if (operands->count > !options->input)
		return error_new(PMUKIT_INVALID, "unexpected '%s': give one recording",
		                 operands->words[!options->input]);
	TRY(option_choose("color", options->color, colors, &color));
	TRY(filter_parse(&reading->filter, &options->filter));
	mallopt(M_ARENA_MAX, MOST_MALLOC_ARENAS);
	reading->color = color;
	reading->no_pager = options->no_pager;
	TRY(analysis_open(&reading->analysis,
	                  options->input ?: operands->words[0] ?: default_input(),
	                  &options->symbols));
	progress_start(&reading->progress, "Reading");
	reading->analysis.progress = show_progress;
	reading->analysis.progress_context = &reading->progress;
	return filter_check(&reading->filter, reading->analysis.header);
}

static bool is_same_file(const char *path, const struct stat *other)
{
	struct stat status;

	return !(strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status)) &&
	       status.st_dev == other->st_dev && status.st_ino == other->st_ino;
}

static bool names_a_file(const char *path)
{
	return path && strcmp(path, "-") != 0;
}

struct pmukit_error *reading_check_output(const struct reading *reading, const char *path)
{
	const struct recording_header *header = reading->analysis.header;
	struct stat output;

	if (!names_a_file(path) || stat(path, &output))
		return NULL;

	bool is_input = is_same_file(header->path, &output);

	vector_for_each(part, &header->parts)
		is_input |= is_same_file(*part, &output);
	return is_input ? error_new(PMUKIT_INVALID, "-o %s would overwrite the recording", path)
	                : NULL;
}

struct pmukit_error *reading_redirect_output(const struct reading *reading, const char *path)
{
	if (reading->analysis.header)
		TRY(reading_check_output(reading, path));
	return !names_a_file(path) || freopen(path, "w", stdout)
	               ? NULL
	               : error_system(errno, "cannot write %s", path);
}

struct pmukit_error *reading_start_output(struct reading *reading)
{
	reading->terminal = terminal_of_output(reading->color);
	/* The reader of a pipe may well write to the terminal too. */
	if (reading->terminal.width || lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0)
		progress_finish(&reading->progress);
	return reading->no_pager ? NULL : pager_start(&reading->pager);
}

/* Unlike a missing file, the report itself gives no sign of these, so they are always shown. */
static bool is_about_wrong_file(const struct notice *notice)
{
	return notice->kind == NOTICE_DOUBTFUL_NAMES;
}

static int compare_lines(const void *a, const void *b)
{
	const struct notice *first = a, *second = b;

	return is_about_wrong_file(second) - is_about_wrong_file(first)
	               ?: strcmp(first->line, second->line);
}

/* They are sorted because threads vary the order in which binaries are met. */
static void print_symbol_warnings(const struct notices *warnings)
{
	AUTO_VECTOR struct notices sorted = { 0 };
	size_t shown = warnings->count > MOST_WARNINGS && !getenv("PMUKIT_ALL_WARNINGS")
	                       ? MOST_WARNINGS - 1
	                       : warnings->count;
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = vector_reserve(&sorted, warnings->count);

	if (!error && warnings->count) {
		sorted.count = warnings->count;
		memcpy(sorted.items, warnings->items, sorted.count * sizeof(*sorted.items));
		vector_sort(&sorted, compare_lines);
		warnings = &sorted;
	}
	while (shown < warnings->count && is_about_wrong_file(&warnings->items[shown]))
		shown++;
	for (size_t i = 0; i < shown; i++)
		print_notice("warning: %s", warnings->items[i].line);
	if (shown < warnings->count)
		print_notice("warning: %zu more about symbols; PMUKIT_ALL_WARNINGS=1 shows them",
		             warnings->count - shown);
}

void reading_finish(struct reading *reading)
{
	progress_finish(&reading->progress);
	pager_finish(&reading->pager);
	fflush(stdout);
	vector_for_each(warning, &recording_totals(reading->analysis.recording)->notices)
		print_notice("warning: %s", warning->line);
	if (!reading->ignores_symbols)
		print_symbol_warnings(symbol_store_notices(reading->analysis.symbols));
}

void reading_free(struct reading *reading)
{
	progress_finish(&reading->progress);
	pager_finish(&reading->pager);
	filter_free(&reading->filter);
	analysis_free(&reading->analysis);
}
