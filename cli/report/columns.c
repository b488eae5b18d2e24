#include "report/columns.h"

#include "as_perf.h"
#include "base/scan.h"
#include "options/perf.h"

struct field_parser {
	const struct report_options *options;
	struct analysis *analysis; /* NULL unless the report is on one finished recording. */
	struct trace_keys *trace_keys;
};

static void add_field(struct field_list *list, bool is_wanted, unsigned field)
{
	if (is_wanted && !field_list_has(list, field))
		list->items[list->count++] = field;
}

static void add_fields(struct field_list *list, const struct field_list *more)
{
	for (size_t i = 0; i < more->count; i++)
		add_field(list, true, more->items[i]);
}

static void put_first(struct field_list *list, unsigned field)
{
	struct field_list rest = *list;

	*list = (struct field_list){ { field }, 1 };
	add_fields(list, &rest);
}

/* NULL unless it is one of perf's other keys. */
static const char *advice_on_key(const char *word)
{
	// clang-format off
	static const struct {
		const char *keys, *advice;
	} missing[] = {
		{ "overhead_sys,overhead_us,overhead_guest_sys,overhead_guest_us", "use --show-cpu-utilization" },
		{ "symoff,addr", "use srcline, or annotate" },
		{ "socket", "use cpu" },
		{ "cgroup_id", "use cgroup" },
		{ "dso_size,symbol_size", "size and nm -S give those" },
		{ "srcline_from,srcline_to", "with -b, srcline is that of the branch's source" },
		{ "cycles,in_tx,abort,addr_from,addr_to", "use script -F brstack" },
		{ "weight,local_weight,weight1,weight2,weight3,ins_lat,local_ins_lat,p_stage_cyc,retire_lat,"
		  "type,typeoff,mem,symbol_daddr,dso_daddr,locked,tlb,snoop,dcacheline,blocked", "use mem report" },
		{ "phys_daddr,data_page_size,code_page_size,transaction,simd", "use script -F or -D" },
	};
	// clang-format on

	array_for_each(each, missing)
		if (comma_list_has(each->keys, word, strlen(word)))
			return each->advice;
	return NULL;
}

/* The fixed keys win over a tracepoint's fields, as in perf. */
static struct pmukit_error *find_keys(const struct field_parser *parser, const char *word,
                                      struct sort_order *keys)
{
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *unknown = sort_order_parse(word, NULL, keys);

	if (!unknown || !parser->analysis)
		return TAKE(unknown);
	TRY(trace_keys_find(parser->trace_keys, parser->analysis, word, parser->options->raw_trace,
	                    keys));
	if (keys->count)
		return NULL;
	if (advice_on_key(word))
		return error_new(PMUKIT_UNSUPPORTED, "perf's sort key %s is not supported; %s",
		                 word, advice_on_key(word));
	return parser->trace_keys->tracepoints
	               ? error_append(TAKE(unknown), ", and the fields that trace_fields shows")
	               : TAKE(unknown);
}

static struct pmukit_error *parse_word(const struct field_parser *parser, const char *word,
                                       struct field_list *list)
{
	static const char *const numbers[] = { "overhead", "overhead_children", "sample",
		                               "period" };
	struct sort_order keys;

	array_for_each(number, numbers) {
		if (name_equal(word, *number)) {
			add_field(list, true, SHOWN_OVERHEAD + (number - numbers));
			return NULL;
		}
	}
	TRY(find_keys(parser, word, &keys));
	for (size_t i = 0; i < keys.count; i++) {
		/* perf's pid is a thread and its name. */
		bool is_thread = keys.keys[i] == KEY_PID && is_called_perf();

		add_field(list, true, is_thread ? KEY_TID : keys.keys[i]);
		add_field(list, is_thread, KEY_COMM);
	}
	return NULL;
}

static struct pmukit_error *parse_list(const struct field_parser *parser, const char *typed,
                                       struct field_list *list)
{
	AUTO_FREE char *copy = strdup(typed + (*typed == '+'));
	char *rest = copy;

