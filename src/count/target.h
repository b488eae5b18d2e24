/* What to watch (a workload, running tasks, CPUs or cgroups), and where to open each event for it.
 */
#pragma once

#include "event/event.h"

/* The pid and cpu arguments of perf_event_open(). */
struct counter_place {
	int pid; /* -1 for every task; a descriptor if `is_cgroup`. */
	int cpu; /* -1 for every CPU. */
	bool is_cgroup;
};

struct place_vector VECTOR_OF(struct counter_place);

/* With none of these set, the target is a workload. The lists are as users type them. */
struct target_options {
	bool all_cpus;
	const char *cpus, *pids, *tids;
	const char *user; /* A name or an id: the processes that the user has now. */
};

static inline bool target_names_tasks(const struct target_options *options)
{
	return options->pids || options->tids || options->user;
}

struct target_thread {
	int tid;
	const char *name;
};

struct target_cgroup {
	const char *name; /* NULL for none. */
	int fd;
};

/* Zero-initialise it. */
struct target {
	enum {
		TARGET_WORKLOAD,
		TARGET_TASKS,
		TARGET_CPUS
	} kind;
	struct machine *machine;
	int workload_pid; /* The caller sets it before each opening. */
	struct cpu_list cpus;
	bool names_cpus;        /* They were chosen, and are not just all that are online. */
	VECTOR(int) pids, tids; /* As asked for. */
	VECTOR(struct target_thread) threads; /* All of their threads, by ascending id. */
	VECTOR(struct target_cgroup) cgroups; /* By selector; it may end early. */
	struct arena arena;
};

MUST_CHECK struct pmukit_error *target_resolve(struct target *target,
                                               const struct target_options *options,
                                               struct machine *machine);
void target_free(struct target *target);
/* For opening again later: adds the threads that the processes have started since. */
MUST_CHECK struct pmukit_error *target_add_new_threads(struct target *target);

/* Confines a selector's events to a cgroup. The target must be CPUs. */
MUST_CHECK struct pmukit_error *target_set_cgroup(struct target *target, size_t selector,
                                                  const char *name);
/* NULL if the event is in none. */
const struct target_cgroup *target_cgroup(const struct target *target, const struct event *event);

/*
 * Appends the event's places: none if its PMU has none of the target's CPUs. A PMU that counts
 * hardware, not tasks, gets its own CPUs whatever the target is.
 */
MUST_CHECK struct pmukit_error *
target_places(const struct target *target, const struct event *event, struct place_vector *places);

/* For TARGET_TASKS: whether any of those asked for still lives. */
MUST_CHECK struct pmukit_error *target_is_alive(const struct target *target, bool *is_alive);
/*
 * Whether a CPU that the target covers has gone offline or come online. The kernel stops a CPU's
 * events for good when it goes, and gives no sign of it.
 */
MUST_CHECK struct pmukit_error *target_check_cpus(const struct target *target, bool *have_changed);

/* NULL for a CPU that is not online. */
const struct cpu_place *topology_find(const struct topology *topology, int cpu);
