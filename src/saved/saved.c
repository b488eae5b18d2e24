/* Reads a file line by line. At the first line that leaves a doubt, it surveys the whole file. */
#include "saved/saved.h"

#include "base/scan.h"
#include "saved/line.h"
#include "saved/number.h"
#include "saved/recorded.h"
#include "saved/runs.h"
#include "saved/writers.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Equal strings in a file are one pointer. */
static const char empty_string[] = "";

/* The forms that a file holds, and its style of numbers. */
struct survey {
	bool is_done, in_table;
	struct number_style style;
	bool has_heading, has_certain_text, has_certain_rows, has_intervals;
};

struct reader {
	struct saved_file *file;
	const char *text;
	const struct log_writer *writer; /* Or NULL, if `text` is the whole file. */
	size_t line_number, counts;
	size_t prefixed_heading; /* The line of the first, or 0. */
	bool in_table;
	bool follows_count; /* A ratio line would be the last row's. */
	struct survey survey;
	struct saved_section section;
	/* Rows with no time after rows with one. What follows says if they are another run's. */
	struct saved_section untimed;
};

static void reader_free(struct reader *reader)
{
	vector_free(&reader->section.rows);
	vector_free(&reader->untimed.rows);
}

static size_t line_in_file(const struct reader *reader)
{
	return reader->writer ? reader->writer->line_numbers.items[reader->line_number - 1]
	                      : reader->line_number;
}

static void follow_tables(bool *in_table, const struct line *line)
{
	if (line->kind == LINE_HEADING || line->kind == LINE_ELAPSED || line->kind == LINE_STARTED)
		*in_table = line->kind == LINE_HEADING;
}

static struct pmukit_error *survey_line(void *context, const struct line *line)
{
	struct survey *survey = context;
	bool is_count = line->kind == LINE_COUNT;

	follow_tables(&survey->in_table, line);
	survey->has_heading |= line->kind == LINE_HEADING;
	survey->has_intervals |= is_count && line->time;
	survey->has_certain_rows |= is_count && line->is_certain;
	survey->has_certain_text |= line->kind == LINE_ELAPSED ||
	                            (is_count && line->is_certain && line->form == FORM_TEXT);
	if (line->kind == LINE_ELAPSED)
		style_observe_ungrouped(&survey->style, line->value);
	if (!is_count || line->form == FORM_JSON ||
	    !(line->is_certain || (survey->in_table && looks_like_event(line->event))))
		return NULL;
	/* Times are no evidence: perf prints them with a point in every locale. */
	style_observe(&survey->style, line->value);
	style_observe_ungrouped(&survey->style, line->ratio);
	style_observe_ungrouped(&survey->style, line->spread);
	style_observe_ungrouped(&survey->style, line->coverage);
	return NULL;
}

static struct pmukit_error *survey_if_needed(struct reader *reader, const struct line *line)
{
	size_t line_number;

	if (reader->survey.is_done ||
	    (line->is_certain && (line->form != FORM_TEXT || line->time || reader->in_table) &&
	     !number_needs_style(line->value)))
		return NULL;
	reader->survey.is_done = true;
	return for_each_line(reader->text, &line_number, survey_line, &reader->survey);
}

/* Tells a count from a line of the program's own output, such as "3 errors". */
static bool is_count(const struct reader *reader, const struct line *line)
{
	const struct survey *survey = &reader->survey;

	if (line->form != FORM_TEXT)
		return line->is_certain || !(survey->has_certain_rows || survey->has_heading);
	if (line->time)
		return true;
	if (reader->in_table)
		return line->is_certain || line->is_indented || looks_like_event(line->event);
	return !survey->has_heading &&
	       (line->is_certain ||
	        (looks_like_event(line->event) && !survey->has_intervals &&
	         (survey->has_certain_text || (line->is_indented && !survey->has_certain_rows))));
}

static struct pmukit_error *keep_bytes(struct reader *reader, const char *string, size_t length,
                                       const char **kept)
{
	struct intern_table *strings = &reader->file->strings;
	uint32_t id;

	if (!length) {
		*kept = empty_string;
		return NULL;
	}
	TRY(intern_add(strings, string, length, &id));
	*kept = strings->keys.items[id].bytes;
	return NULL;
}

static struct pmukit_error *keep(struct reader *reader, const char *string, const char **kept)
{
	return keep_bytes(reader, string, string ? strlen(string) : 0, kept);
}

