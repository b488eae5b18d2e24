/* A bar on standard error, if that is a terminal and the work has already taken a while. */
#pragma once

#include "base/macros.h"

struct progress {
	uint64_t next_draw; /* In milliseconds. 0 if it is never drawn. */
	const char *label;
	bool is_drawn;
};

void progress_start(struct progress *progress, const char *label);
/* `share` is from 0 to 1. */
void progress_show(struct progress *progress, double share);
/* `total` is 0 if it is not known. */
void progress_update(struct progress *progress, uint64_t bytes, uint64_t total);
/* Wipes the bar, and draws no more. */
void progress_finish(struct progress *progress);
