/*
 * Which processes and pages of code were sampled, so that only their files are kept. It ignores
 * time and address spaces, which can only keep a file too many.
 */
#pragma once

#include "base/intern.h"
#include "perfdata/writer.h"

#define RECENT_PAGES 1024

/* Zero it. */
struct sampled_set {
	size_t ip_word;
	bool has_stacks;
	bool covers_everything; /* Copied stacks may lead anywhere, or there are too many pages. */
	uint64_t kernel_samples;
	struct intern_table pages, pids;
	uint64_t recent_pages[RECENT_PAGES];
	uint32_t recent_pid;
	VECTOR(uint64_t) sorted;
};

void sampled_set_start(struct sampled_set *set, const struct written_events *events);
void sampled_set_free(struct sampled_set *set);

MUST_CHECK struct pmukit_error *sampled_set_add(struct sampled_set *set,
                                                const struct perf_event_header *sample);
bool sampled_set_has_process(const struct sampled_set *set, int32_t pid);
/* After the samples, and before sampled_set_has_code(). */
MUST_CHECK struct pmukit_error *sampled_set_finish(struct sampled_set *set);
bool sampled_set_has_code(const struct sampled_set *set, uint64_t start, uint64_t length);
