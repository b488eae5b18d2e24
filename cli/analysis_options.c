#include "analysis_options.h"

#include "base/scan.h"
#include "browser/screen.h"
#include "default_input.h"
#include <malloc.h>
#include <stdio.h>
#include <sys/stat.h>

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

static void show_progress(void *progress, uint64_t bytes_read, uint64_t total)
{
	progress_update(progress, bytes_read, total);
}

static void show_download(void *context, const struct download *download)
{
	struct progress *progress = context;
	char message[256];

	snprintf(message, sizeof(message), "Fetching the %s of %s from debuginfod... %.1f MB",
	         download->part, download->name, (double)download->received / 1e6);
	/* A browser's screen would be spoilt by anything printed. */
	if (!download->is_over && screen_say(message))
		return;
	if (download->is_over) {
		progress_finish(progress);
	} else if (download->url && !progress->label) {
		print_notice("fetching the %s of %s from debuginfod", download->part,
		             download->name);
		progress_start(progress, "Fetching");
	} else if (download->url) {
		progress_update(progress, download->received, download->size);
	}
}

/* Whoever is sent a page has not seen the command that wrote it. */
static struct pmukit_error *note_filters(const struct filter_options *filter,
                                         struct notices *notices)
{
	const struct {
		const char *option, *value;
	} filters[] = {
		{ "comms", filter->comms },     { "pid", filter->pids },
		{ "tid", filter->tids },        { "cpu", filter->cpus },
		{ "cgroups", filter->cgroups }, { "state", filter->states },
		{ "dsos", filter->dsos },       { "symbols", filter->symbols },
		{ "time", filter->time },
	};
	AUTO_TEXT struct text words = { 0 };

	array_for_each(each, filters)
		if (each->value)
			text_printf(&words, " --%s %s", each->option, each->value);
	text_add(&words, filter->needs_symbol ? " --hide-unresolved" : "");
	TRY(text_check(&words));
	return words.length ? notices_add(notices, NOTICE_FILTER, NULL,
	                                  "the page has only the samples that pass%s", words.data)
	                    : NULL;
}

