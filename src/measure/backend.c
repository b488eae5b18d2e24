#include "measure/backend.h"

#include "count/trial.h"
#include <errno.h>

const struct backend kernel_backend = {
	.has_pmu = true,
	.open = counter_set_open,
	.start = counter_set_start,
	.enable = counter_set_enable,
	.fetch = counter_set_fetch,
};

static struct pmukit_error *deny(struct counter_set *set, const struct target *target,
                                 struct counter_options options)
{
	(void)target;
	(void)options;
	vector_for_each(counter, &set->counters) {
		if (counter->slots.count && !counter->obstacle) {
			counter->obstacle = SECCOMP_KILLS;
			counter->refusal = EPERM;
		}
	}
	return NULL;
}

const struct backend forbidden_backend = {
	.has_pmu = false,
	.open = deny,
	.start = counter_set_start,
	.enable = counter_set_enable,
	.fetch = counter_set_fetch,
};
