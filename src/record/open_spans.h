/*
 * What each thread was doing where the kept records of --overwrite --off-cpu begin. A wait may have
 * started long before, so the overwritten records that say so are moved up to that moment.
 */
#pragma once

#include "record/baseline.h"
#include "record/off_cpu.h"

/* Set the first two members and zero the rest. */
struct open_spans {
	const struct off_cpu *off_cpu;
	const struct baseline *baseline; /* It says which threads have not ended. */

	struct intern_table tids;
	VECTOR(struct open_span) spans; /* By interned tid. That of tid 0 has the latest pause. */
	size_t swept_count;
};

void open_spans_free(struct open_spans *open);

/* Takes whole records as they are overwritten, which were read at the monotonic time `arrival`. */
MUST_CHECK struct pmukit_error *open_spans_add(struct open_spans *open, const char *records,
                                               size_t size, uint64_t arrival);
/*
 * Appends records that start each span at `time`, or sooner if one of the `kept` records that
 * follow them is earlier. Fold the baseline first.
 */
MUST_CHECK struct pmukit_error *open_spans_describe(const struct open_spans *open, uint64_t time,
                                                    const char *kept, size_t kept_size,
                                                    struct text *records);