static struct pmukit_error *renew_section(struct reader *reader)
{
	struct saved_section *section = &reader->section;
	bool is_empty = !section->rows.count && isnan(section->run.elapsed);

	TRY(saved_section_finish(section, reader->file));
	section->follows_start &= is_empty;
	section->is_table = false;
	section->rows.count = 0;
	section->run = (struct saved_run){ .title = "",
		                           .repeats = 1,
		                           .elapsed = NAN,
		                           .user = NAN,
		                           .system = NAN,
		                           .elapsed_spread = NAN,
		                           .peak_memory = NAN };
	return keep(reader, reader->writer ? reader->writer->tag : NULL, &section->run.source);
}

/* How many rows have the time of the one before `end`. */
static size_t interval_length(const struct saved_section *section, size_t end)
{
	const struct saved_row *rows = section->rows.items;
	size_t first = end;

	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): rows imply items.
	while (first && rows[first - 1].time == rows[end - 1].time)
		first--;
	return end - first;
}

static void leave_out(struct reader *reader, struct saved_section *section)
{
	reader->file->unread_line = reader->file->unread_line ?: section->rows.items->count.line;
	section->rows.count = 0;
}

/* Rows with no time that the last interval lacks have lost it. Any others begin a new section. */
static struct pmukit_error *settle_untimed(struct reader *reader)
{
	struct saved_section *section = &reader->section, *untimed = &reader->untimed;

	if (!untimed->rows.count)
		return NULL;

	size_t last = interval_length(section, section->rows.count);

	if (last + untimed->rows.count == interval_length(section, section->rows.count - last)) {
		leave_out(reader, untimed);
		return NULL;
	}
	TRY(renew_section(reader));
	section->is_table = untimed->is_table;
	section->run.split = untimed->run.split;
	section->run.repeats = untimed->run.repeats;
	vector_for_each(row, &untimed->rows)
		TRY(vector_push(&section->rows, *row));
	untimed->rows.count = 0;
	return NULL;
}

static struct pmukit_error *start_section(struct reader *reader)
{
	return settle_untimed(reader) ?: renew_section(reader);
}

static struct pmukit_error *read_ungrouped(const char *text, double *value)
{
	*value = number_ungrouped(text);
	return text && isnan(*value) ? error_new(PMUKIT_INVALID, "'%s' is not a number", text)
	                             : NULL;
}

static struct pmukit_error *read_marks(const struct line *line, struct saved_count *count)
{
	TRY(read_ungrouped(line->coverage ?: "100", &count->coverage));
	TRY(read_ungrouped(line->spread, &count->spread));
	count->coverage = MIN(count->coverage / 100, 1);
	count->is_scaled =
		count->coverage < 1 && !(line->status && name_equal(line->status, "measured"));
	count->spread /= 100;
	return NULL;
}

static struct pmukit_error *read_count(struct reader *reader, const struct line *line,
                                       struct saved_count *count)
{
	bool has_unit = line->unit && *line->unit;
	/* Old versions print the clocks in milliseconds, and do not say so. */
	bool is_old_clock = !has_unit && is_clock_name(line->event) &&
	                    number_is_fractional(line->value) &&
	                    !(line->form == FORM_JSON && has_suffix(line->value, "000000"));

	*count = (struct saved_count){ .status = value_status(line->value),
		                       .value = NAN,
		                       .line = line_in_file(reader) };
	TRY(keep_bytes(reader, line->event, event_name_length(line->event), &count->event));
	TRY(keep(reader, is_old_clock ? "msec" : line->unit, &count->unit));
	TRY(read_marks(line, count));
	if (count->status)
		return NULL;
	return line->form == FORM_JSON
	               ? read_ungrouped(line->value, &count->value)
	               : number_read(&reader->survey.style, line->value, !has_unit, &count->value);
}

static bool starts_run(const struct saved_section *section, const struct line *line,
                       const struct saved_row *row)
{
	if (!section->rows.count)
		return !isnan(section->run.elapsed);

	const struct saved_row *last = vector_last(&section->rows);

	if (row->is_summary)
		return false;
	return !isnan(section->run.elapsed) || last->is_summary || row->time < last->time ||
	       isnan(row->time) != isnan(last->time) ||
	       section->is_table != (line->form == FORM_TEXT);
}

