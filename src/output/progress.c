#include "output/progress.h"

#include "base/clock.h"
#include <inttypes.h>
#include <stdio.h>

#define FIRST_DRAW_MILLISECONDS 500
#define REDRAW_MILLISECONDS 100
#define BAR "=============================="
#define BAR_WIDTH ((int)sizeof(BAR) - 1)
#define WIPE_LINE "\r\033[K"

static uint64_t milliseconds(void)
{
	return monotonic_time() / MILLISECOND;
}

void progress_start(struct progress *progress, const char *label)
{
	progress->label = label;
	if (isatty(STDERR_FILENO))
		progress->next_draw = milliseconds() + FIRST_DRAW_MILLISECONDS;
}

static bool take_turn_to_draw(struct progress *progress)
{
	if (!progress->next_draw || milliseconds() < progress->next_draw)
		return false;
	progress->next_draw = milliseconds() + REDRAW_MILLISECONDS;
	progress->is_drawn = true;
	return true;
}

void progress_show(struct progress *progress, double share)
{
	share = MIN(share, 1);
	if (take_turn_to_draw(progress))
		fprintf(stderr, WIPE_LINE "%s [%-*.*s] %3.0f%%", progress->label, BAR_WIDTH,
		        (int)(share * BAR_WIDTH), BAR, share * 100);
}

void progress_update(struct progress *progress, uint64_t bytes, uint64_t total)
{
	if (total)
		progress_show(progress, (double)bytes / (double)total);
	else if (take_turn_to_draw(progress))
		fprintf(stderr, WIPE_LINE "%s: %" PRIu64 " MB", progress->label, bytes / 1000000);
}

void progress_finish(struct progress *progress)
{
	if (progress->is_drawn)
		fputs(WIPE_LINE, stderr);
	*progress = (struct progress){ 0 };
}
