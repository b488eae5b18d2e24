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

struct pmukit_error *reading_open_output(struct reading *reading, const char *path)
{
	if (reading->analysis.header)
		TRY(reading_check_output(reading, path));
	return output_open(&reading->output, path, OUTPUT_WHOLE);
}

/* Unlike a missing file, the report itself gives no sign of a wrong one, so those come first. */
static int compare_notices(const void *a, const void *b)
{
	const struct notice *first = a, *second = b;

	return (second->kind == NOTICE_DOUBTFUL_NAMES) - (first->kind == NOTICE_DOUBTFUL_NAMES)
	               ?: strcmp(first->line, second->line);
}

struct pmukit_error *reading_gather_notices(struct reading *reading)
{
	AUTO_VECTOR struct notices sorted = { 0 };

	if (!reading->analysis.header)
		return NULL;
	TRY(notices_add_all(&reading->notices,
	                    &recording_totals(reading->analysis.recording)->notices));
	if (reading->ignores_symbols)
		return NULL;
	/* Threads vary the order in which binaries are met. */
	vector_for_each(notice, symbol_store_notices(reading->analysis.symbols))
		TRY(vector_push(&sorted, *notice));
	vector_sort(&sorted, compare_notices);
	return notices_add_all(&reading->notices, &sorted);
}

struct pmukit_error *reading_start_output(struct reading *reading)
{
	struct output *output = &reading->output;

	TRY(reading_gather_notices(reading));
	output->stream = output->stream ?: stdout;
	reading->terminal = output->terminal = terminal_of(output->stream, reading->color);
	/* The reader of a pipe may well write to the terminal too. */
	if (output->terminal.width || lseek(fileno(output->stream), 0, SEEK_CUR) < 0)
		progress_finish(&reading->progress);
	return reading->no_pager || output->stream != stdout ? NULL : pager_start(&reading->pager);
}

static void print_notices(const struct notices *notices)
{
	size_t missing = 0, seen = 0;

	vector_for_each(notice, notices)
		missing += notice->kind == NOTICE_MISSING_NAMES;

	size_t shown = missing > MOST_WARNINGS && !getenv("PMUKIT_ALL_WARNINGS") ? MOST_WARNINGS - 1
	                                                                         : missing;

	vector_for_each(notice, notices)
		if (notice->kind != NOTICE_MISSING_NAMES || seen++ < shown)
			notice_print(notice, stderr);
	if (shown < missing)
		print_notice("warning: %zu more about symbols; PMUKIT_ALL_WARNINGS=1 shows them",
		             missing - shown);
}

struct pmukit_error *reading_close(struct reading *reading)
{
	progress_finish(&reading->progress);
	pager_finish(&reading->pager);
	TRY(reading_gather_notices(reading));
	if (reading->output.stream)
		TRY(output_close(&reading->output));
	print_notices(&reading->notices);
	return NULL;
}

void reading_finish(struct reading *reading)
{
	reading->output.stream = NULL;
	pager_finish(&reading->pager);
	fflush(stdout);
	pmukit_error_free(reading_close(reading));
}

void reading_free(struct reading *reading)
{
	progress_finish(&reading->progress);
	pager_finish(&reading->pager);
	output_free(&reading->output);
	notices_free(&reading->notices);
	filter_free(&reading->filter);
	analysis_free(&reading->analysis);
}
