/*
 * One line of saved output, cut into its fields. Numbers stay text, since only the whole file says
 * how to read them. The parsers cut up the line that they are given.
 */
#pragma once

#include "base/text.h"
#include "saved/saved.h"

#define MAX_LINE_LENGTH 4096
#define MAX_SEPARATOR_LENGTH 8

enum line_kind {
	LINE_OTHER,
	LINE_DAMAGED, /* It seems to hold a count, but cannot be read. */
	LINE_STARTED, /* "# started on", which -o writes before each run. */
	LINE_HEADING,
	LINE_REGIONS, /* The heading of a program's regions, whose values are not the run's. */
	LINE_COUNT,
	LINE_RATIO, /* A further ratio of the count above. The last one has that count's marks. */
	LINE_ELAPSED,
	LINE_USER,
	LINE_SYSTEM,
	LINE_PEAK_MEMORY,
};

enum line_form {
	FORM_TEXT,
	FORM_CSV,
	FORM_JSON
};

/* A field that the line lacks is NULL. */
struct line {
	enum line_kind kind;
	enum line_form form;
	bool is_certain; /* It has marks that a program's own output would not have. */
	bool is_indented;
	bool is_summary;
	bool has_last_ratio; /* A ratio line below it is not its own. */
	enum saved_split split;
	const char *time, *place, *value, *unit, *event, *cgroup;
	const char *spread, *coverage; /* In percent. */
	const char *status;            /* Only pmukit's -j has one. */
	const char *ratio;             /* What follows '#'. It only shows the style of numbers. */
	const char *title, *repeats;
	bool has_prefix; /* Something stands before the heading. */
};

void text_line_parse(char *text, struct line *line);
void json_line_parse(char *text, struct line *line);
/* Leaves `text` as it is, and cuts up a copy in `scratch`. */
void csv_line_parse(const char *text, char scratch[static MAX_LINE_LENGTH + 1], struct line *line);

typedef struct pmukit_error *line_handler(void *context, const struct line *line);

/* Leaves out the lines about regions. `*line_number` is that of the line being handled. */
MUST_CHECK struct pmukit_error *for_each_line(const char *at, size_t *line_number,
                                              line_handler *handle, void *context);

/* Whether it is a row of -x or -j about a region of the program. */
bool is_region_row(const char *text);
/* What kind of place a word such as "CPU3" or "S0-D0" names. SAVED_WHOLE if none. */
enum saved_split place_split(const char *word);
/* Whether the number of CPUs follows such a place. */
bool split_has_cpu_count(enum saved_split split);
/* SAVED_COUNTED unless `text` starts with <not counted> or <not supported>. */
enum saved_status value_status(const char *text);
/* Whether a word is more likely an event's name than a word of a program's output. */
bool looks_like_event(const char *word);
/* The " [uncore_imc_0]" that --no-merge and -A add to an event's name, or NULL. */
const char *pmu_suffix(const char *event);
/* The length of the name, less a suffix that tells it from no other row, such as " [cpu]". */
size_t event_name_length(const char *event);
bool is_count_unit(const char *word);
bool is_clock_name(const char *word);

/* What messages call the file. */
const char *input_name(const char *path);
/* Drops what terminals and editors add. Lines then end with '\n'. */
MUST_CHECK struct pmukit_error *input_clean(struct text *input, const char *name);
