/* How long each thread waited for a CPU. */
#include "report/parts.h"

#include "base/clock.h"

#define NANOSECONDS(heading, key) \
	{ \
		heading, .name = (key), .kind = COLUMN_INTEGER \
	}

static void add_time(struct table *table, uint64_t nanoseconds)
{
	table_add_uint(table, nanoseconds);
	table_show(table, "%.3f ms", (double)nanoseconds / MILLISECOND);
}

struct pmukit_error *report_write_run_queue(const struct report *report,
                                            const struct output *output)
{
	static const struct table_column columns[] = {
		{ "Command", .name = "comm" },
		{ "Pid", .name = "pid", .kind = COLUMN_INTEGER },
		{ "Tid", .name = "tid", .kind = COLUMN_INTEGER },
		{ "Waits", .name = "waits", .kind = COLUMN_INTEGER },
		NANOSECONDS("Total", "total_ns"),
		NANOSECONDS("Mean", "mean_ns"),
		NANOSECONDS("99%", "p99_ns"),
		NANOSECONDS("Worst", "worst_ns"),
	};
	AUTO_TABLE struct table table = TABLE(columns);

	table.name = "threads";
	table.notices = report->notices;
	table.no_header = report->settings.quiet && output->format == FORMAT_TABLE;
	vector_for_each(delay, &report->wall.delays) {
		table_add_static(&table, delay->comm);
		table_add_int(&table, delay->pid);
		table_add_int(&table, delay->tid);
		table_add_uint(&table, delay->waits);
		add_time(&table, delay->total);
		add_time(&table, delay->total / delay->waits);
		add_time(&table, delay->percentile_99);
		add_time(&table, delay->worst);
	}
	return table_write(&table, output);
}