struct pmukit_error *viewer_open(struct viewer *viewer, const struct analysis_options *options,
                                 const struct operands *operands)
{
	static const char *const colors[] = { "auto", "always", "never", NULL };
	struct symbol_options symbols = options->symbols;
	int color = COLOR_AUTO;

	if (operands->count > !options->input)
		return error_new(PMUKIT_INVALID, "unexpected '%s': give one recording",
		                 operands->words[!options->input]);
	TRY(option_choose("color", options->color, colors, &color));
	TRY(filter_parse(&viewer->filter, &options->filter));
	if (viewer->output.format == FORMAT_HTML)
		TRY(note_filters(&options->filter, &viewer->notices));
	mallopt(M_ARENA_MAX, MOST_MALLOC_ARENAS);
	viewer->color = color;
	viewer->no_pager = options->no_pager;
	symbols.watch_download = show_download;
	symbols.download_context = &viewer->download;
	TRY(analysis_open(&viewer->analysis,
	                  options->input ?: operands->words[0] ?: default_input(),
	                  &symbols));
	progress_start(&viewer->progress, "Reading");
	viewer->analysis.progress = show_progress;
	viewer->analysis.progress_context = &viewer->progress;
	return filter_check(&viewer->filter, viewer->analysis.header);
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

struct pmukit_error *viewer_check_output(const struct viewer *viewer, const char *path)
{
	const struct recording_header *header = viewer->analysis.header;
	struct stat output;

	if (!names_a_file(path) || stat(path, &output))
		return NULL;

	bool is_input = is_same_file(header->path, &output);

	vector_for_each(part, &header->parts)
		is_input |= is_same_file(*part, &output);
	return is_input ? error_new(PMUKIT_INVALID, "-o %s would overwrite the recording", path)
	                : NULL;
}

struct pmukit_error *viewer_open_output(struct viewer *viewer, const char *path)
{
	if (viewer->analysis.header)
		TRY(viewer_check_output(viewer, path));
	return output_open(&viewer->output, path, OUTPUT_WHOLE);
}

struct pmukit_error *viewer_explain_emptiness(struct viewer *viewer)
{
	return filter_explain_emptiness(&viewer->filter, viewer->analysis.recording, "sample",
	                                &viewer->notices);
}

/* Unlike a missing file, the report itself gives no sign of a wrong one, so those come first. */
static int compare_notices(const void *a, const void *b)
{
	const struct notice *first = a, *second = b;

	return (second->kind == NOTICE_DOUBTFUL_NAMES) - (first->kind == NOTICE_DOUBTFUL_NAMES)
	               ?: strcmp(first->line, second->line);
}

struct pmukit_error *viewer_gather_notices(struct viewer *viewer)
{
	AUTO_VECTOR struct notices sorted = { 0 };

	if (!viewer->analysis.header)
		return NULL;
	TRY(notices_add_all(&viewer->notices,
	                    &recording_totals(viewer->analysis.recording)->notices));
	if (viewer->ignores_symbols)
		return NULL;
	/* Threads vary the order in which binaries are met. */
	vector_for_each(notice, symbol_store_notices(viewer->analysis.symbols))
		TRY(vector_push(&sorted, *notice));
	vector_sort(&sorted, compare_notices);
	return notices_add_all(&viewer->notices, &sorted);
}

struct pmukit_error *viewer_pass_notices(struct viewer *viewer, struct notices *all)
{
	TRY(viewer_gather_notices(viewer));
	vector_for_each(notice, &viewer->notices) {
		/* The others name their recording, or a binary that many may share. */
		bool needs_path = notice->kind == NOTICE_CUT_FILE ||
		                  notice->kind == NOTICE_LOST_DATA ||
		                  notice->kind == NOTICE_SKIPPED_DATA;

		TRY(needs_path ? notices_add(all, notice->kind, notice->fix, "in %s: %s",
		                             viewer->analysis.header->path, notice->cause)
		               : notices_add(all, notice->kind, notice->fix, "%s", notice->cause));
	}
	return NULL;
}

bool viewer_may_browse(const struct viewer *viewer, const struct output_options *output, bool stdio)
{
	return !stdio && !viewer->no_pager && viewer->output.format == FORMAT_TABLE &&
	       !output->path && !output->separator && screen_is_available();
}

struct pmukit_error *viewer_start_browsing(struct viewer *viewer)
{
	progress_finish(&viewer->progress);
	return viewer_gather_notices(viewer);
}

struct pmukit_error *viewer_start_output(struct viewer *viewer)
{
	struct output *output = &viewer->output;

	TRY(viewer_gather_notices(viewer));
	output->stream = output->stream ?: stdout;
	output->terminal = terminal_of(output->stream, viewer->color);
	/* The reader of a pipe may well write to the terminal too. */
	if (output->terminal.width || lseek(fileno(output->stream), 0, SEEK_CUR) < 0)
		progress_finish(&viewer->progress);
	return viewer->no_pager || output->stream != stdout ? NULL : pager_start(&viewer->pager);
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

struct pmukit_error *viewer_close(struct viewer *viewer)
{
	progress_finish(&viewer->progress);
	pager_finish(&viewer->pager);
	TRY(viewer_gather_notices(viewer));
	if (viewer->output.stream)
		TRY(output_close(&viewer->output));
	print_notices(&viewer->notices);
	return NULL;
}

void viewer_free(struct viewer *viewer)
{
	progress_finish(&viewer->progress);
	pager_finish(&viewer->pager);
	output_free(&viewer->output);
	notices_free(&viewer->notices);
	filter_free(&viewer->filter);
	analysis_free(&viewer->analysis);
}
