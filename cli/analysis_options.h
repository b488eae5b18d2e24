/*
 * What the commands that read a recording share: options, opening it, the pager and the warnings.
 *
 *	AUTO(viewer_free) struct viewer viewer = { 0 };
 *
 *	TRY(format_choose(&output_options, offered, &viewer.output.format));
 *	TRY(viewer_open(&viewer, &options, &operands));
 *	TRY(viewer_open_output(&viewer, output_options.path));
 *	... count, and add to viewer.notices ...
 *	TRY(viewer_start_output(&viewer));
 *	... print to viewer.output ...
 *	return viewer_close(&viewer);
 */
#pragma once

#include "options.h"
#include "output/pager.h"
#include "output/progress.h"
#include "output/table.h"
#include "profile/analysis.h"
#include "profile/filter.h"

struct analysis_options {
	const char *input;
	struct symbol_options symbols;
	struct filter_options filter;
	const char *color;
	bool no_pager;
	bool force;
};

// clang-format off
/* Takes a pointer to a struct analysis_options. Its letters are i, f, k, c, d, S and C. */
#define OPTIONS_ANALYSIS(analysis) \
	OPTION_STRING('i', "input", "FILE", &(analysis)->input, \
	              "the recording (perf.data); - is standard input"), \
	OPTIONS_READING(analysis)
/* The same without -i, for a command that takes several recordings. */
#define OPTIONS_READING(analysis) \
	OPTION_STRING('c', "comms", "LIST", &(analysis)->filter.comms, "only these commands"), \
	OPTION_STRING(0, "pid", "LIST", &(analysis)->filter.pids, "only these processes"), \
	OPTION_STRING(0, "tid", "LIST", &(analysis)->filter.tids, "only these threads"), \
	OPTION_STRING(0, "cgroups", "LIST", &(analysis)->filter.cgroups, \
	              "only these cgroups and those below them"), \
	OPTION_STRING('C', "cpu", "LIST", &(analysis)->filter.cpus, "only these CPUs, as in 0,2-3"), \
	OPTION_STRING('d', "dsos", "LIST", &(analysis)->filter.dsos, "only these binaries"), \
	OPTION_STRING('S', "symbols", "LIST", &(analysis)->filter.symbols, "only these symbols"), \
	OPTION_STRING(0, "time", "FROM,UNTIL", &(analysis)->filter.time, \
	              "only this span, in seconds as script prints them"), \
	OPTIONS_SYMBOL_FILES(&(analysis)->symbols), \
	OPTION_FLAG(0, "no-demangle", &(analysis)->symbols.no_demangle, \
	            "show C++ and Rust names as the linker has them"), \
	OPTION_STRING(0, "color", "WHEN", &(analysis)->color, "auto, always or never"), \
	OPTION_FLAG(0, "no-pager", &(analysis)->no_pager, "do not page on a terminal"), \
	OPTION_FLAG('f', "force", &(analysis)->force, NULL)
/* Takes a pointer to a struct core_merging. */
#define OPTIONS_CORE_MERGING(merging) \
	OPTION_FLAG(0, "hybrid-merge", &(merging)->always, \
	            "add up a hybrid CPU's kinds of core in CSV and JSON too"), \
	OPTION_FLAG(0, "no-merge", &(merging)->never, "keep their events apart in every format")
/* Takes a pointer to a struct symbol_options. */
#define OPTIONS_SYMBOL_FILES(symbols) \
	OPTION_STRING(0, "symfs", "DIR", &(symbols)->symfs, \
	              "look for binaries under this folder"), \
	OPTION_STRING(0, "kallsyms", "FILE", &(symbols)->kallsyms, \
	              "the recorded kernel's /proc/kallsyms"), \
	OPTION_STRING('k', "vmlinux", "FILE", &(symbols)->vmlinux, \
	              "the recorded kernel's image"), \
	OPTION_STRING(0, "buildid-dir", "DIR", &(symbols)->build_id_dir, \
	              "perf's cache of binaries (~/.debug)")
// clang-format on

struct core_merging {
	bool always, never;
};

/* Programs get the events as they were recorded. */
static inline bool merges_cores(const struct core_merging *merging, enum output_format format)
{
	return !merging->never &&
	       (merging->always || (format != FORMAT_CSV && format != FORMAT_JSON));
}

/* From 0 to 100, with or without the sign. */
bool parse_percent(const char *word, double *percent);
/* Leaves `percent` alone if `word` is NULL. */
MUST_CHECK struct pmukit_error *parse_percent_limit(const char *word, double *percent);

/* Zero it. It must not move once it is open. */
struct viewer {
	struct analysis analysis;
	struct filter filter;
	struct output output;
	struct notices notices;
	bool ignores_symbols; /* Set it if none is shown, to leave out the warnings about them. */

	struct progress progress, download;
	struct pager pager;
	enum color_choice color;
	bool no_pager;
};

/* One operand may name the recording in place of -i. */
MUST_CHECK struct pmukit_error *viewer_open(struct viewer *viewer,
                                            const struct analysis_options *options,
                                            const struct operands *operands);
/* Refuses an -o that names one of the recording's own files. */
MUST_CHECK struct pmukit_error *viewer_check_output(const struct viewer *viewer, const char *path);
/* Makes that check if a recording is open, and opens the file of -o. NULL is stdout.
 */
MUST_CHECK struct pmukit_error *viewer_open_output(struct viewer *viewer, const char *path);
/* Call it if no sample was kept: it adds the notice that says why. */
MUST_CHECK struct pmukit_error *viewer_explain_emptiness(struct viewer *viewer);
/* Adds what the recording and its symbols have given notice of so far. */
MUST_CHECK struct pmukit_error *viewer_gather_notices(struct viewer *viewer);
/* For one of several recordings: gathers them into `all`, with its path where they need it. */
MUST_CHECK struct pmukit_error *viewer_pass_notices(struct viewer *viewer, struct notices *all);
/* Whether to open the browser, in place of printing. */
bool viewer_may_browse(const struct viewer *viewer, const struct output_options *output,
                       bool stdio);
/* Gathers the notices and ends the progress bar. */
MUST_CHECK struct pmukit_error *viewer_start_browsing(struct viewer *viewer);
/* Call it before printing. It gathers the notices, ends the progress bar and starts the pager. */
MUST_CHECK struct pmukit_error *viewer_start_output(struct viewer *viewer);
/* Waits for the pager, which would hide them, closes the output and prints the notices on stderr.
 */
MUST_CHECK struct pmukit_error *viewer_close(struct viewer *viewer);
void viewer_free(struct viewer *viewer);
