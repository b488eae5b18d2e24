#include "metric/bind.h"

#include <math.h>
#include <stdio.h>

#define SECONDS_PER_NANOSECOND 1e-9

struct evaluation {
	metric_reader *read;
	void *context;
	uint64_t walk;
};

static struct value evaluate(const struct evaluation *evaluation, const struct formula *node);

static struct value unavailable(const char *operand, const char *reason)
{
	return (struct value){ .status = METRIC_UNAVAILABLE, .operand = operand, .reason = reason };
}

static struct value number(double number)
{
	return isfinite(number) ? (struct value){ .number = number }
	                        : unavailable(NULL, "the formula gives no finite number");
}

static struct value read_operand(const struct evaluation *evaluation, const struct operand *operand)
{
	struct metric_count count = evaluation->read(evaluation->context, operand);
	struct value sum = { count.status, count.value, .operand = operand->name };

	if (count.status != METRIC_OK) {
		sum.reason = count.reason;
		return sum;
	}
	if (operand->event_count && operand->events->kind == EVENT_TOOL)
		sum.number *= SECONDS_PER_NANOSECOND;
	return isfinite(sum.number) ? sum : unavailable(operand->name, NULL);
}

/* One modelled PMU stands for however many the machine has. */
static struct value count_sources(const struct operand *operand)
{
	const struct event *event = operand->events;

	if (event->source && event->source->pmu->is_modelled && !event_is_on_core(event))
		return unavailable(operand->name, "the number of its PMUs is not known");
	return number((double)operand->event_count);
}

/* Names the count that makes `result` 0, in case it ends up as a denominator. */
static struct value blame(struct value result, struct value left, struct value right)
{
	if (result.status == METRIC_OK && result.number == 0)
		result.operand = left.number == 0 && left.operand ? left.operand
		                 : right.number == 0              ? right.operand
		                                                  : NULL;
	return result;
}

/* Of whole numbers, as in perf. fmod() would make `stat` load libm. */
static double remainder_of(double left, double right)
{
	if (!(fabs(left) < 0x1p64 && fabs(right) >= 1))
		return NAN;
	if (fabs(right) >= 0x1p64)
		return trunc(left);
	return copysign((double)((uint64_t)fabs(left) % (uint64_t)fabs(right)), left);
}

static double calculate(enum formula_kind kind, double left, double right)
{
	switch (kind) {
	case FORMULA_OR:
		return left != 0 || right != 0;
	case FORMULA_XOR:
		return (left != 0) != (right != 0);
	case FORMULA_AND:
		return left != 0 && right != 0;
	case FORMULA_LESS:
		return left < right;
	case FORMULA_GREATER:
		return left > right;
	case FORMULA_ADD:
		return left + right;
	case FORMULA_SUBTRACT:
		return left - right;
	case FORMULA_MULTIPLY:
		return left * right;
	case FORMULA_REMAINDER:
		return remainder_of(left, right);
	case FORMULA_MIN:
		return MIN(left, right);
	case FORMULA_MAX:
		return MAX(left, right);
	case FORMULA_RATIO:
		return right != 0 ? left / right : 0;
	default:
		return left / right;
	}
}

/* One side can settle an & or an |, even if the other is not known. */
static bool settles(enum formula_kind kind, struct value side)
{
	return side.status == METRIC_OK && kind == (side.number != 0 ? FORMULA_OR : FORMULA_AND);
}

static struct value evaluate_binary(const struct evaluation *evaluation, const struct formula *node,
                                    enum formula_kind kind)
{
	struct value left = evaluate(evaluation, node->children[0]);
	struct value right = evaluate(evaluation, node->children[1]);

