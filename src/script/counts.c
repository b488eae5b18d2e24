#include "script/counts.h"

#include "output/escape.h"
#include <inttypes.h>

struct pmukit_error *script_print_counts(struct analysis *analysis, const struct output *output)
{
	AUTO(count_reader_free) struct count_reader reader = { .recording = analysis->recording };
	bool has_round;

	if (output->format != FORMAT_TABLE)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "counts are printed only as text; use stat report -x, or -j");
	TRY(count_reader_next(&reader, &has_round));
	TRY(analysis_name_events(analysis));
	fprintf(output->stream, "CPU %8s %15s %15s %15s %15s EVENT\n", "THREAD", "VAL", "ENA",
	        "RUN", "TIME");
	while (has_round && !ferror(output->stream)) {
		vector_for_each(reading, &reader.readings) {
			fprintf(output->stream,
			        "%3d %8d %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " ",
			        reading->cpu, reader.threads.items[reading->thread].tid,
			        reading->total.value, reading->total.enabled,
			        reading->total.running, reader.time);
			print_visible(output->stream, analysis->event_names[reading->event]);
			putc('\n', output->stream);
		}
		TRY(count_reader_next(&reader, &has_round));
	}
	return NULL;
}
