#include "metric/direction.h"

#include "base/scan.h"
#include "metric/definitions.h"
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static const char higher_patterns[] = {
#include "data/higher_is_better.inc"
	0
};

enum direction direction_named(const char *word)
{
	return name_equal(word, "higher")  ? BETTER_HIGHER
	       : name_equal(word, "lower") ? BETTER_LOWER
	                                   : BETTER_UNSTATED;
}

const char *direction_name(enum direction direction)
{
	return !direction ? NULL : direction == BETTER_HIGHER ? "higher" : "lower";
}

enum direction direction_listed(const char *label)
{
	const char *bare = skip_prefix(label, VENDOR_PREFIX) ?: label;
	char name[256], pattern[256];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(bare, " :"), bare);
	for (const char *line = higher_patterns; *line; line += *line == '\n') {
		int length = (int)strcspn(line, "\n");

		snprintf(pattern, sizeof(pattern), "%.*s", length, line);
		if (length && *line != '#' && !fnmatch(pattern, name, FNM_CASEFOLD))
			return BETTER_HIGHER;
		line += length;
	}
	return BETTER_UNSTATED;
}