/* Finds the section that a row belongs to. */
static struct pmukit_error *place_row(struct reader *reader, const struct line *line,
                                      const struct saved_row *row, struct saved_section **found)
{
	struct saved_section *section = *found = &reader->section, *untimed = &reader->untimed;
	const struct saved_row *last = section->rows.count ? vector_last(&section->rows) : NULL;
	bool may_go_on = last && !isnan(last->time) && isnan(section->run.elapsed) &&
	                 section->is_table == (line->form == FORM_TEXT);

	if (may_go_on && isnan(row->time) && !row->is_summary) {
		if (!untimed->rows.count)
			untimed->run = (struct saved_run){ .repeats = 1 };
		*found = untimed;
		return NULL;
	}
	/* The intervals go on, and what lay between is not the same rows as another whole run. */
	if (may_go_on && untimed->rows.count && row->time >= last->time &&
	    (row->time == last->time || !is_same_row(untimed->rows.items, section->rows.items) ||
	     untimed->rows.count < interval_length(section, section->rows.count)))
		leave_out(reader, untimed);
	TRY(settle_untimed(reader));
	/* As after tail -c: a lone row, right above an interval of other events. */
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): rows imply items.
	if (section->rows.count == 1 && isnan(section->rows.items->time) && !isnan(row->time) &&
	    isnan(section->run.elapsed) && section->rows.items->count.line + 1 == row->count.line &&
	    !is_same_row(section->rows.items, row))
		leave_out(reader, section);
	return starts_run(section, line, row) ? start_section(reader) : NULL;
}

static struct pmukit_error *add_row(struct reader *reader, const struct line *line)
{
	struct saved_section *section;
	struct saved_row row = { .is_summary = line->is_summary };
	const char *place = line->place;
	char cpu[32];

	if (++reader->counts > MAX_COUNTS)
		return error_new(PMUKIT_LIMIT, "more than the limit of %d counts", MAX_COUNTS);
	if (line->split == SAVED_BY_CPU && ascii_is_digit(*place)) {
		snprintf(cpu, sizeof(cpu), "CPU%s", place);
		place = cpu;
	}
	TRY(read_ungrouped(line->time, &row.time));
	TRY(keep(reader, place, &row.place));
	TRY(keep(reader, line->cgroup, &row.cgroup));
	TRY(read_count(reader, line, &row.count));
	TRY(place_row(reader, line, &row, &section));
	section->is_table = line->form == FORM_TEXT;
	section->run.split = section->run.split ?: line->split;
	if (line->spread && section->run.repeats == 1)
		section->run.repeats = 0;
	reader->follows_count = line->form == FORM_TEXT && !line->has_last_ratio &&
	                        !line->coverage && !line->spread;
	return vector_push(&section->rows, row);
}

static struct pmukit_error *add_ratio_line(struct reader *reader, const struct line *line)
{
	struct saved_section *section =
		reader->untimed.rows.count ? &reader->untimed : &reader->section;

	reader->follows_count = !line->coverage && !line->spread;
	if (line->spread && section->run.repeats == 1)
		section->run.repeats = 0;
	return read_marks(line, &vector_last(&section->rows)->count);
}

static void add_footer(struct reader *reader, const struct line *line)
{
	struct saved_run *run = &reader->section.run;
	double value = number_ungrouped(line->value);

	if (line->kind == LINE_ELAPSED && isnan(run->elapsed)) {
		run->elapsed = value;
		run->elapsed_spread = number_ungrouped(line->spread) / 100;
	} else if (line->kind == LINE_USER) {
		run->user = value;
	} else if (line->kind == LINE_SYSTEM) {
		run->system = value;
	} else if (line->kind == LINE_PEAK_MEMORY) {
		run->peak_memory = value * 1024;
	}
}

static struct pmukit_error *add_line(void *context, const struct line *line)
{
	struct reader *reader = context;
	struct saved_file *file = reader->file;
	bool follows_count = reader->follows_count;
	int repeats;

	reader->follows_count = false;
	follow_tables(&reader->in_table, line);
	switch (line->kind) {
	case LINE_OTHER:
		return NULL;
	case LINE_RATIO:
		return follows_count ? add_ratio_line(reader, line) : NULL;
	case LINE_STARTED:
		TRY(start_section(reader));
		reader->section.follows_start = true;
		return NULL;
	case LINE_HEADING:
		TRY(start_section(reader));
		if (line->has_prefix && !reader->prefixed_heading)
			reader->prefixed_heading = line_in_file(reader);
		if (line->repeats && parse_int(line->repeats, &repeats))
			reader->section.run.repeats = repeats;
		return keep(reader, line->title, &reader->section.run.title);
	case LINE_COUNT:
		TRY(survey_if_needed(reader, line));
		if (is_count(reader, line))
			return add_row(reader, line);
		if (!line->is_certain && !(line->form == FORM_CSV && line->unit))
			return NULL;
		__attribute__((fallthrough));
	case LINE_DAMAGED:
		file->unread_line = file->unread_line ?: line_in_file(reader);
		return NULL;
	default:
		TRY(settle_untimed(reader));
		add_footer(reader, line);
		return NULL;
	}
}

