/* Which samples the user asked for. */
#pragma once

#include "base/intern.h"
#include "machine/cpu_list.h"
#include "perfdata/thread_state.h"
#include "profile/tasks.h"
#include "profile/time_range.h"
#include "symbol/symbols.h"

/* As typed: lists with commas. NULL keeps everything. */
struct filter_options {
	const char *comms, *pids, *tids, *cpus, *dsos, *symbols, *cgroups, *states;
	const char *time; /* See time_ranges_parse(). */
	bool needs_symbol;
};

/* Zero it. An empty set keeps everything. */
struct filter {
	struct intern_table comms, pids, tids, dsos, symbols, cgroups;
	struct cpu_list cpus;
	unsigned states; /* A bit for each enum thread_state. */
	bool needs_symbol;
	const char *time_text;
	struct time_ranges times;
	struct arena arena;
};

MUST_CHECK struct pmukit_error *filter_parse(struct filter *filter,
                                             const struct filter_options *options);
void filter_free(struct filter *filter);

/* Refuses a filter on a field that no event sampled, which would keep nothing. Settles the times.
 */
MUST_CHECK struct pmukit_error *filter_check(struct filter *filter,
                                             const struct recording_header *header);

static inline bool filter_keeps_time(const struct filter *filter, uint64_t time)
{
	vector_for_each(range, &filter->times)
		if (time >= range->from && time <= range->until)
			return true;
	return !filter->times.count;
}

static inline bool filter_keeps_state(const struct filter *filter, enum thread_state state)
{
	return !filter->states || filter->states >> state & 1;
}

bool filter_keeps_cpu(const struct filter *filter, int32_t cpu);
bool filter_keeps_thread(const struct filter *filter, const char *comm, int32_t pid, int32_t tid);
/* A cgroup brings those below it. NULL stands for one that the recording does not name. */
bool filter_keeps_cgroup(const struct filter *filter, const char *path);
/* By everything but its symbol, so that no symbols are read for what is left out. */
bool filter_keeps_sample(const struct filter *filter, const struct tasks *tasks,
                         const struct sample *sample, const struct task_view *task);

static inline bool filter_has_places(const struct filter *filter)
{
	return filter->dsos.keys.count || filter->symbols.keys.count || filter->needs_symbol;
}

static inline bool is_resolved(const struct symbol *symbol)
{
	return symbol && !symbol->is_unnamed;
}

/* NULL stands for what is not mapped. */
bool filter_keeps_binary(const struct filter *filter, const struct binary *binary);
/* Either may be NULL. A binary matches by name or path, and a symbol mangled or not. */
bool filter_keeps_place(const struct filter *filter, struct symbol_store *store,
                        const struct binary *binary, struct symbol *symbol);

/* Fails unless the samples say their cgroup. */
MUST_CHECK struct pmukit_error *recording_check_cgroups(const struct recording_header *header);

/* Says why nothing is left: the recording has no samples, or no `thing` passes the filters. */
MUST_CHECK struct pmukit_error *filter_explain_emptiness(const struct filter *filter,
                                                         struct recording *recording,
                                                         const char *thing,
                                                         struct notices *notices);

/* Whether any event has all of these PERF_SAMPLE_* fields. */
bool recording_samples(const struct recording_header *header, uint64_t fields);
