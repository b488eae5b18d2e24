#include "report/computed.h"

#include "base/scan.h"
#include "output/escape.h"
#include "output/number.h"
#include <math.h>

#define UNNAMED "[no symbol]"

static const struct {
	const char *word, *title, *name;
} computations[] = {
	[COMPUTE_DELTA_ABS] = { "delta-abs", "Delta Abs", "delta" },
	[COMPUTE_DELTA] = { "delta", "Delta", "delta" },
	[COMPUTE_RATIO] = { "ratio", "Ratio", "ratio" },
	[COMPUTE_WEIGHTED] = { NULL, "Weighted diff", "wdiff" },
};

struct computed_row {
	const struct symbol_change *symbol;
	uint64_t *periods; /* By file. */
	double rank;
};

/* One event, in all the files. */
struct computed {
	const struct computed_settings *settings;
	const char *event;
	size_t files;
	uint64_t *totals; /* By file; 0 if it lacks the event. */
	VECTOR(struct computed_row) rows;
	VECTOR(struct table_column) columns;
	struct intern_table keys;
	struct arena arena;
};

static void computed_free(struct computed *computed)
{
	vector_free(&computed->rows);
	vector_free(&computed->columns);
	intern_table_free(&computed->keys);
	arena_free(&computed->arena);
}

struct pmukit_error *computation_parse(const char *word, struct computed_settings *settings)
{
	const char *weights = skip_prefix(word, "wdiff:"), *comma, *end = "";

	for (size_t i = 0; i < COMPUTE_WEIGHTED; i++) {
		settings->computation = i;
		if (name_equal(word, computations[i].word))
			return NULL;
	}
	settings->computation = COMPUTE_WEIGHTED;
	if (weights) {
		settings->weights[BEFORE] = scan_double(weights, &comma);
		settings->weights[AFTER] = *comma == ',' ? scan_double(comma + 1, &end) : 0;
		if (settings->weights[BEFORE] > 0 && settings->weights[AFTER] > 0 && !*end)
			return NULL;
	}
	return error_new(PMUKIT_INVALID,
	                 "--compute takes delta, delta-abs, ratio or wdiff:WEIGHT,WEIGHT, not '%s'",
	                 word);
}

static double compute(const struct computed *computed, const struct computed_row *row, size_t file)
{
	const struct computed_settings *settings = computed->settings;
	double before = (double)row->periods[0], after = (double)row->periods[file];

	if (!computed->totals[file])
		return NAN;
	if (settings->computation == COMPUTE_RATIO)
		return before ? after / before : NAN;
	if (settings->computation == COMPUTE_WEIGHTED)
		return after * settings->weights[AFTER] - before * settings->weights[BEFORE];
	return percent_of(row->periods[file], computed->totals[file]) -
	       percent_of(row->periods[0], computed->totals[0]);
}

static uint64_t base_of(const struct computed *computed, const struct event_change *event,
                        enum side side)
{
	return computed->settings->is_absolute ? event->sides[side]->whole.period
	                                       : event->totals[side].period;
}

static struct pmukit_error *add_file(struct computed *computed, const struct event_change *event,
                                     size_t file)
{
	AUTO_TEXT struct text key = { 0 };
	uint32_t id;

	computed->totals[0] = base_of(computed, event, BEFORE);
	computed->totals[file] = base_of(computed, event, AFTER);
	vector_for_each(symbol, &event->symbols) {
		if (computed->settings->baseline_only && !symbol->dso_before)
			continue;
		TRY(symbol_change_key(symbol, symbol->dso_before ?: symbol->dso, &key));
		TRY(intern_add(&computed->keys, key.data, key.length, &id));
		if (id == computed->rows.count) {
			uint64_t *periods = ARENA_NEW(&computed->arena, uint64_t, computed->files);

			TRY_ALLOC(periods);
			TRY(vector_push(&computed->rows,
			                (struct computed_row){ symbol, periods, 0 }));
			periods[0] = symbol->weights[BEFORE].period;
		}
		computed->rows.items[id].periods[file] += symbol->weights[AFTER].period;
	}
	return NULL;
}

static int highest_first(const void *left, const void *right)
{
	const struct computed_row *a = left, *b = right;

	return COMPARE(b->rank, a->rank)
	               ?: strcmp(a->symbol->symbol ?: "", b->symbol->symbol ?: "")
	               ?: strcmp(a->symbol->dso, b->symbol->dso)
 ?: strcmp(a->symbol->comm ?: "", b->symbol->comm ?: "")
 ?: strcmp(a->symbol->source_line ?: "", b->symbol->source_line ?: "")
 ?: strcmp(a->symbol->source_file ?: "", b->symbol->source_file ?: "");
}

static void sort_rows(struct computed *computed)
{
	const struct computed_settings *settings = computed->settings;

	vector_for_each(row, &computed->rows) {
		double rank = settings->order ? compute(computed, row, settings->order)
		                              : (double)row->periods[0];

		row->rank = isnan(rank)                                  ? -INFINITY
		            : settings->computation == COMPUTE_DELTA_ABS ? fabs(rank)
		                                                         : rank;
	}
	vector_sort(&computed->rows, highest_first);
}

static struct pmukit_error *add_columns(struct computed *computed)
{
	enum computation how = computed->settings->computation;

