/* The rows as a table for each event. The text is laid out as perf's --stdio. */
#include "report/parts.h"

#include "report/group.h"
#include <inttypes.h>

#define PERCENT_WIDTH 8
#define COUNT_WIDTH 12
/* Sorted rows have their places far apart in memory, so each is fetched this many rows early. */
#define LOOKAHEAD ((size_t)8)

enum row_field {
	FIELD_EVENT,
	FIELD_OVERHEAD,
	FIELD_SELF,
	FIELD_SAMPLES,
	FIELD_PERIOD,
	FIELD_CHILDREN,
	FIELD_CHILDREN_PERIOD,
	FIELD_KERNEL,
	FIELD_USER,
	FIELD_KERNEL_PERIOD,
	FIELD_USER_PERIOD,
	FIELD_LEAST,
	FIELD_MEAN,
	FIELD_MOST,
	FIELD_IMBALANCE,
	FIELD_MOST_FILE,
	FIELD_INLINED,
	FIELD_KEY,
};

#define SHARE_COLUMN(heading, key) \
	{ \
		heading, .name = (key), .kind = COLUMN_PERCENT, .least_width = PERCENT_WIDTH, \
			 .csv_decimals = 2, .is_heat = true, .left_out = BIT(FORMAT_JSON) \
	}

static const struct table_column field_columns[] = {
	[FIELD_EVENT] = { .name = "event", .left_out = BIT(FORMAT_JSON) },
	[FIELD_OVERHEAD] = SHARE_COLUMN("Overhead", "percent"),
	[FIELD_SELF] = SHARE_COLUMN("Self", "percent"),
	[FIELD_SAMPLES] = { "Samples", .name = "samples", .kind = COLUMN_INTEGER,
	                    .least_width = COUNT_WIDTH },
	[FIELD_PERIOD] = { "Period", .name = "period", .kind = COLUMN_INTEGER,
	                   .least_width = COUNT_WIDTH },
	[FIELD_CHILDREN] = SHARE_COLUMN("Children", "children_percent"),
	[FIELD_CHILDREN_PERIOD] = { .name = "children_period", .kind = COLUMN_INTEGER },
	[FIELD_KERNEL] = SHARE_COLUMN("sys", "sys_percent"),
	[FIELD_USER] = SHARE_COLUMN("usr", "usr_percent"),
	[FIELD_KERNEL_PERIOD] = { .name = "sys_period", .kind = COLUMN_INTEGER },
	[FIELD_USER_PERIOD] = { .name = "usr_period", .kind = COLUMN_INTEGER },
	[FIELD_LEAST] = { "Min", .name = "min", .kind = COLUMN_INTEGER },
	[FIELD_MEAN] = { "Mean", .name = "mean", .kind = COLUMN_REAL, .decimals = 1,
	                 .csv_decimals = 2 },
	[FIELD_MOST] = { "Max", .name = "max", .kind = COLUMN_INTEGER },
	[FIELD_IMBALANCE] = { "Imbalance", .name = "imbalance", .kind = COLUMN_REAL,
	                      .csv_decimals = 4 },
	[FIELD_MOST_FILE] = { "Max File", .name = "max_file" },
	[FIELD_INLINED] = { .name = "inlined", .kind = COLUMN_FLAG, .is_optional = true },
};

#define MOST_ROW_COLUMNS (FIELD_KEY + 2 * KEY_COUNT)

struct row_view {
	const struct report *report;
	const struct output *output;
	struct table table;
	struct table_column columns[MOST_ROW_COLUMNS];
	struct {
		enum row_field field;
		size_t key; /* Its place in the order. */
		struct text text;
	} sources[MOST_ROW_COLUMNS];
	const struct row *rows;          /* Of the event that is being written. */
	const struct event_group *group; /* In their place, unless it is NULL. */
	uint64_t base;
	struct call_tree tree;
};

static void row_view_free(struct row_view *view)
{
	array_for_each(source, view->sources)
		text_free(&source->text);
	call_tree_free(&view->tree);
	table_free(&view->table);
}

static void add_column(struct row_view *view, enum row_field field, size_t key,
                       struct table_column column)
{
	size_t index = view->table.column_count++;

	view->columns[index] = column;
	view->sources[index].field = field;
	view->sources[index].key = key;
}

static void add_fields(struct row_view *view, bool is_wanted, enum row_field first,
                       enum row_field last)
{
	for (enum row_field field = first; is_wanted && field <= last; field++)
		add_column(view, field, 0, field_columns[field]);
}

