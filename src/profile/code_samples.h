#pragma once

#include "profile/named_stacks.h"

/* Zero takes every thread. */
struct thread_choice {
	const char *comm;
	bool has_tid;
	int32_t tid;
};

/* The samples at one address, as a location has it. */
struct code_sample {
	uint64_t address;
	struct weight weight;
	const struct symbol *symbol;
	uint32_t frame;
};

struct code_samples VECTOR_OF(struct code_sample);
