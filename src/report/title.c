/* The lines above an event's table. */
#include "report/parts.h"

#include "output/escape.h"
#include <inttypes.h>

static void print_cores(const struct report *report, uint32_t event, FILE *out)
{
	bool has_printed = false;

	vector_for_each(part, &report->hybrid.parts) {
		if (!report_has_part(report, event, part))
			continue;
		fprintf(out, "%s%.2f%% on ", has_printed ? ", " : "# Kinds of core, added up: ",
		        percent_of(part->recorded.kept.period, report_base(report, event).period));
		print_visible(out, part->core);
		has_printed = true;
	}
	if (has_printed)
		fputs(sort_order_has(&report->settings.order, KEY_CORE) ? "\n"
		                                                        : "; see --sort core\n",
		      out);
}

void report_print_title(const struct report *report, uint32_t index, FILE *out)
{
	const struct event_total *event = &report->named.events.items[index];
	bool of_branches = report->settings.stacks.counting.detail == PROFILE_BRANCHES;
	struct weight base = report_base(report, index);

	if (report->settings.stacks.counting.is_wall_time) {
		fprintf(out, "# Wall-clock time of all threads: %.3f s",
		        (double)event->whole.period / 1e9);
		if (event->kept.period != event->whole.period)
			fprintf(out, ", of which the filters keep %.3f s",
			        (double)event->kept.period / 1e9);
		fputs("\n#\n", out);
		return;
	}
	fprintf(out, "# %s: %" PRIu64 "  of event '", of_branches ? "Branches" : "Samples",
	        base.samples);
	print_visible(out, event->name);
	fprintf(out, "'\n# Event count (approx.): %" PRIu64 "\n", base.period);
	print_cores(report, index, out);
	if (event->kept.samples != event->whole.samples)
		fprintf(out, "# The filters keep %" PRIu64 " of %" PRIu64 "\n", event->kept.samples,
		        event->whole.samples);
	if (report->merge.recordings)
		fprintf(out, "# Min, Mean and Max are of the period%s in each of %u files\n",
		        report->settings.children ? " with children" : "",
		        report->merge.recordings);
	fputs("#\n", out);
}
