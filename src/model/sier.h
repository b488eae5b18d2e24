/* POWER's Sampled Instruction Event Register, as Linux turns it into a data source. */
#pragma once

#include "model/platform.h"

enum sier_layout {
	SIER_NONE,    /* Every CPU before POWER8, and those of other makers. */
	SIER_POWER8,  /* And POWER9. */
	SIER_POWER10, /* It tells apart more kinds of memory, and samples larx and stcx. */
};

struct sier_sample {
	unsigned type, place, detail; /* The register's own three fields. */
	const char *meaning;          /* Of the type. */
	bool needs_mmcra;             /* To tell a load from a store. */
	uint64_t data_source;         /* 0 unless it is a memory access. */
	uint64_t weight;
};

MUST_CHECK struct pmukit_error *sier_layout_of(struct platform *platform, enum sier_layout *layout);
/* With no MMCRA to hand, pass 0 and ignore the weight. */
void sier_decode(enum sier_layout layout, uint64_t sier, uint64_t mmcra,
                 struct sier_sample *sample);
