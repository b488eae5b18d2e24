#include "measure/value.h"

#include "metric/operand.h"
#include <math.h>

#define SECOND_TOLERANCE 0.05

const char *pmukit_status_name(enum pmukit_status status)
{
	static const char *const names[] = {
		[PMUKIT_MEASURED] = "measured",
		[PMUKIT_SCALED] = "scaled",
		[PMUKIT_NEVER_RAN] = "never-ran",
		[PMUKIT_UNAVAILABLE] = "unavailable",
		[PMUKIT_ZERO_DENOMINATOR] = "zero-denominator",
		[PMUKIT_SIMULATED] = "simulated",
	};

	return status && (size_t)status < ARRAY_SIZE(names) ? names[status] : "unknown";
}

/* An uncore PMU's count stands on one CPU's row, but covers its whole socket. */
static bool mixes_socket_and_part(const struct metric *metric)
{
	bool has_socket = false, has_part = false;

	metric_for_each_operand(operand, metric)
	{
		const struct event *event = (*operand)->events;

		if (!(*operand)->event_count || event->kind == EVENT_TOOL)
			continue;
		if (event->per_package || (event->source && event->source->pmu->system_wide_only))
			has_socket = true;
		else
			has_part = true;
	}
	return has_socket && has_part;
}

/* POWER's bus frequency is one count times a constant, which is right for one second only. */
static bool assumes_one_second(const struct metric *metric)
{
	return metric->operand_count == 1 && !operand_is_time(metric->operands[0]) &&
	       strstr(metric->unit, "Hz");
}

/* Why operands that have values still give none, or NULL. */
static const char *find_mismatch(const struct metric *metric, const struct count_source *source)
{
	if (!source->covers_sockets && mixes_socket_and_part(metric))
		return "it would mix counts of whole sockets with counts of a part; use -a, alone "
		       "or with --per-socket";
	if (assumes_one_second(metric) && !(fabs(source->seconds - 1) < SECOND_TOLERANCE))
		return "its formula holds only for counts of one second, as with -I 1000";
	return NULL;
}

static struct metric_count read_for_formula(void *context, const struct operand *operand)
{
	const struct count_source *source = context;
	struct operand_count count = source->read(source->context, operand);

	return (struct metric_count){ count.status == COUNT_NEVER_RAN     ? METRIC_NEVER_RAN
		                      : count.status == COUNT_UNAVAILABLE ? METRIC_UNAVAILABLE
		                                                          : METRIC_OK,
		                      count.value, count.reason };
}

/* A metric is as good as the worst of its counts. */
static void grade(const struct metric *metric, const struct count_source *source,
                  struct pmukit_value *value)
{
	value->coverage = 1;
	metric_for_each_operand(operand, metric)
	{
		struct operand_count count = source->read(source->context, *operand);

		if (count.status == COUNT_SCALED)
			value->status = PMUKIT_SCALED;
		if (count.status == COUNT_SCALED || count.status == COUNT_MEASURED)
			value->coverage = MIN(value->coverage, count.coverage);
	}
}

struct pmukit_error *metric_measure(const struct metric *metric, const struct count_source *source,
                                    struct arena *arena, struct pmukit_value *value,
                                    const char **cause)
{
	static const enum pmukit_status statuses[] = {
		[METRIC_OK] = PMUKIT_MEASURED,
		[METRIC_UNAVAILABLE] = PMUKIT_UNAVAILABLE,
		[METRIC_NEVER_RAN] = PMUKIT_NEVER_RAN,
		[METRIC_ZERO_DENOMINATOR] = PMUKIT_ZERO_DENOMINATOR,
	};
	struct metric_result result;

	metric_evaluate(metric, read_for_formula, (void *)source, &result);
	*value = (struct pmukit_value){ metric->label, metric->unit, statuses[result.status],
		                        NAN,           .scale = 1,   .level = metric->depth };
	if (result.status != METRIC_OK) {
		TRY_ALLOC(value->reason = arena_string(arena, result.reason));
		*cause = result.cause ?: value->reason;
		return NULL;
	}
	*cause = value->reason = find_mismatch(metric, source);
	if (value->reason) {
		value->status = PMUKIT_UNAVAILABLE;
		return NULL;
	}
	value->value = result.value;
	value->threshold = result.verdict;
	grade(metric, source, value);
	if (source->is_simulated)
		value->status = PMUKIT_SIMULATED;
	return NULL;
}
