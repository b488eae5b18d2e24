#include "record/children.h"

#include "count/task.h"
#include "symbol/live_process.h"

#define MOST_NAMED 64
#define LEAST_TICKS 2

struct timed_process {
	int pid;
	uint64_t cpu_ticks;
};

void left_out_children_free(struct left_out_children *children)
{
	vector_free(&children->processes);
}

/* A child's work may be in the commands that it runs. A chosen process's new ones are sampled. */
static uint64_t ticks_of(int pid, bool is_child)
{
	struct live_process process = { 0 };

	process_describe(pid, &process);
	return process.cpu_ticks + (is_child ? process.reaped_ticks : 0);
}

static bool is_chosen(const struct target *target, int pid)
{
	vector_for_each(chosen, &target->pids)
		if (*chosen == pid)
			return true;
	return false;
}

struct pmukit_error *left_out_children_list(struct left_out_children *children,
                                            const struct target *target)
{
	AUTO_VECTOR struct task_ids pids = { 0 };

	if (!target->pids.count)
		return NULL;
	vector_for_each(pid, &target->pids)
		TRY(vector_push(&pids, *pid));
	children->chosen_count = pids.count;
	TRY(task_add_descendants(&pids));
	for (size_t i = 0; i < pids.count; i++) {
		bool is_child = i >= children->chosen_count;
		int pid = pids.items[i];

		if (is_child && (is_chosen(target, pid) || pid == getpid()))
			continue;
		TRY(vector_push(&children->processes,
		                (struct timed_process){ pid, ticks_of(pid, is_child) }));
	}
	return NULL;
}

struct pmukit_error *left_out_children_mention(const struct left_out_children *children,
                                               struct notices *notices)
{
	AUTO_TEXT struct text fix = { 0 };
	uint64_t chosen_ticks = 0, child_ticks = 0;
	size_t busy = 0;

	for (size_t i = 0; i < children->processes.count; i++) {
		const struct timed_process *before = &children->processes.items[i];
		bool is_child = i >= children->chosen_count;
		uint64_t now = ticks_of(before->pid, is_child),
			 ticks = now - MIN(now, before->cpu_ticks);

		*(is_child ? &child_ticks : &chosen_ticks) += ticks;
		busy += is_child && ticks;
		if (!is_child || (ticks && busy <= MOST_NAMED))
			text_printf(&fix, "%s%d", i ? "," : "to include them, use -a or -p ",
			            before->pid);
	}
	if (child_ticks < LEAST_TICKS || child_ticks <= chosen_ticks)
		return NULL;
	TRY(text_check(&fix));
	return notices_add(notices, NOTICE_HINT,
	                   busy > MOST_NAMED ? "to include them, use -a or -G" : fix.data,
	                   "-p leaves out children that were already running, and %zu of them used "
	                   "%.2f s of CPU",
	                   busy, (double)child_ticks / (double)sysconf(_SC_CLK_TCK));
}