	if (settles(kind, left) || settles(kind, right))
		return number(kind == FORMULA_OR);
	if (left.status != METRIC_OK)
		return left;
	if (right.status != METRIC_OK)
		return right;
	if ((kind == FORMULA_DIVIDE && right.number == 0) ||
	    (kind == FORMULA_REMAINDER && trunc(right.number) == 0))
		return (struct value){ .status = METRIC_ZERO_DENOMINATOR,
			               .operand = right.number == 0 ? right.operand : NULL,
			               .denominator = node->children[1] };
	return blame(number(calculate(kind, left.number, right.number)), left, right);
}

static struct value evaluate_metric(const struct evaluation *evaluation,
                                    struct bound_metric *metric)
{
	const struct formula *formula = metric->formula;

	if (metric->last_walk != evaluation->walk) {
		/* d_ratio's 0 may stand for one part of a formula, but not pass as a measured
		 * ratio. */
		metric->value = formula->kind == FORMULA_RATIO
		                        ? evaluate_binary(evaluation, formula, FORMULA_DIVIDE)
		                        : evaluate(evaluation, formula);
		metric->last_walk = evaluation->walk;
	}
	return metric->value;
}

static struct value evaluate(const struct evaluation *evaluation, const struct formula *node)
{
	struct value first;

	switch (node->kind) {
	case FORMULA_NUMBER:
		return number(node->number);
	case FORMULA_MISSING:
		return unavailable(NULL, node->name);
	case FORMULA_OPERAND:
		return read_operand(evaluation, node->operand);
	case FORMULA_SOURCE_COUNT:
		return count_sources(node->operand);
	case FORMULA_METRIC:
		return evaluate_metric(evaluation, node->metric);
	case FORMULA_NEGATE:
		first = evaluate(evaluation, node->children[0]);
		first.number = -first.number;
		return first;
	case FORMULA_IF:
		first = evaluate(evaluation, node->children[0]);
		if (first.status != METRIC_OK)
			return first;
		return evaluate(evaluation, node->children[first.number != 0 ? 1 : 2]);
	default:
		return evaluate_binary(evaluation, node, node->kind);
	}
}

struct value evaluate_constant(const struct formula *formula)
{
	return evaluate(&(struct evaluation){ 0 }, formula);
}

static void explain(const struct value *value, char *reason, size_t size)
{
	if (value->status == METRIC_NEVER_RAN)
		snprintf(reason, size, "%s never ran", value->operand);
	else if (value->status == METRIC_ZERO_DENOMINATOR && value->operand)
		snprintf(reason, size, "the denominator is 0: %s counted 0", value->operand);
	else if (value->status == METRIC_ZERO_DENOMINATOR)
		snprintf(reason, size, "the denominator is 0: %.*s",
		         value->denominator->source_length, value->denominator->source);
	else if (value->operand)
		snprintf(reason, size, "%s is unavailable%s%s", value->operand,
		         value->reason ? ": " : "", value->reason ?: "");
	else
		snprintf(reason, size, "%s", value->reason);
}

void metric_evaluate(const struct metric *metric, metric_reader *read, void *context,
                     struct metric_result *result)
{
	struct bound_metric *bound = metric->bound;
	const struct evaluation evaluation = { read, context, ++bound->binder->walk };
	struct value value = metric->unavailable ? unavailable(NULL, metric->unavailable)
	                                         : evaluate_metric(&evaluation, bound);

	/* Adding 0 turns -0 into 0. */
	if (value.status == METRIC_OK)
		value = number(value.number * bound->definition->entry.scale + 0.0);
	*result = (struct metric_result){ .status = value.status, .value = value.number };
	if (value.status != METRIC_OK) {
		result->value = NAN;
		if (value.status == METRIC_UNAVAILABLE && value.operand)
			result->cause = value.reason;
		explain(&value, result->reason, sizeof(result->reason));
	} else if (bound->threshold) {
		value = evaluate(&evaluation, bound->threshold);
		if (value.status == METRIC_OK)
			result->verdict =
				value.number != 0 ? PMUKIT_THRESHOLD_OVER : PMUKIT_THRESHOLD_UNDER;
	}
}
