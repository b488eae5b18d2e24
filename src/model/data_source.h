/* Where a sampled load or store was served from: perf_mem_data_src, as each CPU means it. */
#pragma once

#include "base/text.h"
#include "machine/arch.h"

#define DATA_SOURCE_LABEL_SIZE 192

struct data_source {
	/* For people, and for grouping. "N/A" where the value does not say. */
	char operation[16];
	char level[DATA_SOURCE_LABEL_SIZE];
	char snoop[64], tlb[64], lock[8], block[16];

	bool is_known; /* Some field says something. */
	bool is_load, is_store, is_locked;
	bool is_hitm;         /* Another core's cache held the line modified. */
	bool is_on_chip;      /* Another core's cache on the same chip: never another socket. */
	bool is_other_socket; /* Or further. */
};

void data_source_decode(enum arch arch, uint64_t value, struct data_source *source);
/* Appends the line that perf 6.12 prints, which is the same for every CPU. */
void data_source_perf_text(uint64_t value, struct text *text);
