/* perf's defaults depend on what was recorded. Those of JSON and CSV do not, for scripts' sake. */
#include "report/settings.h"

#include "as_perf.h"
#include "base/scan.h"
#include "profile/stacks.h"
#include "report/columns.h"

#define DEFAULT_ORDER "comm,dso,symbol"
#define DEFAULT_WALL_ORDER "comm,state,dso,symbol"
#define DEFAULT_BRANCH_ORDER "comm,dso_from,symbol_from,symbol_to"
#define DEFAULT_PARENT "^sys_|^do_page_fault"
#define DEFAULT_THRESHOLD 0.5
#define DEFAULT_TIME_QUANTUM "100ms"

static struct pmukit_error *parse_quantum(const char *word, uint64_t *nanoseconds)
{
	static const struct {
		const char *suffix;
		uint64_t nanoseconds;
	} units[] = {
		{ "", 1 }, { "ns", 1 }, { "us", 1000 }, { "ms", 1000000 }, { "s", 1000000000 }
	};

	array_for_each(unit, units) {
		const char *end = scan_time(word, unit->nanoseconds, nanoseconds);

		if (end && *nanoseconds && name_equal(end, unit->suffix))
			return NULL;
	}
	return error_new(PMUKIT_INVALID,
	                 "--time-quantum takes a time in s, ms, us or ns, such as 100ms, not '%s'",
	                 word);
}

static bool find_word(const char *word, const char *const *choices, int *index)
{
	for (*index = 0; choices[*index]; ++*index)
		if (name_equal(word, choices[*index]))
			return true;
	return false;
}

static struct pmukit_error *parse_call_graph(const char *list, struct tree_settings *tree)
{
	static const char *const styles[] = { "graph", "fractal", "flat", "folded", "none", NULL };
	static const char *const values[] = { "percent", "period", "count", NULL };
	static const char *const orders[] = { "callee", "caller", NULL };
	static const char *const grains[] = { "function", "srcline", "address", NULL };
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy;
	bool has_threshold = false;
	int index;

	TRY_ALLOC(copy);
	for (const char *word; (word = strsep(&rest, ", "));) {
		if (!*word)
			continue;
		if (find_word(word, styles, &index))
			tree->style = index;
		else if (find_word(word, values, &index))
			tree->value = index;
		else if (find_word(word, orders, &index))
			tree->from_callers = index;
		else if (find_word(word, grains, &index))
			tree->grain = index;
		else if (!has_threshold && parse_percent(word, &tree->threshold))
			has_threshold = true;
		else
			return error_new(
				PMUKIT_INVALID,
				"--call-graph takes graph, fractal, flat, folded or none; one "
				"threshold in percent; caller or callee; function, srcline or "
				"address; and percent, period "
				"or count; not '%s'",
				word);
	}
	return NULL;
}

bool report_splits_trees(const struct report_options *options)
{
	struct tree_settings tree = { 0 };

	pmukit_error_free(parse_call_graph(options->call_graph ?: "", &tree));
	return tree.grain != TREE_FUNCTION;
}

