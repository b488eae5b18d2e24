/* What `pmukit doctor` finds out about a machine, and how it prints that. */
#pragma once

#include "catalog/catalog.h"
#include "count/probe.h"
#include "output/json.h"
#include "output/output.h"
#include "selftest/self_test.h"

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
	struct self_test_results self_test;
};

static inline bool probe_has_failed(const struct probe_result *result)
{
	return result->status == PROBE_DENIED || result->status == PROBE_UNSUPPORTED;
}

void findings_put_cpu(const struct findings *findings, struct json_writer *json);
void findings_print_json(const struct findings *findings, FILE *out);
/* The checks alone, a row for each. */
MUST_CHECK struct pmukit_error *findings_print_csv(const struct findings *findings,
                                                   const struct output *output);
MUST_CHECK struct pmukit_error *findings_print_text(const struct findings *findings, FILE *out);
MUST_CHECK struct pmukit_error *findings_print_self_test(const struct findings *findings,
                                                         const struct output *output);