static struct pmukit_error *read_text(struct reader *reader, const char *text, const char *name)
{
	reader->text = text;
	reader->in_table = reader->follows_count = reader->section.follows_start = false;
	reader->survey = (struct survey){ .style.given = reader->survey.style.given };
	TRY(start_section(reader));

	struct pmukit_error *error = for_each_line(text, &reader->line_number, add_line, reader);

	if (error)
		return error_wrap(error, "%s:%zu", name, line_in_file(reader));
	error = start_section(reader);
	return error ? error_wrap(error, "%s", name) : NULL;
}

static struct pmukit_error *error_no_counts(const struct reader *reader, const char *name)
{
	static const char remove[] = "remove it, as with cut or sed";

	if (reader->prefixed_heading)
		return error_new(
			PMUKIT_INVALID,
			"%s:%zu: no counts: the lines have a prefix of an unknown form; %s", name,
			reader->prefixed_heading, remove);
	if (reader->file->unread_line)
		return error_new(PMUKIT_INVALID,
		                 "%s:%zu: no counts: this line is not as stat prints it without "
		                 "--metric-only; if a log gave it a prefix, %s",
		                 name, reader->file->unread_line, remove);
	return error_new(
		PMUKIT_INVALID,
		"%s has no counts: stat prints them on stderr, so save them with -o FILE or "
		"2> FILE, without --metric-only, and with no prefix of an unknown form",
		name);
}

/* Text and CSV name it in a comment, and JSON in each row. */
static struct pmukit_error *find_simulator(const char *text, struct saved_file *file)
{
	static const char *const marks[] = { "# simulated by ", "\"simulator\": \"",
		                             "\"simulator\":\"" };
	uint32_t id;

	array_for_each(mark, marks) {
		const char *found = strstr(text, *mark);

		if (!found || !skip_prefix(found + strlen(*mark), "valgrind-"))
			continue;
		found += strlen(*mark);
		TRY(intern_add(&file->strings, found, strcspn(found, "\"\r\n"), &id));
		file->simulator = file->strings.keys.items[id].bytes;
	}
	return NULL;
}

static void mark_simulated(struct saved_run *run)
{
	vector_for_each(part, &run->parts)
		vector_for_each(count, &part->counts)
			count->is_simulated = true;
	vector_for_each(total, &run->totals)
		vector_for_each(count, &total->counts)
			count->is_simulated = true;
}

struct pmukit_error *saved_parse(struct text *bytes, const char *path, enum saved_decimal decimal,
                                 struct saved_file *file)
{
	const char *name = input_name(path);
	AUTO(log_writers_free) struct log_writers writers = { 0 };
	AUTO(reader_free)
	struct reader reader = { .file = file,
		                 .survey.style.given = decimal,
		                 .section.run.elapsed = NAN };

	if (is_recording(bytes))
		return saved_read_recording(bytes, path, file);
	TRY(input_clean(bytes, name));
	TRY(find_simulator(text_string(bytes), file));

	struct pmukit_error *error = log_writers_find(text_string(bytes), &writers);

	if (error)
		return error_wrap(error, "%s", name);
	if (!writers.tags.keys.count)
		TRY(read_text(&reader, text_string(bytes), name));
	vector_for_each(writer, &writers.all) {
		reader.writer = writer;
		TRY(read_text(&reader, text_string(&writer->lines), name));
	}
	if (file->simulator)
		vector_for_each(run, &file->runs)
			mark_simulated(run);
	/* With --null, a run has only its times. */
	return file->runs.count && (reader.counts || !reader.prefixed_heading)
	               ? NULL
	               : error_no_counts(&reader, name);
}

struct pmukit_error *saved_read(const char *path, enum saved_decimal decimal,
                                struct saved_file *file)
{
	AUTO_TEXT struct text bytes = { 0 };

	TRY(saved_read_bytes(path, &bytes));
	return saved_parse(&bytes, path, decimal, file);
}