static bool has_call_records(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

static bool has_stacks(const struct recording_header *header)
{
	vector_for_each(event, &header->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_CALLCHAIN ||
		    has_call_records(&(*event)->attr))
			return true;
	return recording_needs_unwinding(header);
}

/* An event with no branch records would vanish from a report on branches. */
static bool is_all_branches(const struct recording_header *header)
{
	vector_for_each(event, &header->events) {
		const struct perf_event_attr *attr = &(*event)->attr;
		bool is_dummy =
			attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;

		if (!is_dummy &&
		    (!(attr->sample_type & PERF_SAMPLE_BRANCH_STACK) || has_call_records(attr)))
			return false;
	}
	return recording_samples(header, PERF_SAMPLE_BRANCH_STACK);
}

static bool is_export(const struct report_settings *settings)
{
	return settings->format == FORMAT_FOLDED || settings->format == FORMAT_PPROF ||
	       settings->format == FORMAT_HTML;
}

/* Whether the defaults follow what was recorded, and there may be trees. */
static bool is_like_perf(const struct report_options *options,
                         const struct report_settings *settings)
{
	return settings->format == FORMAT_TABLE && options->inputs.count < 2;
}

/* The first of those that show something other than rows, or more. `*count` is how many. */
static const char *summary_option(const struct report_options *options, int *count)
{
	const struct report_settings *settings = &options->settings;
	const struct {
		const char *name;
		bool is_given;
	} all[] = {
		{ "--stats", settings->stats },   { "--header-only", settings->header_only },
		{ "--header", settings->header }, { "--run-queue", settings->run_queue },
		{ "--spikes", settings->spikes }, { "--tasks", options->lists_tasks },
		{ "-D", options->dumps_records }, { "-T", settings->thread_counts },
	};
	const char *first = NULL;

	*count = 0;
	array_for_each(option, all) {
		*count += option->is_given;
		first = first || !option->is_given ? first : option->name;
	}
	return first;
}

static const char *row_option(const struct report_options *options)
{
	return options->sort            ? "--sort"
	       : options->branches      ? "--branch-stack"
	       : options->percent_limit ? "--percent-limit"
	                                : NULL;
}

static struct pmukit_error *check_layout(struct report_options *options)
{
	const struct report_settings *settings = &options->settings;

	if (settings->is_hierarchy && (options->fields || settings->is_group || options->children))
		return error_new(PMUKIT_INVALID,
		                 "--hierarchy cannot take --fields, --group or --children");
	if (settings->is_group && options->inputs.count > 1)
		return error_new(PMUKIT_INVALID, "--group takes one recording");
	if (settings->deciding_member && !settings->is_group && !is_called_perf())
		return error_new(PMUKIT_INVALID, "--group-sort-idx needs --group");
	if ((options->fields || settings->is_hierarchy || settings->is_group) &&
	    settings->format != FORMAT_TABLE)
		return error_new(PMUKIT_INVALID, "--fields, --hierarchy and --group are for text");
	if (is_export(settings) &&
	    (settings->symbol_part || settings->parent || settings->shows_modes))
		return error_new(PMUKIT_INVALID, "--format %s cannot take %s",
		                 format_name(settings->format),
		                 settings->symbol_part ? "--symbol-filter"
		                 : settings->parent    ? "--parent"
		                                       : "--show-cpu-utilization");
	if (settings->shows_modes &&
	    (options->fields || settings->is_hierarchy || settings->is_group || settings->spikes ||
	     options->wall.is_wanted || options->inputs.count > 1))
		return error_new(PMUKIT_INVALID,
		                 "--show-cpu-utilization takes one recording, and no --fields, "
		                 "--hierarchy, --group, --spikes or --wall");
	options->no_children |= settings->is_hierarchy;
	return NULL;
}

static struct pmukit_error *check_combination(const struct report_options *options,
                                              const struct report_settings *settings)
{
	int summaries;
	const char *summary = summary_option(options, &summaries),
		   *unfit = summary
	                            ?: settings->format == FORMAT_HTML ? NULL
	                                                               : row_option(options);
	struct tree_settings tree = { .style = options->call_graph || options->inverted
		                                       ? TREE_GRAPH
		                                       : TREE_NONE };

	if (options->settings.event && settings->format != FORMAT_FOLDED)
		return error_new(
			PMUKIT_INVALID,
			"--event is for --format folded; the other formats hold every event");
	if ((options->lists_tasks || options->dumps_records) && summaries > 1)
		return error_new(PMUKIT_INVALID,
		                 "--tasks and -D show nothing else, so give %s apart", summary);
	if (settings->thread_counts &&
	    (summaries > 1 + settings->header || settings->format == FORMAT_CSV))
		return error_new(PMUKIT_INVALID, "-T is for the usual report, as text or JSON");
	if (is_export(settings) && unfit)
		return error_new(PMUKIT_INVALID, "--format %s cannot take %s",
		                 format_name(settings->format), unfit);
	if (options->inputs.count < 2)
		return NULL;
	if (summary)
		return error_new(PMUKIT_INVALID, "%s takes one recording, not %zu", summary,
		                 options->inputs.count);
	if (settings->format == FORMAT_PPROF || settings->format == FORMAT_HTML)
		return error_new(PMUKIT_INVALID,
		                 "--format %s takes one recording; table, csv, json and folded "
		                 "merge several",
		                 format_name(settings->format));
	TRY(parse_call_graph(options->call_graph ?: "", &tree));
	if (settings->format == FORMAT_TABLE && tree.style != TREE_NONE)
		return error_new(PMUKIT_INVALID, "call trees are not merged across recordings; use "
		                                 "--children or --format folded");
	return NULL;
}

struct pmukit_error *report_check_options(struct report_options *options)
{
	static const char *const bases[] = { "absolute", "relative", NULL };
	struct report_settings *settings = &options->settings;
	const char *separator = options->output.separator;
	int is_relative = false;

	TRY(format_choose(&options->output,
	                  TABLE_FORMATS | BIT(FORMAT_HTML) | BIT(FORMAT_FOLDED) | BIT(FORMAT_PPROF),
	                  &settings->format));
	TRY(option_choose("percentage", options->percentage, bases, &is_relative));
	if (settings->format == FORMAT_CSV && (settings->header || settings->header_only))
		return error_new(PMUKIT_INVALID, "CSV has no place for the header; use --json");
	if (separator && !*separator)
		return error_new(PMUKIT_INVALID, "--field-separator is empty");
	TRY(parse_percent_limit(options->percent_limit, &settings->percent_limit));
	TRY(wall_words_parse(&options->wall, &options->analysis, &settings->wall));
	if (options->wall.is_wanted && (options->branches || settings->stats))
		return error_new(PMUKIT_INVALID, "--wall cannot take %s",
		                 settings->stats ? "--stats" : "--branch-stack");
	settings->is_relative =
		is_relative || ((options->wall.no_idle || options->analysis.filter.needs_symbol) &&
	                        !options->percentage);
	settings->stacks.counting.is_wall_time = options->wall.is_wanted || settings->run_queue;
	settings->merges_cores =
		merges_cores(&options->merging, settings->format) && !settings->stats;
	settings->stacks.counting.threads = options->threads;
	TRY(check_layout(options));
	return check_combination(options, settings);
}

static const char *usual_order(const struct report_options *options, const struct report *report,
                               bool of_branches)
{
	bool is_all_traces =
		is_called_perf() && report->analysis && is_like_perf(options, &report->settings);

	if (of_branches)
		return DEFAULT_BRANCH_ORDER;
	if (report->settings.stacks.counting.is_wall_time)
		return DEFAULT_WALL_ORDER;
	if (!is_all_traces)
		return DEFAULT_ORDER;
	vector_for_each(event, &report->analysis->header->events)
		if ((*event)->attr.type != PERF_TYPE_TRACEPOINT ||
		    !((*event)->attr.sample_type & PERF_SAMPLE_RAW))
			return DEFAULT_ORDER;
	return options->raw_trace ? "trace_fields" : "trace";
}

static struct pmukit_error *settle_traces(struct report *report)
{
	struct report_settings *settings = &report->settings;
	struct profile_options *counting = &settings->stacks.counting;

	if (!sort_order_has(&settings->order, KEY_TRACE) && !report->trace_keys.field_count)
		return NULL;
	if (!report->analysis || counting->is_wall_time || counting->detail == PROFILE_BRANCHES ||
	    is_export(settings))
		return error_new(PMUKIT_INVALID, "a tracepoint's keys are for a recording's "
		                                 "samples, as a table, CSV or JSON");
	return trace_keys_prepare(&report->trace_keys, report->analysis, &settings->order,
	                          counting);
}

static struct pmukit_error *settle_order(const struct report_options *options,
                                         const struct recording_header *header,
                                         struct report *report)
{
	struct report_settings *settings = &report->settings;
	struct sort_order *order = &settings->order;
	struct profile_options *counting = &settings->stacks.counting;
	bool wants_stacks = options->children || options->call_graph || options->inverted;
	bool of_branches =
		options->branches ||
		(!options->sort && !options->no_branches && !counting->is_wall_time &&
	         !wants_stacks && is_like_perf(options, settings) && is_all_branches(header));
	uint64_t quantum;

	TRY(report_settle_columns(options, usual_order(options, report, of_branches), report));
	if (settings->symbol_part && !sort_order_has(order, KEY_SYMBOL))
		return error_new(PMUKIT_INVALID,
		                 "--symbol-filter needs symbol among the sort keys");
	TRY(parse_quantum(options->time_quantum ?: DEFAULT_TIME_QUANTUM, &quantum));

	bool is_sliced = settings->spikes || sort_order_has(order, KEY_TIME) ||
	                 (settings->format == FORMAT_HTML && options->time_quantum);

	of_branches |= sort_order_has_branches(order);
	if (of_branches && (options->no_branches || options->children))
		return error_new(PMUKIT_INVALID, "a report on branches cannot take %s",
		                 options->children ? "--children" : "--no-branch-stack");
	if (of_branches && (options->analysis.filter.needs_symbol || settings->shows_modes))
		return error_new(PMUKIT_INVALID,
		                 "a report on branches cannot take %s; add --no-branch-stack",
		                 settings->shows_modes ? "--show-cpu-utilization"
		                                       : "--hide-unresolved");
	if (sort_order_has(order, KEY_PARENT) &&
	    (of_branches || !has_stacks(header) || settings->spikes || is_export(settings)))
		return error_new(
			PMUKIT_INVALID,
			"a parent is for the rows of a recording with call stacks (record -g)");
	if (settings->needs_parent && !sort_order_has(order, KEY_PARENT))
		return error_new(PMUKIT_INVALID, "--exclude-other needs --parent");
	settings->parent = settings->parent ?: DEFAULT_PARENT;
	if (of_branches && !recording_samples(header, PERF_SAMPLE_BRANCH_STACK))
		return error_new(PMUKIT_INVALID, "%s has no branch records; record with -b",
		                 header->path);
	settings->wall.by_waker = sort_order_has(order, KEY_WAKER) ||
	                          sort_order_has(order, KEY_WAKER_TID) ||
	                          sort_order_has(order, KEY_WAKER_STACK);
	if (!counting->is_wall_time &&
	    (settings->wall.by_waker || sort_order_has(order, KEY_STATE)))
		return error_new(PMUKIT_INVALID, "--sort %s needs --wall", options->sort);
	if (counting->is_wall_time &&
	    (of_branches || sort_order_has(order, KEY_CPU) || sort_order_has(order, KEY_CORE)))
		return error_new(PMUKIT_INVALID, "--wall has no CPUs or branches to sort by");
	if (settings->spikes && sort_order_has(order, KEY_TIME))
		return error_new(PMUKIT_INVALID, "--spikes is by time already");
	if (is_sliced && !recording_samples(header, PERF_SAMPLE_TIME))
		return error_new(PMUKIT_INVALID, "the samples in %s do not say their time",
		                 header->path);
	if (sort_order_has(order, KEY_CGROUP))
		TRY(recording_check_cgroups(header));
	counting->detail = of_branches ? PROFILE_BRANCHES : PROFILE_FLAT;
	counting->merges_threads = settings->format != FORMAT_PPROF &&
	                           !sort_order_has(order, KEY_PID) &&
	                           !sort_order_has(order, KEY_TID);
	counting->by_cpu = sort_order_has(order, KEY_CPU);
	counting->time_step = is_sliced ? quantum : 0;
	settings->stacks.naming.source_lines =
		sort_order_has(order, KEY_SRCLINE) || sort_order_has(order, KEY_SRCFILE);
	return settle_traces(report);
}

static struct pmukit_error *settle_stacks(const struct report_options *options,
                                          const struct recording_header *header,
                                          struct report *report)
{
	struct report_settings *settings = &report->settings;
	struct stack_options *stacks = &settings->stacks;
	struct tree_settings *tree = &settings->tree;
	bool can_walk = stacks->counting.detail != PROFILE_BRANCHES && has_stacks(header);
	bool is_table = is_like_perf(options, settings);

	settings->children =
		!options->no_children &&
		(options->children || (can_walk && (is_table || settings->format == FORMAT_HTML)));
	report_settle_children(options, settings);
	tree->threshold = options->percent_limit ? settings->percent_limit : DEFAULT_THRESHOLD;
	tree->from_callers = settings->children || options->inverted;
	TRY(parse_call_graph(options->call_graph ?: "", tree));
	if (!has_stacks(header) &&
	    (settings->children || (options->call_graph && tree->style != TREE_NONE)))
		TRY(notices_add(report->notices, NOTICE_FALLBACK, "record with -g",
		                "%s has no call stacks", header->path));
	if (!can_walk || !is_table)
		tree->style = TREE_NONE;
	if (!can_walk || (!settings->children && tree->style == TREE_NONE && !is_export(settings) &&
	                  !sort_order_has(&settings->order, KEY_PARENT)))
		return NULL;
	stacks->counting.detail = PROFILE_STACKS;
	if (tree->style != TREE_NONE && tree->grain != TREE_FUNCTION) {
		stacks->naming.source_lines = true;
		stacks->naming.keeps_frames = tree->grain == TREE_ADDRESS;
	}
	stacks->most_frames = options->max_stack;
	stacks->naming.inlined_calls =
		!options->no_inlined && (options->inlined || recording_needs_unwinding(header));
	return NULL;
}

/* Whether the report shows anything of where in the code a sample fell. */
static bool needs_code(const struct report_settings *settings)
{
	for (size_t i = 0; i < settings->order.count; i++)
		if (sort_key_facts[settings->order.keys[i]].scope != SCOPE_STACK)
			return true;
	return settings->stacks.counting.detail != PROFILE_FLAT || is_export(settings) ||
	       settings->spikes || settings->run_queue || settings->shows_modes;
}

struct pmukit_error *report_settle(const struct report_options *options,
                                   const struct recording_header *header, struct report *report)
{
	struct report_settings *settings = &report->settings;

	*settings = options->settings;
	if (options->settings.stats) {
		settings->stacks.counting.detail = PROFILE_TOTALS;
		return NULL;
	}
	/* perf puts the events of a recorded group side by side unless it is told not to. */
	settings->is_group |= is_called_perf() && !options->no_group && !settings->is_hierarchy &&
	                      !settings->shows_modes && is_like_perf(options, settings) &&
	                      recording_has_groups(header);
	TRY(settle_order(options, header, report));
	if (!settings->spikes && !settings->run_queue)
		TRY(settle_stacks(options, header, report));
	if (!needs_code(settings) && !options->analysis.filter.needs_symbol)
		settings->stacks.counting.detail = PROFILE_TOTALS;
	settings->stacks.naming.source_lines |= settings->format == FORMAT_HTML;
	if (settings->format == FORMAT_PPROF)
		settings->stacks.naming =
			(struct naming_options){ .source_lines = true,
			                         .full_source_paths = true,
			                         .inlined_calls = !options->no_inlined,
			                         .keeps_frames = true };
	return NULL;
}
