#include "measure/backend.h"

#include "count/trial.h"
#include <errno.h>

const struct backend kernel_backend = { true, counter_set_open, counter_set_start,
	                                counter_set_enable, counter_set_fetch };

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

const struct backend forbidden_backend = { false, deny, counter_set_start, counter_set_enable,
	                                   counter_set_fetch };
