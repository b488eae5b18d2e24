/* The text report. */
#include "mem/report.h"

#include "output/escape.h"
#include "output/table.h"
#include "report/report.h"
#include <inttypes.h>

#define TOP_ROWS 10
#define MOST_MEASURES 7
#define WIDEST_NAME 60

const char *mem_value_text(enum mem_key key, const struct mem_value *value, char buffer[32])
{
	switch (value->gap) {
	case GAP_NONE:
		break;
	case GAP_UNRESOLVED:
		return "[unresolved]";
	case GAP_NO_ACCESS:
		return "[no access]";
	case GAP_BASE_ONLY:
		return "[object only]";
	default:
		return key == MEM_OBJECT ? "[unknown]" : key == MEM_FIELD ? "-" : "N/A";
	}
	if (value->name)
		return value->name;
	snprintf(buffer, 32, mem_key_facts[key].kind == MEM_HEX ? "0x%" PRIx64 : "%" PRIu64,
	         value->number);
	return buffer;
}

bool mem_report_shows(const struct mem_report *report, const struct mem_row *row)
{
	const struct mem_cost *whole = &report->profile.events.items[row->event].cost;

	return percent_of(row->cost.period, whole->period) >= report->percent_limit ||
	       (whole->wait > 0 && 100 * row->cost.wait / whole->wait >= report->percent_limit);
}

static void print_share(const char *label, uint64_t samples, const struct mem_event *event)
{
	if (samples)
		printf("# %6.2f%%  %s\n", percent_of(samples, event->cost.samples), label);
}

static void print_resolution(const struct mem_event *event)
{
	const uint64_t *outcomes = event->outcomes;

	if (event->method != METHOD_TIMER && !outcomes[RECOVERED_UNKNOWN])
		return;
	print_share("of samples resolved to an address", outcomes[RECOVERED_EXACT], event);
	print_share("resolved to an object only", outcomes[RECOVERED_BASE], event);
	print_share("followed no memory access", outcomes[RECOVERED_NO_ACCESS], event);
	printf("# %6.2f%%  unresolved\n",
	       percent_of(outcomes[RECOVERED_UNKNOWN], event->cost.samples));
	vector_for_each(cause, &event->causes)
		printf("#          %6.2f%%  %s\n", percent_of(cause->samples, event->cost.samples),
		       cause->why);
}

static void print_title(const struct mem_report *report, const struct mem_event *event)
{
	const struct mem_namer *namer = &report->profile.namer;
	const struct mem_order *order = &report->profile.views[0].order;
	const struct latency_summary *latency = &event->latency;

	printf("# Samples: %" PRIu64 "  of event '", event->cost.samples);
	print_visible(stdout, event->name);
	puts("'");
	if (event->cost.samples != event->unfiltered_samples)
		printf("# The filters keep these of %" PRIu64 "\n", event->unfiltered_samples);
	if (event->method == METHOD_TIMER)
		puts("# Estimate of time from timer samples: not a count of accesses, and no cache"
		     " level");
	if (event->method == METHOD_FIRST_TOUCH)
		puts("# First touches, from page faults: not accesses or time, and no cache level");
	if (latency->count)
		printf("# Latency in cycles, of %" PRIu64 " samples: mean %.1f, p50 %" PRIu64
		       ", p90 %" PRIu64 ", p99 %" PRIu64 "\n",
		       latency->count, latency->mean, latency->p50, latency->p90, latency->p99);
	if (mem_order_has(order, MEM_PAGE))
		printf("# Pages are taken to be %" PRIu64 " bytes\n", namer->page_size);
	if (mem_order_has(order, MEM_CACHELINE))
		printf("# Cache lines are %" PRIu64 " bytes\n", namer->line_size);
	print_resolution(event);
}

