/* Finding no line means "no contention" only if the samples could have shown one. */
#include "sharing/state.h"

#include "model/memory_events.h"

#define FEWEST_TIMER_SAMPLES 200
#define FEWEST_PARALLEL_TIMER_SAMPLES 100
/* Samples that could not be checked matter from one part in this many. */
#define UNCHECKED_PARTS 10

static const char *why_source_is_blind(const struct sharing *sharing,
                                       const struct recording_header *header)
{
	switch (sharing->basis) {
	case BASIS_NO_SAMPLES:
		return "No memory samples: the recording has none, or none passes the filters.";
	case BASIS_FIRST_TOUCH:
		return "Page-fault recordings cannot show sharing: they hold only the first touch "
		       "of each page.";
	case BASIS_NO_SOURCES:
		return "The recording holds no memory information: every data source is N/A. "
		       "Record with `pmukit c2c record`.";
	case BASIS_NO_HITM:
		if (memory_events_hide_hitm(header->arch, header->cpu_id))
			return "Cannot tell: this CPU never marks a load as HITM. Record with "
			       "`pmukit c2c "
			       "record --method timer`.";
		if (!sharing->coverage.loads)
			return "Cannot tell: only loads show HITM, and none was sampled.";
		/* POWER's driver fills in the snoop only for a hit in another core. */
		return sharing->coverage.with_snoop || header->arch == ARCH_POWERPC
		               ? NULL
		               : "Cannot tell: there are no HITM samples, but no sample says how "
		                 "it "
		                 "was snooped. On x86-64, try `--method timer`.";
	default:
		return NULL;
	}
}

static const char *why_samples_are_blind(const struct sharing *sharing)
{
	const struct sharing_coverage *coverage = &sharing->coverage;
	bool by_time = sharing->basis == BASIS_TIME;

	if (by_time && sharing->total_weight < FEWEST_TIMER_SAMPLES)
		return "Cannot tell from so few samples: record for longer, or raise -F.";
	if (!coverage->has_threads)
		return coverage->in_shared_memory
		               ? "Cannot tell: only one thread was sampled, and it uses shared "
		                 "memory. Record the other processes too."
		               : "Cannot tell: only one thread was sampled, and contention takes "
		                 "two.";
	if (coverage->parallel < (by_time ? FEWEST_PARALLEL_TIMER_SAMPLES : FEWEST_HITM_RETURNS))
		return "Cannot tell: threads were hardly ever sampled on two CPUs at once. Record "
		       "under more load, or with more free CPUs.";
	if (sharing->unresolved * 2 > sharing->total_weight)
		return "Cannot tell: most samples have no exact address. `pmukit mem report` says "
		       "why.";
	if (coverage->has_processes && coverage->unidentified * UNCHECKED_PARTS >= sharing->samples)
		return "Cannot tell: the recording does not say which memory its processes share. "
		       "Record with `pmukit c2c record`.";
	return NULL;
}

struct pmukit_error *sharing_explain_none(struct sharing *sharing,
                                          const struct recording_header *header)
{
	sharing->note = why_source_is_blind(sharing, header);
	if (!sharing->note && sharing->basis == BASIS_NO_HITM) {
		sharing->note = "The recording has no HITM samples: no sampled load found its line "
				"modified in another core's cache.";
		return NULL;
	}
	sharing->note = sharing->note ?: why_samples_are_blind(sharing);
	sharing->is_conclusive = !sharing->note;
	if (sharing->note)
		return NULL;
	if (sharing->basis == BASIS_HITM)
		sharing->note = "No contended cache lines: no line with HITM samples was seen in "
				"steady use by two threads at once.";
	else if (sharing->unresolved * UNCHECKED_PARTS < sharing->total_weight)
		sharing->note =
			"No contended cache lines: no written line was seen in steady use by "
			"two threads at once.";
	else
		TRY_ALLOC(sharing->note = arena_printf(
				  &sharing->arena,
				  "No contention was seen in the samples that have an address, but "
				  "%.0f%% have none and could hide some.",
				  100.0 * (double)sharing->unresolved /
					  (double)sharing->total_weight));
	sharing->is_conclusive = sharing->unresolved * UNCHECKED_PARTS < sharing->total_weight;
	return NULL;
}
