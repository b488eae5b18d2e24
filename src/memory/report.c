#include "memory/report_table.h"

#include "output/escape.h"
#include "output/number.h"
#include "output/page.h"
#include <inttypes.h>

#define DATA_ORDER "object,field,level"

static const struct sort_order offered_keys = {
	{ KEY_LEVEL, KEY_OBJECT,    KEY_FIELD,   KEY_OP,   KEY_SYMBOL, KEY_SRCLINE, KEY_SNOOP,
	  KEY_TLB,   KEY_LOCK,      KEY_DSO,     KEY_COMM, KEY_PID,    KEY_TID,     KEY_CPU,
	  KEY_PAGE,  KEY_CACHELINE, KEY_ADDRESS, KEY_TYPE, KEY_CGROUP, KEY_WEIGHT },
	20
};

void mem_report_free(struct mem_report *report)
{
	mem_profile_free(&report->profile);
}

struct pmukit_error *mem_report_choose_views(struct mem_report *report, const char *sort)
{
	static const char *const overview[OVERVIEW_PARTS] = {
		[OVERVIEW_LEVELS] = "op,level",
		[OVERVIEW_OBJECTS] = "object",
		[OVERVIEW_FIELDS] = "object,field",
		[OVERVIEW_CODE] = "srcline,symbol,object",
	};
	struct mem_profile *profile = &report->profile;

	_Static_assert(OVERVIEW_PARTS <= MOST_MEM_VIEWS, "each part has a view");
	report->options.by_wait = report->format == FORMAT_TABLE || report->format == FORMAT_HTML;
	report->is_overview = !sort && report->options.by_wait;
	profile->views[0].has_traits = report->format == FORMAT_JSON;
	profile->view_count = report->is_overview ? OVERVIEW_PARTS : 1;
	for (size_t i = 0; i < profile->view_count; i++)
		TRY(sort_order_parse(report->is_overview ? overview[i] : sort ?: DATA_ORDER, &offered_keys,
		                    &profile->views[i].order));
	return NULL;
}

struct pmukit_error *mem_report_read(struct mem_report *report, struct analysis *analysis,
                                     const struct filter *filter, struct notices *notices)
{
	uint64_t kept = 0;

	TRY(mem_profile_read(&report->profile, analysis, filter, &report->options));
	vector_for_each(event, &report->profile.events)
		kept += event->cost.samples;
	return access_stream_notices(&report->profile.stream, kept, notices);
}

bool mem_report_uses_symbols(const struct mem_report *report)
{
	static const enum sort_key keys[] = { KEY_OBJECT, KEY_FIELD, KEY_TYPE, KEY_SYMBOL,
		                              KEY_SRCLINE };
	const struct mem_view *view = &report->profile.views[0];
	bool uses = report->is_overview || view->has_traits;

	array_for_each(key, keys)
		uses |= sort_order_has(&view->order, *key);
	vector_for_each(event, &report->profile.events)
		uses |= event->method == ACCESS_TIMER;
	return uses;
}

static void print_share(const char *label, uint64_t samples, const struct mem_event *event,
                        FILE *out)
{
	if (samples)
		fprintf(out, "# %6.2f%%  %s\n", percent_of(samples, event->cost.samples), label);
}

static void print_resolution(const struct mem_event *event, FILE *out)
{
	const uint64_t *outcomes = event->outcomes;

	if (event->method != ACCESS_TIMER && !outcomes[RECOVERED_UNKNOWN])
		return;
	print_share("of samples resolved to an address", outcomes[RECOVERED_EXACT], event, out);
	print_share("resolved to an object only", outcomes[RECOVERED_BASE], event, out);
	print_share("followed no memory access", outcomes[RECOVERED_NO_ACCESS], event, out);
	fprintf(out, "# %6.2f%%  unresolved\n",
	        percent_of(outcomes[RECOVERED_UNKNOWN], event->cost.samples));
	vector_for_each(cause, &event->causes)
		fprintf(out, "#          %6.2f%%  %s\n",
		        percent_of(cause->samples, event->cost.samples), cause->why);
	print_share("are among those, but have a field from their register's type: [type only]",
	            event->cost.type_only, event, out);
}

static void print_title(const struct mem_report *report, const struct mem_event *event, FILE *out)
{
	const struct mem_namer *namer = &report->profile.namer;
	const struct sort_order *order = &report->profile.views[0].order;
	const struct latency_summary *latency = &event->latency;

	fprintf(out, "# Samples: %" PRIu64 "  of event '", event->cost.samples);
	print_visible(out, event->name);
	fputs("'\n", out);
	if (event->cost.samples != event->unfiltered_samples)
		fprintf(out, "# The filters keep these of %" PRIu64 "\n",
		        event->unfiltered_samples);
	if (event->method == ACCESS_TIMER)
		fputs("# Estimate of time from timer samples: not a count of accesses, and no cache"
		      " level\n",
		      out);
	if (event->method == ACCESS_FIRST_TOUCH)
		fputs("# First touches, from page faults: not accesses or time, and no cache "
		      "level\n",
		      out);
	if (latency->count)
		fprintf(out,
		        "# Latency in cycles, of %" PRIu64 " samples: mean %.1f, p50 %" PRIu64
		        ", p90 %" PRIu64 ", p99 %" PRIu64 "\n",
		        latency->count, latency->mean, latency->p50, latency->p90, latency->p99);
	if (sort_order_has(order, KEY_PAGE))
		fprintf(out, "# Pages are taken to be %" PRIu64 " bytes\n", namer->page_size);
	if (sort_order_has(order, KEY_CACHELINE))
		fprintf(out, "# Cache lines are %" PRIu64 " bytes\n", namer->line_size);
	print_resolution(event, out);
}

