#include "statdata/aggregation.h"

/* The last but one is perf's "unset". */
static const enum aggregation modes[] = {
	AGGREGATE_CPU,   AGGREGATE_ALL,  AGGREGATE_SOCKET, AGGREGATE_DIE, AGGREGATE_CLUSTER,
	AGGREGATE_CACHE, AGGREGATE_CORE, AGGREGATE_THREAD, AGGREGATE_ALL, AGGREGATE_NODE,
};

uint64_t aggregation_code(enum aggregation aggregation)
{
	uint64_t code = 0;

	while (modes[code] != aggregation)
		code++;
	return code;
}

enum aggregation stored_aggregation(const struct count_reader *reader)
{
	uint64_t code = reader->settings[SETTING_AGGREGATION];

	if (!(reader->settings_given & BIT(SETTING_AGGREGATION)) || code >= ARRAY_SIZE(modes))
		return AGGREGATE_ALL;
	/* perf put clusters and caches in the middle of its list. */
	if (!(reader->settings_given & BIT(SETTING_CACHE_LEVEL)) &&
	    code >= aggregation_code(AGGREGATE_CLUSTER))
		code += 2;
	return code < ARRAY_SIZE(modes) ? modes[code] : AGGREGATE_ALL;
}
