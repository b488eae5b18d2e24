/* Whether more or less of a metric is better. */
#pragma once

enum direction {
	BETTER_UNSTATED,
	BETTER_LOWER,
	BETTER_HIGHER,
};

/* From and to "lower" and "higher". Anything else is unstated, whose name is NULL. */
enum direction direction_named(const char *word);
const char *direction_name(enum direction direction);
/* What data/metrics/higher-is-better.txt says of a vendor's or portable metric's name or label. */
enum direction direction_listed(const char *label);