static bool has_view(const struct mem_report *report, const struct mem_event *event, size_t view)
{
	return !report->is_overview || !((view == OVERVIEW_LEVELS && !event->with_level) ||
	                                 (view == OVERVIEW_FIELDS && !event->with_field));
}

static struct pmukit_error *print_view(const struct mem_report *report, size_t view, uint32_t event,
                                       const struct output *output)
{
	AUTO(mem_table_free) struct mem_table table = { 0 };
	bool is_text = output->format == FORMAT_TABLE;

	TRY(mem_table_build(&table, report, view, event));
	table.table.no_header = !is_text && event;
	if (is_text)
		putc('\n', output->stream);
	TRY(table_write(&table.table, output));
	if (is_text && table.hidden)
		fprintf(output->stream, "# %zu more %s; --percent-limit 0 shows all\n",
		        table.hidden, table.hidden == 1 ? "row" : "rows");
	return NULL;
}

static struct pmukit_error *print_tables(const struct mem_report *report,
                                         const struct output *output)
{
	const struct mem_profile *profile = &report->profile;
	const char *gap = "";

	for (uint32_t index = 0; index < profile->events.count; index++) {
		const struct mem_event *event = &profile->events.items[index];

		if (output->format == FORMAT_TABLE) {
			if (!event->cost.samples)
				continue;
			fputs(gap, output->stream);
			gap = "\n";
			print_title(report, event, output->stream);
		}
		for (size_t view = 0; view < profile->view_count; view++)
			if (has_view(report, event, view))
				TRY(print_view(report, view, index, output));
	}
	return NULL;
}

static struct pmukit_error *put_view(const struct mem_report *report, size_t view, uint32_t event,
                                     struct json_writer *json)
{
	static const char *const names[OVERVIEW_PARTS] = { "levels", "objects", "fields", "code" };
	const struct sort_order *order = &report->profile.views[view].order;
	AUTO(mem_table_free) struct mem_table table = { 0 };

	TRY(mem_table_build(&table, report, view, event));
	if (report->format == FORMAT_JSON)
		return table_put_rows(&table.table, json, "rows");
	json_begin_object(json, report->is_overview ? names[view] : "rows");
	json_begin_array(json, "titles");
	for (size_t i = 0; i < order->count; i++)
		json_put_string(json, NULL, mem_key_title(order->keys[i]));
	json_end_array(json);
	TRY(table_put_rows(&table.table, json, "rows"));
	json_put_uint(json, "row_count", table.rows.count + table.hidden);
	json_end_object(json);
	return NULL;
}

static struct pmukit_error *put_report(const struct mem_report *report,
                                       const struct notices *notices, struct json_writer *json)
{
	const struct mem_profile *profile = &report->profile;
	const struct analysis *analysis = profile->namer.analysis;
	bool is_page = report->format == FORMAT_HTML;

	json_begin_object(json, NULL);
	if (is_page)
		json_put_string(json, "recording", basename(analysis->header->path));
	json_put_uint(json, "lost_samples", recording_totals(analysis->recording)->lost_samples);
	if (!is_page || sort_order_has(&profile->views[0].order, KEY_PAGE))
		json_put_uint(json, "page_size", profile->namer.page_size);
	if (!is_page || sort_order_has(&profile->views[0].order, KEY_CACHELINE))
		json_put_uint(json, "line_size", profile->namer.line_size);
	json_begin_array(json, "events");
	for (uint32_t index = 0; index < profile->events.count; index++) {
		const struct mem_event *event = &profile->events.items[index];

		if (!(is_page ? event->cost.samples : event->unfiltered_samples))
			continue;
		json_begin_object(json, NULL);
		TRY(mem_put_totals(event, json));
		for (size_t view = 0; view < profile->view_count; view++)
			if (has_view(report, event, view))
				TRY(put_view(report, view, index, json));
		json_end_object(json);
	}
	json_end_array(json);
	notices_put(notices, json);
	json_end_object(json);
	return NULL;
}

struct pmukit_error *mem_report_write(const struct mem_report *report,
                                      const struct notices *notices, const struct output *output)
{
	AUTO(page_close) FILE *page = NULL;

	if (output->format == FORMAT_TABLE || output->format == FORMAT_CSV)
		return print_tables(report, output);
	if (output->format == FORMAT_HTML)
		TRY(page_open(output->stream, &web_mem_script, &page));
	return put_report(report, notices,
	                  &(struct json_writer){ .out = page ?: output->stream, .one_line = page });
}
