/* What `pmukit doctor` finds out about a machine, and its two ways of printing that. */
#pragma once

#include "catalog/catalog.h"
#include "count/probe.h"
#include "model/platform.h"

struct findings {
	struct platform_options choice;
	struct platform *platform;
	struct machine *machine;
	struct catalog *catalog;
	const struct cpu_identity *identity;
	struct string_vector models; /* For each core type; NULL where the catalog has none. */
	const struct topology *topology;
	const struct pmu_vector *pmus;
	struct probe_report report;
};

static inline bool probe_has_failed(const struct probe_result *result)
{
	return result->status == PROBE_DENIED || result->status == PROBE_UNSUPPORTED;
}

void findings_print_json(const struct findings *findings);
MUST_CHECK struct pmukit_error *findings_print_text(const struct findings *findings);