static void add_key_column(struct row_view *view, size_t index)
{
	static const enum column_kind kinds[] = { [VALUE_NUMBER] = COLUMN_INTEGER,
		                                  [VALUE_TIME] = COLUMN_REAL,
		                                  [VALUE_FLAG] = COLUMN_FLAG,
		                                  [VALUE_LABEL] = COLUMN_TEXT };
	struct sort_key_facts key =
		sort_key_in(view->report->settings.order.keys[index], &view->report->named);

	if (field_list_has(&view->report->settings.hidden,
	                   view->report->settings.order.keys[index]))
		return;
	add_column(view, FIELD_KEY, index,
	           (struct table_column){ key.title, .name = key.name, .kind = kinds[key.kind] });
	if (key.kind == VALUE_PLACE && view->output->format == FORMAT_JSON)
		add_column(view, FIELD_INLINED, index, field_columns[FIELD_INLINED]);
}

static void add_keys(struct row_view *view)
{
	for (size_t i = 0; i < view->report->settings.order.count; i++)
		add_key_column(view, i);
}

static void add_chosen_fields(struct row_view *view, enum row_field own)
{
	const struct report_settings *settings = &view->report->settings;
	const enum row_field numbers[] = { own, FIELD_CHILDREN, FIELD_SAMPLES, FIELD_PERIOD };

	for (size_t i = 0; i < settings->fields.count; i++) {
		unsigned field = settings->fields.items[i];

		if (field >= SHOWN_OVERHEAD)
			add_fields(view, true, numbers[field - SHOWN_OVERHEAD],
			           numbers[field - SHOWN_OVERHEAD]);
		for (size_t key = 0; key < settings->order.count; key++)
			if (settings->order.keys[key] == field)
				add_key_column(view, key);
	}
}

static void choose_columns(struct row_view *view)
{
	const struct report_settings *settings = &view->report->settings;
	bool is_of_many = view->report->merge.recordings;
	enum row_field own = settings->children ? FIELD_SELF : FIELD_OVERHEAD;

	if (view->output->format != FORMAT_TABLE) {
		add_fields(view, true, FIELD_EVENT, FIELD_OVERHEAD);
		add_fields(view, true, FIELD_SAMPLES, FIELD_PERIOD);
		add_fields(view, settings->children, FIELD_CHILDREN, FIELD_CHILDREN_PERIOD);
		add_fields(view, settings->shows_modes, FIELD_KERNEL, FIELD_USER_PERIOD);
		add_keys(view);
		add_fields(view, is_of_many, FIELD_LEAST, FIELD_MOST_FILE);
		return;
	}
	if (settings->fields.count) {
		add_chosen_fields(view, own);
		return;
	}
	add_fields(view, settings->children, FIELD_CHILDREN, FIELD_CHILDREN);
	add_fields(view, true, own, own);
	add_fields(view, settings->shows_modes, FIELD_KERNEL, FIELD_USER);
	add_fields(view, settings->show_samples, FIELD_SAMPLES, FIELD_SAMPLES);
	add_fields(view, settings->show_period || is_of_many, FIELD_PERIOD, FIELD_PERIOD);
	add_fields(view, is_of_many, FIELD_LEAST, FIELD_MOST_FILE);
	add_keys(view);
}

static void add_key(struct row_view *view, const struct row *row, size_t index, struct text *text)
{
	const struct row_table *rows = &view->report->table;
	const struct place_table *places = &rows->named->places;
	enum sort_key key = rows->order.keys[index];
	enum value_kind kind = sort_key_facts[key].kind;
	enum output_format format = view->output->format;
	uint64_t value = row_value(rows, row, index);
	struct table *table = &view->table;

	if (kind == VALUE_NAME) {
		table_add_static(table, name_of_id(places, value));
	} else if (kind == VALUE_NUMBER && (int64_t)value == NO_ID && format != FORMAT_TABLE) {
		table_add_missing(table);
	} else if (kind == VALUE_NUMBER || kind == VALUE_FLAG) {
		table_add_int(table, (int64_t)value);
	} else if (kind == VALUE_TIME && format == FORMAT_JSON) {
		table_add_real(table, (double)value / 1e9);
	} else {
		const struct place *place = kind == VALUE_PLACE && format == FORMAT_TABLE
		                                    ? &places->places.items[value]
		                                    : NULL;
		char buffer[KEY_TEXT_SIZE];

		text_truncate(text, 0);
		if (place)
			text_add_bytes(text, (char[]){ '[', place->mode, ']', ' ' }, 4);
		text_add(text, key_value_text(key, places, value, buffer));
		if (place && place->is_inlined)
			text_add(text, " (inlined)");
		table->failed |= text->failed;
		table_add_static(table, text_string(text));
	}
}

