#include "report/parts.h"

#include "profile/callers.h"
#include "profile/stacks.h"

void report_free(struct report *report)
{
	free(TAKE(report->tree_places));
	free(TAKE(report->modes));
	folded_free(&report->folded);
	vector_free(&report->files);
	merge_free(&report->merge);
	row_table_free(&report->table);
	wall_summary_free(&report->wall);
	vector_free(&report->spikes);
	hybrid_free(&report->hybrid);
	named_stacks_free(&report->named);
	profile_free_at(&report->profile);
	trace_keys_free(&report->trace_keys);
}

bool report_uses_symbols(const struct report *report)
{
	const struct report_settings *settings = &report->settings;

	for (size_t i = 0; i < settings->order.count; i++)
		if (sort_key_facts[settings->order.keys[i]].kind == VALUE_PLACE)
			return true;
	return settings->stacks.counting.detail == PROFILE_STACKS ||
	       settings->stacks.naming.source_lines;
}

static struct pmukit_error *merge_cores(struct report *report)
{
	const struct recording_header *header = report->analysis->header;
	struct report_settings *settings = &report->settings;

	TRY(hybrid_find(&report->hybrid, &report->named, header));
	if (sort_order_has(&settings->order, KEY_CORE) && !report->hybrid.has_cores)
		return error_new(
			PMUKIT_INVALID,
			"the events in %s do not name a kind of core, as the hardware events "
			"of a hybrid CPU do; try --sort cpu",
			header->path);
	vector_for_each(part, &report->hybrid.parts)
		if (settings->event && part->has_partners &&
		    event_names_match(part->recorded.name, settings->event))
			settings->merges_cores = false;
	/* pprof's format has room for the events and for their sum. */
	if (!settings->merges_cores || settings->format == FORMAT_PPROF)
		return NULL;
	return hybrid_merge(&report->hybrid, &report->named);
}

static struct pmukit_error *count_samples(struct report *report, struct analysis *analysis,
                                          const struct filter *filter)
{
	if (!report->settings.keeps_profile)
		return named_stacks_read(&report->named, analysis, filter,
		                         &report->settings.stacks);
	TRY(profile_create(analysis, filter, &report->settings.stacks, &report->profile));
	return profile_finish(report->profile) ?: profile_snapshot(report->profile, &report->named);
}

struct pmukit_error *report_read(struct report *report, struct analysis *analysis,
                                 const struct filter *filter)
{
	const struct report_settings *settings = &report->settings;
	bool of_branches = settings->stacks.counting.detail == PROFILE_BRANCHES;
	bool is_wall_time = settings->stacks.counting.is_wall_time;

	report->analysis = analysis;
	if (settings->header_only)
		return NULL;
	if (settings->format == FORMAT_HTML && !of_branches)
		report_prepare_page(report, filter);
	TRY(is_wall_time ? wall_read(&report->named, &report->wall, analysis, filter,
	                             &settings->stacks, &settings->wall, report->notices)
	                 : count_samples(report, analysis, filter));
	TRY(trace_keys_name(&report->trace_keys, &report->named));
	if (!is_wall_time && !settings->stats && recording_has_thread_states(analysis->header))
		TRY(notices_add(report->notices, NOTICE_HINT, "add --wall",
		                "these are counts of samples, and %s also has wall-clock time",
		                analysis->header->path));
	report->lost_samples = recording_totals(analysis->recording)->lost_samples;
	report->is_unwound = recording_needs_unwinding(analysis->header);
	if (!report->named.stacks.count)
		TRY(filter_explain_emptiness(filter, analysis->recording,
		                             of_branches ? "branch record" : "sample",
		                             report->notices));
	return is_wall_time ? NULL : merge_cores(report);
}

static struct pmukit_error *prepare_keys(struct report *report)
{
	const struct report_settings *settings = &report->settings;

	/* As in perf, the search goes the way of the trees. */
	if (sort_order_has(&settings->order, KEY_PARENT))
		TRY(find_parents(&report->named, settings->parent, settings->tree.from_callers));
	return NULL;
}

struct pmukit_error *report_group_rows(struct report *report)
{
	return row_table_build(&report->table, &report->named, &report->settings.order,
	                       report->settings.children);
}

static struct pmukit_error *build_rows(struct report *report)
{
	return prepare_keys(report) ?: report_group_rows(report);
}

struct pmukit_error *report_take_snapshot(struct report *report, struct analysis *analysis,
                                          struct profile *profile)
{
	struct report fresh = { report->settings, report->notices, analysis,
		                .table.limit.percent = report->settings.percent_limit };

	report_free(report);
	*report = fresh;
	TRY(profile_snapshot(profile, &report->named));
	return merge_cores(report) ?: build_rows(report);
}

struct pmukit_error *report_add(struct report *report, struct report *part, const char *path)
{
	struct folded *folded = &report->folded;
	size_t count = folded->recordings;

	TRY(vector_push(&report->files, path));
	report->settings = part->settings;
	report->lost_samples += part->lost_samples;
	report->named.user_stacks += part->named.user_stacks;
	report->named.broken_stacks += part->named.broken_stacks;
	report->is_unwound |= part->is_unwound;
	if (part->settings.format != FORMAT_FOLDED) {
		TRY(build_rows(part));
		return merge_add(&report->merge, &report->named, &report->table, &part->table);
	}
	TRY(folded_add(folded, &part->named, part->settings.event));
	if (count < folded->recordings || !folded->event || !part->named.stacks.count)
		return NULL;
	return notices_add(report->notices, NOTICE_NOT_COUNTED, NULL, "%s did not record %s", path,
	                   folded->event);
}

