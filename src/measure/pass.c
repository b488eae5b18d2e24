#include "measure/pass.h"

#include "base/clock.h"
#include "count/open.h"

struct pmukit_error *pass_prepare(struct pass *pass, const struct measurement *measurement,
                                  size_t index, const struct target *target)
{
	pass->backend = measurement->backend;
	return counter_set_prepare(&pass->counters, &measurement->schedule.passes.items[index],
	                           measurement->platform, target);
}

struct pmukit_error *pass_open(struct pass *pass, const struct measurement *measurement,
                               const struct target *target, struct counter_options options)
{
	options.inherit = measurement->options->inherit;
	options.reads_groups = measurement->options->is_for_program;
	TRY(pass->backend->open(&pass->counters, target, options));
	vector_for_each(counter, &pass->counters.counters) {
		size_t selector = counter->event->selector;

		if (selector >= measurement->conditions.count ||
		    !measurement->conditions.items[selector])
			continue;
		vector_for_each(slot, &counter->slots)
			if (slot->fd >= 0)
				TRY(trace_filter_set(slot->fd, counter->event,
				                     measurement->conditions.items[selector]));
	}
	return NULL;
}

void pass_free(struct pass *pass)
{
	counter_set_free(&pass->counters);
	*pass = (struct pass){ 0 };
}

void pass_tick(struct pass *pass)
{
	uint64_t now = monotonic_time();

	if (pass->is_counting)
		pass->elapsed += now - pass->updated_at;
	pass->updated_at = now;
}

struct pmukit_error *pass_start(struct pass *pass)
{
	pass_tick(pass);
	pass->is_counting = true;
	return pass->backend->start(&pass->counters);
}

/* The clock's window holds the counters', so that one thread never seems to use two CPUs. */
struct pmukit_error *pass_enable(struct pass *pass, bool enabled)
{
	pass_tick(pass);
	pass->is_counting |= enabled;
	TRY(pass->backend->enable(&pass->counters, enabled));
	if (!enabled)
		pass_tick(pass);
	pass->is_counting = enabled;
	return NULL;
}

struct pmukit_error *pass_read(struct pass *pass)
{
	TRY(pass->backend->fetch(&pass->counters, false));
	pass_tick(pass);
	counter_set_scale(&pass->counters);
	return NULL;
}

void pass_reset(struct pass *pass)
{
	counter_set_reset(&pass->counters);
	pass->elapsed = 0;
}

const struct counter *pass_find_culprit(const struct pass *pass)
{
	const struct counter *culprit = NULL;

	vector_for_each(counter, &pass->counters.counters) {
		if (!counter->obstacle && counter->slots.count)
			return NULL;
		if (counter->obstacle && (!culprit || (errno_is_denial(counter->refusal) &&
		                                       !errno_is_denial(culprit->refusal))))
			culprit = counter;
	}
	return culprit;
}

struct pmukit_error *error_cannot_count(const struct counter *counter)
{
	return error_new(errno_is_denial(counter->refusal) ? PMUKIT_DENIED : PMUKIT_UNSUPPORTED,
	                 "cannot count %s: %s", counter->event->name, counter->obstacle);
}
