/* What the words that describe a sampled access say. */
#pragma once

#include "model/sier.h"
#include "output/table.h"

struct decoding {
	enum arch arch;
	enum sier_layout layout; /* With SIER_NONE, the values are data sources already. */
	VECTOR(uint64_t) values;
	uint64_t mmcra;
	bool has_mmcra;
};

MUST_CHECK struct pmukit_error *decoding_write(const struct decoding *decoding,
                                               const struct output *output,
                                               struct notices *notices);