static void add_balance(struct row_view *view, const struct row *row, enum row_field field)
{
	struct row_balance balance = merge_balance(&view->report->merge, row);
	struct table *table = &view->table;

	if (field == FIELD_MOST_FILE)
		table_add_static(table, view->report->files.items[balance.most_recording]);
	else if (field == FIELD_MEAN || field == FIELD_IMBALANCE)
		table_add_real(table, field == FIELD_MEAN ? balance.mean : balance.imbalance);
	else
		table_add_uint(table, field == FIELD_LEAST ? balance.least : balance.most);
	if (field == FIELD_IMBALANCE)
		table_show(table, "%.1f%%", 100 * balance.imbalance);
}

static void add_mode(struct row_view *view, const struct row *row, enum row_field field)
{
	struct mode_periods modes = view->report->modes[row - view->report->table.rows.items];

	if (field <= FIELD_USER)
		table_add_real(
			&view->table,
			percent_of(field == FIELD_KERNEL ? modes.kernel : modes.user, view->base));
	else
		table_add_uint(&view->table,
		               field == FIELD_KERNEL_PERIOD ? modes.kernel : modes.user);
}

static void fill_row(struct table *table, size_t index)
{
	struct row_view *view = table->context;
	const struct named_stacks *named = &view->report->named;
	const struct row *row = &view->rows[index];

	if (index + 2 * LOOKAHEAD < table->row_count && !view->report->table.has_only_contexts) {
		const struct site *sites = named->places.sites.items;

		__builtin_prefetch(&sites[row[2 * LOOKAHEAD].site]);
		__builtin_prefetch(
			&named->places.places.items[sites[row[LOOKAHEAD].site].place].raw_name);
		__builtin_prefetch(
			&named->places.places.items[sites[row[LOOKAHEAD].site].place].symbol);
	}
	for (size_t i = 0; i < table->column_count; i++) {
		size_t key = view->sources[i].key;

		switch (view->sources[i].field) {
		case FIELD_EVENT:
			table_add_static(table, named->events.items[row->event].name);
			break;
		case FIELD_OVERHEAD:
		case FIELD_SELF:
			table_add_real(table, percent_of(row->self.period, view->base));
			break;
		case FIELD_SAMPLES:
			table_add_uint(table, row->self.samples);
			break;
		case FIELD_PERIOD:
			table_add_uint(table, row->self.period);
			break;
		case FIELD_CHILDREN:
			table_add_real(table, percent_of(row->children_period, view->base));
			break;
		case FIELD_CHILDREN_PERIOD:
			table_add_uint(table, row->children_period);
			break;
		case FIELD_KERNEL ... FIELD_USER_PERIOD:
			add_mode(view, row, view->sources[i].field);
			break;
		case FIELD_INLINED:
			if (named->places.places.items[row_value(&view->report->table, row, key)]
			            .is_inlined)
				table_add_uint(table, true);
			else
				table_add_missing(table);
			break;
		case FIELD_KEY:
			add_key(view, row, key, &view->sources[i].text);
			break;
		default:
			add_balance(view, row, view->sources[i].field);
		}
	}
}

static void fill_joined_row(struct table *table, size_t index)
{
	static const enum shown_field numbers[] = { [FIELD_OVERHEAD] = SHOWN_OVERHEAD,
		                                    [FIELD_SELF] = SHOWN_OVERHEAD,
		                                    [FIELD_SAMPLES] = SHOWN_SAMPLES,
		                                    [FIELD_PERIOD] = SHOWN_PERIOD,
		                                    [FIELD_CHILDREN] = SHOWN_CHILDREN };
	struct row_view *view = table->context;

	for (size_t i = 0; i < table->column_count; i++) {
		struct text *text = &view->sources[i].text;

		if (view->sources[i].field == FIELD_KEY) {
			add_key(view, &view->group->rows.items[index]->shown, view->sources[i].key,
			        text);
			continue;
		}
		text_truncate(text, 0);
		event_group_add_numbers(view->group, index, numbers[view->sources[i].field], text);
		table->failed |= text->failed;
		table_add_static(table, text_string(text));
	}
}

/* People see a tracepoint's field only for the events that have it. */
static void hide_absent_fields(struct row_view *view, const struct event_group *group)
{
	const struct report *report = view->report;

	/* Adding up kinds of core numbers the events anew. */
	if (report->hybrid.has_partners && report->settings.merges_cores)
		return;
	for (size_t i = 0; i < view->table.column_count; i++) {
		enum sort_key key = report->settings.order.keys[view->sources[i].key];

		if (view->sources[i].field != FIELD_KEY || key == KEY_TRACE || !is_trace_key(key))
			continue;
		view->columns[i].left_out = BIT(FORMAT_TABLE);
		vector_for_each(event, &group->events)
			if (trace_key_is_of(&report->trace_keys, key, *event))
				view->columns[i].left_out = 0;
	}
}

static struct row_span turn_to_event(struct row_view *view, uint32_t event)
{
	struct row_span rows = row_table_span(&view->report->table, event);