	TRY_ALLOC(copy);
	for (const char *word; (word = strsep(&rest, ", "));)
		if (*word)
			TRY(parse_word(parser, word, list));
	return NULL;
}

static void add_keys(struct sort_order *order, const struct field_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] < KEY_COUNT && !sort_order_has(order, list->items[i]))
			order->keys[order->count++] = list->items[i];
}

void hide_fixed_keys(const struct filter_options *filter, const struct sort_order *order,
                     struct field_list *hidden)
{
	const struct {
		enum sort_key key;
		const char *list;
	} filters[] = { { KEY_COMM, filter->comms },
		        { KEY_DSO, filter->dsos },
		        { KEY_SYMBOL, filter->symbols } };

	array_for_each(each, filters)
		add_field(hidden,
		          each->list && !strchr(each->list, ',') &&
		                  !skip_prefix(each->list, "file://") &&
		                  sort_order_has(order, each->key),
		          each->key);
	if (hidden->count == order->count)
		hidden->count = 0;
}

static bool has_whole_fields(const struct report_options *options)
{
	return options->fields && *options->fields != '+';
}

struct pmukit_error *report_settle_columns(const struct report_options *options, const char *usual,
                                           struct report *report)
{
	struct field_parser parser = { options, options->inputs.count < 2 ? report->analysis : NULL,
		                       &report->trace_keys };
	struct report_settings *settings = &report->settings;
	struct field_list sorted = { 0 }, chosen = { 0 };
	bool is_whole = has_whole_fields(options);

	TRY(parse_list(&parser, options->fields ?: "", &chosen));
	add_keys(&settings->order, &chosen);
	if (options->sort ? *options->sort == '+' : !is_whole || !settings->order.count)
		TRY(parse_list(&parser, usual, &sorted));
	TRY(parse_list(&parser, options->sort ?: "", &sorted));
	add_field(&sorted, settings->parent, KEY_PARENT);
	settings->order.count = 0;
	add_keys(&settings->order, &sorted);
	add_keys(&settings->order, &chosen);
	if (!settings->order.count)
		return error_new(PMUKIT_INVALID, "--sort names no key");
	if (is_called_perf() && settings->format == FORMAT_TABLE)
		hide_fixed_keys(&options->analysis.filter, &settings->order, &settings->hidden);
	settings->show_samples |= field_list_has(&sorted, SHOWN_SAMPLES);
	settings->show_period |= field_list_has(&sorted, SHOWN_PERIOD);
	if (options->fields) {
		add_field(&settings->fields, !is_whole, SHOWN_OVERHEAD);
		add_fields(&settings->fields, &chosen);
		add_field(&settings->fields, settings->show_samples, SHOWN_SAMPLES);
		add_field(&settings->fields, settings->show_period, SHOWN_PERIOD);
		add_fields(&settings->fields, &sorted);
	}
	/* perf puts the overhead before the keys, unless one of the lists says where it goes. */
	if (is_whole && !options->sort)
		settings->ranking = settings->fields;
	else if (is_whole ||
	         (is_called_perf() && settings->format == FORMAT_TABLE &&
	          field_list_has(&sorted, SHOWN_OVERHEAD) && *sorted.items != SHOWN_OVERHEAD))
		settings->ranking = sorted;
	add_fields(&settings->ranking, is_whole ? &settings->fields : &(struct field_list){ 0 });
	return NULL;
}

void report_settle_children(const struct report_options *options, struct report_settings *settings)
{
	if (has_whole_fields(options)) {
		settings->children = field_list_has(&settings->fields, SHOWN_CHILDREN);
		return;
	}
	settings->children |= field_list_has(&settings->fields, SHOWN_CHILDREN);
	if (settings->children && settings->fields.count)
		put_first(&settings->fields, SHOWN_CHILDREN);
	if (settings->children && settings->ranking.count &&
	    !field_list_has(&settings->ranking, SHOWN_CHILDREN))
		put_first(&settings->ranking, SHOWN_CHILDREN);
}
