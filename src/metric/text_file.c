#include "metric/text_file.h"

#include "base/scan.h"
#include "base/suggest.h"
#include "metric/formula.h"
#include <string.h>

#define FORMAT_VERSION 1
#define MAX_NAME_LENGTH 255
#define MAX_METRICS 4096

enum key {
	KEY_FORMULA,
	KEY_THRESHOLD,
	KEY_UNIT,
	KEY_GROUPS,
	KEY_DESCRIPTION,
	KEY_CPUS,
	KEY_UNAVAILABLE,
	KEY_BETTER,
	KEY_COUNT,
};

static const char *const key_names[KEY_COUNT] = {
	"formula", "threshold", "unit", "groups", "description", "cpus", "unavailable", "better",
};

struct reader {
	struct arena *arena;
	struct text_metric_vector *metrics;
	size_t line; /* Where an error is. */
	/* The section being read. */
	const char *name;
	size_t first_line;
	char *values[KEY_COUNT];
};

static struct pmukit_error *split_cpus(struct arena *arena, char *list, struct text_metric *metric)
{
	char *rest;

	TRY_ALLOC(metric->cpus = ARENA_NEW(arena, const char *, strlen(list) / 2 + 1));
	for (char *cpu = strtok_r(list, ",; \t", &rest); cpu; cpu = strtok_r(NULL, ",; \t", &rest))
		metric->cpus[metric->cpu_count++] = cpu;
	return NULL;
}

static struct pmukit_error *end_section(struct reader *reader)
{
	char **values = reader->values;

	if (!reader->name)
		return NULL;
	if (!values[KEY_FORMULA] == !values[KEY_UNAVAILABLE]) {
		reader->line = reader->first_line;
		return error_new(PMUKIT_INVALID, "%s needs either a formula or 'unavailable'",
		                 reader->name);
	}

	struct text_metric metric = {
		.entry = { .name = reader->name,
		           .formula = values[KEY_FORMULA] ?: "",
		           .threshold = values[KEY_THRESHOLD] ?: "",
		           .groups = values[KEY_GROUPS] ?: "",
		           .description = values[KEY_DESCRIPTION] ?: "",
		           .unit = values[KEY_UNIT] ?: "",
		           .scale = 1,
		           .pmu = "",
		           .compat = "",
		           .long_description = "",
		           .aggregation = "" },
		.unavailable = values[KEY_UNAVAILABLE],
		.better = direction_named(values[KEY_BETTER] ?: ""),
		.line = reader->first_line,
	};

	if (values[KEY_CPUS])
		TRY(split_cpus(reader->arena, values[KEY_CPUS], &metric));
	memset(reader->values, 0, sizeof(reader->values));
	return vector_push(reader->metrics, metric);
}

/* So that both -M and a formula can name it. */
static bool is_metric_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!ascii_is_letter(*at) && !ascii_is_digit(*at) && !strchr("_.-", *at))
			return false;
	return ascii_is_letter(*name) && strlen(name) <= MAX_NAME_LENGTH &&
	       !name_equal(name, "all");
}

static struct pmukit_error *start_section(struct reader *reader, char *line)
{
	TRY(end_section(reader));
	if (reader->metrics->count == MAX_METRICS)
		return error_new(PMUKIT_LIMIT, "more than the limit of %d metrics", MAX_METRICS);
	if (!has_suffix(line, "]"))
		return error_new(PMUKIT_INVALID, "expected ']' at the end of the line");
	line[strlen(line) - 1] = '\0';
	reader->name = trim(line + 1);
	reader->first_line = reader->line;
	if (!is_metric_name(reader->name))
		return error_new(PMUKIT_INVALID,
		                 "'%.60s' cannot name a metric: start with a letter, go on with "
		                 "letters, digits and _ . -, and do not use 'all'",
		                 reader->name);
	return NULL;
}

static struct pmukit_error *check_version(const char *value)
{
	uint64_t version;

	if (parse_u64(value, &version) && version == FORMAT_VERSION)
		return NULL;
	return error_new(PMUKIT_UNSUPPORTED, "format version '%.20s': this pmukit reads version %d",
	                 value, FORMAT_VERSION);
}

static struct pmukit_error *set_value(struct reader *reader, enum key key, char *value)
{
	if (reader->values[key])
		return error_new(PMUKIT_INVALID, "%s has a second '%s'", reader->name,
		                 key_names[key]);
	if (!*value)
		return NULL;
	reader->values[key] = value;
	if (key == KEY_BETTER && !direction_named(value))
		return error_new(PMUKIT_INVALID, "'better' takes higher or lower, not '%.60s'",
		                 value);
	if (key != KEY_FORMULA && key != KEY_THRESHOLD)
		return NULL;

	AUTO_ARENA struct arena scratch = { 0 };
	const struct formula *formula;
	struct pmukit_error *error = formula_parse(value, &scratch, &formula);

	return error ? error_wrap(error, "the %s of %s", key_names[key], reader->name) : NULL;
}

static struct pmukit_error *read_setting(struct reader *reader, char *line)
{
	char *separator = strpbrk(line, "=:");

	if (!separator)
		return error_new(
			PMUKIT_INVALID,
			"expected '[name]', 'key = value' or a comment that starts with #");
	*separator = '\0';

	struct suggestions nearest = { .typed = trim(line) };
	char *value = trim(separator + 1);

	if (!reader->name)
		return name_equal(nearest.typed, "version")
		               ? check_version(value)
		               : error_new(PMUKIT_INVALID, "'%.60s' needs a '[name]' line above it",
		                           nearest.typed);
	for (enum key key = 0; key < KEY_COUNT; key++)
		if (name_equal(nearest.typed, key_names[key]))
			return set_value(reader, key, value);
	array_for_each(name, key_names)
		suggestions_offer(&nearest, *name);
	return suggestions_append(&nearest,
	                          error_new(PMUKIT_INVALID, "unknown key '%.60s'", nearest.typed));
}

static struct pmukit_error *read_lines(struct reader *reader, char *text)
{
	while (*text) {
		char *line = text, *end = text + strcspn(text, "\r\n");

		text = end + (skip_prefix(end, "\r\n") ? 2 : *end != '\0');
		*end = '\0';
		line = trim(line);
		reader->line++;
		if (*line == '[')
			TRY(start_section(reader, line));
		else if (*line && *line != '#')
			TRY(read_setting(reader, line));
	}
	return end_section(reader);
}

struct pmukit_error *metric_file_parse(const char *path, const char *text, struct arena *arena,
                                       struct text_metric_vector *metrics)
{
	struct reader reader = { .arena = arena, .metrics = metrics };
	char *copy = arena_string(arena, text + byte_order_mark_length(text));

	TRY_ALLOC(copy);

	struct pmukit_error *error = read_lines(&reader, copy);

	return error ? error_wrap(error, "%s:%zu", path, reader.line) : NULL;
}
