#include "output/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#define FIRST_DRAW_MILLISECONDS 500
#define REDRAW_MILLISECONDS 100
#define BAR "=============================="
#define BAR_WIDTH ((int)sizeof(BAR) - 1)
#define WIPE_LINE "\r\033[K"

static uint64_t milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000) + now.tv_nsec / 1000000;
}

void progress_start(struct progress *progress)
{
	if (isatty(STDERR_FILENO))
		progress->next_draw = milliseconds() + FIRST_DRAW_MILLISECONDS;
}

void progress_update(struct progress *progress, uint64_t bytes, uint64_t total)
{
	if (!progress->next_draw || milliseconds() < progress->next_draw)
		return;
	progress->next_draw = milliseconds() + REDRAW_MILLISECONDS;
	progress->is_drawn = true;
	if (total) {
		double done = (double)MIN(bytes, total) / (double)total;

		fprintf(stderr, WIPE_LINE "Reading [%-*.*s] %3.0f%%", BAR_WIDTH,
		        (int)(done * BAR_WIDTH), BAR, done * 100);
	} else {
		fprintf(stderr, WIPE_LINE "Reading: %" PRIu64 " MB", bytes / 1000000);
	}
}

void progress_finish(struct progress *progress)
{
	if (progress->is_drawn)
		fputs(WIPE_LINE, stderr);
	*progress = (struct progress){ 0 };
}