	view->rows = rows.first;
	view->table.row_count = rows.end - rows.first;
	view->base = report_base(view->report, event).period;
	return rows;
}

static struct pmukit_error *print_tree(const struct table *table, size_t row, struct text *lines)
{
	struct row_view *view = table->context;
	const struct row *own =
		view->group ? view->group->rows.items[row]->members[0] : &view->rows[row];

	if (!own)
		return NULL;
	TRY(call_tree_grow(&view->tree, own));
	return report_print_tree(view->report, view->output, &view->tree, view->base, lines);
}

/* The trees are those of the group's first event. */
static struct pmukit_error *print_group(struct row_view *view, struct event_group *group)
{
	uint32_t event = *group->events.items;
	const struct report *report = view->report;
	const struct tree_settings *trees = &report->settings.tree;
	struct call_tree_options pruning = { .from_callers = trees->from_callers,
		                             .site_places = report->tree_places };
	struct row_span rows = turn_to_event(view, event);

	if (trees->style == TREE_FRACTAL)
		pruning.least_share = trees->threshold / 100;
	else
		pruning.least_period = (double)view->base * trees->threshold / 100;
	if (trees->style != TREE_NONE) {
		TRY(call_tree_prepare(&view->tree, &report->table, rows, &pruning));
		view->table.add_under = print_tree;
	}
	view->group = report->settings.is_group ? group : NULL;
	if (view->group) {
		TRY(event_group_join(group));
		view->table.fill = fill_joined_row;
		view->table.row_count = group->rows.count;
	}
	hide_absent_fields(view, group);
	if (!report->settings.quiet && group->events.count > 1)
		event_group_print_title(group, view->output->stream);
	else if (!report->settings.quiet)
		report_print_title(report, event, view->output->stream);
	TRY(report->settings.is_hierarchy
	            ? report_print_hierarchy(report, event, &view->table, view->output)
	            : table_write(&view->table, view->output));
	putc('\n', view->output->stream);
	return NULL;
}

static struct pmukit_error *write_text(struct row_view *view)
{
	const struct report *report = view->report;
	FILE *out = view->output->stream;

	view->table.no_header = report->settings.quiet;
	if (report->settings.header)
		report_print_header(report, out);
	if (!report->settings.quiet)
		fprintf(out, "# Total Lost Samples: %" PRIu64 "\n#\n", report->lost_samples);
	for (uint32_t event = 0; event < report->named.events.count; event++) {
		AUTO(event_group_free) struct event_group group = { .report = report };

		TRY(event_group_find(&group, event));

		struct pmukit_error *error = group.events.count ? print_group(view, &group) : NULL;

		view->group = NULL;
		TRY(error);
	}
	return NULL;
}

static struct pmukit_error *write_csv(struct row_view *view)
{
	TRY(table_write(&view->table, view->output));
	view->table.no_header = true;
	for (uint32_t event = 0; event < view->report->named.events.count; event++) {
		turn_to_event(view, event);
		TRY(table_write(&view->table, view->output));
	}
	return NULL;
}

static struct pmukit_error *write_json(struct row_view *view)
{
	const struct report *report = view->report;
	struct json_writer json = { .out = view->output->stream };

	json_begin_object(&json, NULL);
	if (report->settings.header)
		report_put_header(report, &json);
	json_put_uint(&json, "lost_samples", report->lost_samples);
	if (report->files.count) {
		json_begin_array(&json, "files");
		vector_for_each(path, &report->files)
			json_put_string(&json, NULL, *path);
		json_end_array(&json);
	}
	json_begin_array(&json, "events");
	vector_for_each(event, &report->named.events) {
		json_begin_object(&json, NULL);
		json_put_string(&json, "name", event->name);
		json_put_uint(&json, "samples", event->kept.samples);
		json_put_uint(&json, "period", event->kept.period);
		turn_to_event(view, event - report->named.events.items);
		TRY(table_put_rows(&view->table, &json, "rows"));
		json_end_object(&json);
	}
	json_end_array(&json);
	if (report->settings.thread_counts)
		TRY(report_put_thread_counts(report, &json));
	notices_put(report->notices, &json);
	json_end_object(&json);
	return NULL;
}

struct pmukit_error *report_write_tables(const struct report *report, const struct output *output)
{
	AUTO(row_view_free) struct row_view view = { .report = report, .output = output };

	view.table = (struct table){ .columns = view.columns,
		                     .indent = 2,
		                     .is_like_perf = true,
		                     .fits_terminal = true,
		                     .fill = fill_row,
		                     .context = &view };
	choose_columns(&view);
	if (output->format == FORMAT_TABLE)
		return write_text(&view);
	return output->format == FORMAT_CSV ? write_csv(&view) : write_json(&view);
}
