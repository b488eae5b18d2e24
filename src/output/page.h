/* The shell of a page: one file with its style, its script and its data. */
#pragma once

#include "base/error.h"
#include <stdio.h>

/* Made from web/ by the build. */
struct web_asset {
	const char *text;
	const char *hash;
};

extern const struct web_asset web_style;
extern const struct web_asset web_report_script, web_diff_script, web_mem_script, web_c2c_script,
	web_stat_script;

/* A table keeps this many of its heaviest rows. */
#define MOST_PAGE_ROWS 5000

/*
 * Starts a page on `out`, and gives a stream for its JSON, in which no name can become markup.
 * Closing that stream ends the page, and leaves `out` open. The data comes last, so a browser can
 * show a page that has not been ended. A page shows the notices of notices_put().
 */
MUST_CHECK struct pmukit_error *page_open(FILE *out, const struct web_asset *script, FILE **data);

static inline void page_close(FILE **data)
{
	if (*data)
		fclose(*data);
}