	TRY(vector_push(&computed->columns, (struct table_column){ .name = "event" }));
	for (size_t file = 0; file < computed->files; file++) {
		struct table_column value = { "Baseline", .name = "baseline",
			                      .kind = COLUMN_PERCENT };
		struct table_column period = { computed->settings->shows_periods ? "Period" : NULL,
			                       .kind = COLUMN_INTEGER };

		if (file)
			value = (struct table_column){
				computations[how].title,
				.name = arena_printf(&computed->arena, "%s_%zu",
				                     computations[how].name, file),
				.kind = COLUMN_REAL,
				.decimals = how == COMPUTE_RATIO ? 6 : 0,
			};
		period.name = arena_printf(&computed->arena, "period_%zu", file);
		if (computed->files > 2)
			value.title = arena_printf(&computed->arena, "%s/%zu", value.title, file);
		TRY_ALLOC(value.title && value.name && period.name);
		TRY(vector_push(&computed->columns, value));
		TRY(vector_push(&computed->columns, period));
	}
	for (size_t i = 0; i < computed->settings->keys.count; i++) {
		const struct sort_key_facts *key =
			&sort_key_facts[computed->settings->keys.keys[i]];

		TRY(vector_push(&computed->columns,
		                (struct table_column){ key->title, .name = key->name }));
	}
	return NULL;
}

/* The last key bears the state of time off a CPU. */
static void add_key(struct table *table, const struct symbol_change *change, enum sort_key key,
                    bool is_last)
{
	const char *value = key == KEY_COMM ? change->comm : key == KEY_DSO ? change->dso : key == KEY_SRCLINE ? change->source_line : key == KEY_SRCFILE ? change->source_file : change->symbol ?: UNNAMED;

	if (is_last && change->state) {
		table_printf(table, "%s [%s]", value, change->state);
		return;
	}
	table_add_static(table, value);
	if (key == KEY_SYMBOL)
		table_show(table, "[%c] %s", change->mode, value);
}

static void fill_row(struct table *table, size_t index)
{
	const struct computed *computed = table->context;
	const struct computed_row *row = &computed->rows.items[index];
	const struct sort_order *keys = &computed->settings->keys;

	table_add_static(table, computed->event);
	for (size_t file = 0; file < computed->files; file++) {
		double value = file ? compute(computed, row, file)
		                    : percent_of(row->periods[0], computed->totals[0]);

		table_add_real(table, value);
		if (file && computed->settings->computation <= COMPUTE_DELTA && !isnan(value))
			table_show(table, "%+.2f%%", value);
		table_add_known(table, computed->totals[file], row->periods[file]);
	}
	for (size_t i = 0; i < keys->count; i++)
		add_key(table, row->symbol, keys->keys[i], i + 1 == keys->count);
}

static void print_title(const struct computed *computed, FILE *out)
{
	fputs("# Event '", out);
	print_visible(out, computed->event);
	fputs(computed->files > 2 ? "'\n#\n# Data files:\n" : "'\n", out);
	for (size_t file = 0; computed->files > 2 && file < computed->files; file++) {
		fprintf(out, "#  [%zu] ", file);
		print_visible(out, computed->settings->paths[file]);
		fputs(file ? "\n" : " (Baseline)\n", out);
	}
	fputs("#\n", out);
}

static struct pmukit_error *print_rows(const struct computed *computed, struct table *table,
                                       const struct output *output)
{
	FILE *out = output->stream;

	table->no_header = computed->settings->quiet;
	table->row_count = MIN(table->row_count, computed->settings->limit);
	if (!table->no_header)
		print_title(computed, out);
	TRY(table_write(table, output));
	if (table->row_count < computed->rows.count)
		fprintf(out, "# and %zu more: see --limit\n",
		        computed->rows.count - table->row_count);
	putc('\n', out);
	return NULL;
}

static struct pmukit_error *write_event(struct computed *computed, bool is_first,
                                        struct json_writer *json, const struct output *output)
{
	TRY(add_columns(computed));
	sort_rows(computed);

	AUTO_TABLE struct table table = { .columns = computed->columns.items,
		                          .column_count = computed->columns.count,
		                          .indent = 2,
		                          .no_header = !is_first,
		                          .is_like_perf = true,
		                          .fill = fill_row,
		                          .row_count = computed->rows.count,
		                          .context = computed };

	if (output->format == FORMAT_TABLE)
		return print_rows(computed, &table, output);
	if (output->format != FORMAT_JSON)
		return table_write(&table, output);
	json_begin_object(json, NULL);
	json_put_string(json, "name", computed->event);
	TRY(table_put_rows(&table, json, "rows"));
	json_end_object(json);
	return NULL;
}

struct pmukit_error *computed_write(const struct difference *differences, size_t count,
                                    const struct computed_settings *settings,
                                    const struct notices *notices, const struct output *output)
{
	AUTO(intern_table_free) struct intern_table events = { 0 };
	struct json_writer json = { .out = output->stream };
	uint32_t id;

	for (size_t i = 0; i < count; i++)
		vector_for_each(event, &differences[i].events)
			TRY(intern_add(&events, event->name, strlen(event->name), &id));
	if (output->format == FORMAT_JSON) {
		json_begin_object(&json, NULL);
		json_begin_array(&json, "events");
	}
	vector_for_each(name, &events.keys) {
		AUTO(computed_free)
		struct computed computed = { settings, name->bytes, .files = count + 1 };

		TRY_ALLOC(computed.totals = ARENA_NEW(&computed.arena, uint64_t, computed.files));
		for (size_t i = 0; i < count; i++)
			vector_for_each(event, &differences[i].events)
				if (!computed.totals[i + 1] && !strcmp(event->name, name->bytes))
					TRY(add_file(&computed, event, i + 1));
		TRY(write_event(&computed, name == events.keys.items, &json, output));
	}
	if (output->format == FORMAT_JSON) {
		json_end_array(&json);
		notices_put(notices, &json);
		json_end_object(&json);
	}
	return NULL;
}