static struct pmukit_error *note_missing_events(const struct report *report)
{
	for (size_t i = 0; i < report->merge.event_recordings.count; i++) {
		const struct event_total *event = &report->named.events.items[i];
		uint32_t recordings = report->merge.event_recordings.items[i];

		if (event->kept.samples && recordings < report->merge.recordings)
			TRY(notices_add(report->notices, NOTICE_NOT_COUNTED, NULL,
			                "only %u of the %u files recorded %s; the rest count as 0",
			                recordings, report->merge.recordings, event->name));
	}
	return NULL;
}

static struct pmukit_error *note_broken_stacks(const struct report *report)
{
	const struct named_stacks *named = &report->named;

	if (named->broken_stacks <= named->user_stacks / 2)
		return NULL;
	return notices_add(
		report->notices, NOTICE_BROKEN_STACKS,
		report->is_unwound
			? "give the recorded binaries with --symfs, or copy more of each stack "
			  "with --call-graph dwarf,65528"
			: "build with -fno-omit-frame-pointer, or record with --call-graph dwarf",
		"%.0f%% of the user stacks look broken, so callers are missing",
		percent_of(named->broken_stacks, named->user_stacks));
}

static struct pmukit_error *find_spikes(struct report *report)
{
	uint64_t step = report->settings.stacks.counting.time_step, first = UINT64_MAX, last = 0;

	vector_for_each(stack, &report->named.stacks) {
		first = MIN(first, stack->time);
		last = MAX(last, stack->time);
	}
	if (first > last || (last - first) / step + 1 < FEWEST_SLICES)
		return notices_add(report->notices, NOTICE_NO_SAMPLES, "lower --time-quantum",
		                   "it takes %d slices of time to tell what is usual",
		                   FEWEST_SLICES);
	TRY(spikes_find(&report->named, &report->settings.order, step, &report->spikes));
	return report->spikes.count ? NULL
	                            : notices_add(report->notices, NOTICE_HINT,
	                                          "a shorter --time-quantum finds shorter spikes",
	                                          "no slice of time stands out");
}

static void keep_rows(struct row_table *table, enum sort_key key, const char *part, bool has_it)
{
	size_t column = 0, kept = 0;
	char buffer[KEY_TEXT_SIZE];

	while (table->order.keys[column] != key)
		column++;
	vector_for_each(row, &table->rows)
		if (has_it == !!strstr(key_value_text(key, &table->named->places,
		                                      row_value(table, row, column), buffer),
		                       part))
			table->rows.items[kept++] = *row;
	table->rows.count = kept;
}

void report_arrange_rows(struct report *report)
{
	const struct report_settings *settings = &report->settings;

	if (settings->symbol_part)
		keep_rows(&report->table, KEY_SYMBOL, settings->symbol_part, true);
	if (settings->needs_parent)
		keep_rows(&report->table, KEY_PARENT, NO_PARENT, false);
	report_apply_ranking(report);
}

static struct pmukit_error *finish_rows(struct report *report)
{
	const struct report_settings *settings = &report->settings;

	/* A page groups its rows while it packs its stacks. */
	if (settings->format == FORMAT_HTML)
		return prepare_keys(report);
	TRY(report->analysis ? build_rows(report) : row_table_sort(&report->table));
	report_arrange_rows(report);
	if (settings->tree.style != TREE_NONE && settings->tree.grain != TREE_FUNCTION)
		TRY(split_places(&report->named.places, settings->tree.grain == TREE_ADDRESS,
		                 &report->tree_places));
	return settings->shows_modes ? report_split_modes(report) : NULL;
}

struct pmukit_error *report_finish(struct report *report)
{
	const struct report_settings *settings = &report->settings;

	if (settings->header_only || settings->stats || settings->run_queue)
		return NULL;
	if (settings->spikes)
		return find_spikes(report);
	if (settings->thread_counts)
		TRY(report_note_thread_counts(report));
	TRY(note_missing_events(report));
	TRY(note_broken_stacks(report));
	if (report->analysis && report_uses_symbols(report))
		TRY(report_note_missing_names(report));
	if (settings->format == FORMAT_PPROF)
		return NULL;
	report->table.ranks_slices =
		settings->format == FORMAT_JSON || settings->format == FORMAT_CSV;
	if (!settings->is_hierarchy && !settings->is_group)
		report->table.limit =
			(struct row_limit){ settings->percent_limit, settings->is_relative };
	if (settings->format != FORMAT_FOLDED)
		return finish_rows(report);
	if (report->analysis)
		TRY(folded_add(&report->folded, &report->named, settings->event));
	return folded_check_event(&report->folded, settings->event, report->notices);
}

struct pmukit_error *report_write(struct report *report, const struct output *output)
{
	if (report->settings.header_only || report->settings.stats)
		return report_write_summary(report, output);
	if (report->settings.run_queue)
		return report_write_run_queue(report, output);
	if (report->settings.spikes)
		return report_write_spikes(report, output);
	switch (output->format) {
	case FORMAT_FOLDED:
		folded_print(&report->folded, output->stream);
		return NULL;
	case FORMAT_PPROF:
		return report_write_pprof(report, output->stream);
	case FORMAT_HTML:
		return report_write_page(report, output->stream);
	default:
		TRY(report_write_tables(report, output));
		return report->settings.thread_counts && output->format == FORMAT_TABLE
		               ? report_print_thread_counts(report, output)
		               : NULL;
	}
}