static size_t choose_columns(const struct mem_report *report, const struct mem_event *event,
                             const struct mem_order *order, struct table_column *columns)
{
	static const char *const shares[] = { [METHOD_HARDWARE] = "Accesses",
		                              [METHOD_TIMER] = "Est. time",
		                              [METHOD_FIRST_TOUCH] = "Touches" };
	static const char *const latencies[] = { "Mean", "p50", "p90", "p99" };
	size_t count = 0;

	if (event->latency.count)
		columns[count++] = (struct table_column){ "Wait", .right_aligned = true };
	columns[count++] = (struct table_column){ shares[event->method], .right_aligned = true };
	if (report->show_samples)
		columns[count++] = (struct table_column){ "Samples", .right_aligned = true };
	for (size_t i = 0; event->latency.count && i < ARRAY_SIZE(latencies); i++)
		columns[count++] = (struct table_column){ latencies[i], .right_aligned = true };
	for (size_t i = 0; i < order->count; i++) {
		const struct mem_key_facts *key = &mem_key_facts[order->keys[i]];

		columns[count++] = (struct table_column){ key->title, key->kind != MEM_NAME,
			                                  .width_limit = WIDEST_NAME };
	}
	return count;
}

static void add_row(struct table *table, const struct mem_report *report,
                    const struct mem_order *order, const struct mem_row *row)
{
	const struct mem_event *event = &report->profile.events.items[row->event];
	const struct latency_summary *latency = &row->latency;
	char buffer[32];

	if (latency->count && event->cost.wait > 0)
		table_printf(table, "%.2f%%", 100 * row->cost.wait / event->cost.wait);
	else if (event->latency.count)
		table_add(table, "-");
	table_printf(table, "%.2f%%", percent_of(row->cost.period, event->cost.period));
	if (report->show_samples)
		table_printf(table, "%" PRIu64, row->cost.samples);
	if (latency->count) {
		table_printf(table, "%.1f", latency->mean);
		table_printf(table, "%" PRIu64, latency->p50);
		table_printf(table, "%" PRIu64, latency->p90);
		table_printf(table, "%" PRIu64, latency->p99);
	}
	for (int i = 0; i < 4 && event->latency.count && !latency->count; i++)
		table_add(table, "-");
	for (size_t i = 0; i < order->count; i++)
		table_add(table, mem_value_text(order->keys[i], &row->values[i], buffer));
}

static struct pmukit_error *print_view(const struct mem_report *report, size_t part, uint32_t event)
{
	const struct mem_view *view = &report->profile.views[part];
	struct mem_row_span span = mem_view_rows(view, event);
	struct table_column columns[MOST_MEASURES + MEM_KEY_COUNT];
	AUTO_TABLE struct table table = { .columns = columns, .indent = 2 };
	bool is_cut = report->is_overview && part != PART_LEVELS && !report->has_percent_limit;
	size_t shown = 0, hidden = 0;

	table.column_count =
		choose_columns(report, &report->profile.events.items[event], &view->order, columns);
	for (size_t i = 0; i < span.count; i++) {
		const struct mem_row *row = span.rows[i];

		/* The table of objects has these already. */
		if (report->is_overview && part == PART_FIELDS && !row->values[1].name)
			continue;
		if (row->values[0].gap != GAP_UNRESOLVED &&
		    ((is_cut && shown >= TOP_ROWS) || !mem_report_shows(report, row))) {
			hidden++;
			continue;
		}
		add_row(&table, report, &view->order, row);
		shown++;
	}
	putchar('\n');
	TRY(table_print(&table, stdout));
	if (hidden)
		printf("# %zu more %s; --percent-limit 0 shows all\n", hidden,
		       hidden == 1 ? "row" : "rows");
	return NULL;
}

struct pmukit_error *mem_report_print_tables(const struct mem_report *report)
{
	const struct mem_profile *profile = &report->profile;
	const char *gap = "";

	for (uint32_t index = 0; index < profile->events.count; index++) {
		const struct mem_event *event = &profile->events.items[index];

		if (!event->cost.samples)
			continue;
		fputs(gap, stdout);
		gap = "\n";
		print_title(report, event);
		for (size_t part = 0; part < profile->view_count; part++) {
			bool is_empty = (part == PART_LEVELS && !event->with_level) ||
			                (part == PART_FIELDS && !event->with_field);

			if (!report->is_overview || !is_empty)
				TRY(print_view(report, part, index));
		}
	}
	return NULL;
}
