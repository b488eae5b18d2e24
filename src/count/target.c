#include "count/target.h"

#include "base/file.h"
#include "base/scan.h"
#include "count/cgroup.h"
#include "count/task.h"
#include <pwd.h>
#include <string.h>

#define ONLINE_FILE "/sys/devices/system/cpu/online"
#define MAX_ONLINE_FILE_BYTES 65536

/* A thread that has just ended is left out. */
static struct pmukit_error *add_thread(struct target *target, int tid)
{
	AUTO_TEXT struct text name = { 0 };
	struct target_thread thread = { .tid = tid };
	bool exists;

	TRY(task_name(tid, &name, &exists));
	if (!exists)
		return NULL;
	TRY_ALLOC(thread.name = arena_string(&target->arena, text_string(&name)));
	return vector_push(&target->threads, thread);
}

static struct pmukit_error *add_process(struct target *target, int pid)
{
	AUTO_VECTOR struct task_ids tids = { 0 };

	TRY(task_list_threads(pid, &tids));
	vector_for_each(tid, &tids)
		TRY(add_thread(target, *tid));
	return NULL;
}

static struct pmukit_error *add_tasks(struct target *target, const char *list, bool processes)
{
	const char *noun = processes ? "process" : "thread";
	char *rest = arena_string(&target->arena, list);
	size_t at_start = target->threads.count;

	TRY_ALLOC(rest);
	for (char *word; (word = strsep(&rest, ", \t\n"));) {
		size_t before = target->threads.count;
		int id;

		if (!*word)
			continue;
		if (!parse_int(word, &id) || id <= 0)
			return error_new(PMUKIT_INVALID, "'%s' is not a %s id", word, noun);
		TRY(processes ? add_process(target, id) : add_thread(target, id));
		if (target->threads.count == before)
			return error_new(PMUKIT_NOT_FOUND, "there is no %s %d", noun, id);
		TRY(vector_push(processes ? &target->pids : &target->tids, id));
	}
	if (target->threads.count == at_start)
		return error_new(PMUKIT_INVALID, "the list of %s ids is empty", noun);
	return NULL;
}

static struct pmukit_error *add_user(struct target *target, const char *name)
{
	AUTO_VECTOR struct task_ids pids = { 0 };
	const struct passwd *account = getpwnam(name);
	uint64_t user = account ? account->pw_uid : 0;

	if (!account && (!parse_u64(name, &user) || user >= UINT32_MAX))
		return error_new(PMUKIT_NOT_FOUND, "there is no user '%s'", name);
	TRY(task_list_processes(&pids));
	vector_for_each(pid, &pids) {
		if (*pid == getpid() || !task_belongs_to(*pid, user))
			continue;
		TRY(add_process(target, *pid));
		TRY(vector_push(&target->pids, *pid));
	}
	return target->threads.count
	               ? NULL
	               : error_new(PMUKIT_NOT_FOUND, "user %s has no process running", name);
}

static int compare_threads(const void *a, const void *b)
{
	return COMPARE(((const struct target_thread *)a)->tid,
	               ((const struct target_thread *)b)->tid);
}

/* A thread named twice must not be counted twice. */
static void sort_threads(struct target *target)
{
	size_t kept = 0;

	vector_sort(&target->threads, compare_threads);
	vector_for_each(thread, &target->threads)
		if (!kept || target->threads.items[kept - 1].tid != thread->tid)
			target->threads.items[kept++] = *thread;
	target->threads.count = kept;
}

static struct pmukit_error *resolve_tasks(struct target *target,
                                          const struct target_options *options)
{
	target->kind = TARGET_TASKS;
	if (options->user)
		TRY(add_user(target, options->user));
	if (options->pids)
		TRY(add_tasks(target, options->pids, true));
	if (options->tids)
		TRY(add_tasks(target, options->tids, false));
	sort_threads(target);
	return NULL;
}

struct pmukit_error *target_add_new_threads(struct target *target)
{
	AUTO_VECTOR struct task_ids tids = { 0 };
	size_t known = target->threads.count;

	vector_for_each(pid, &target->pids)
		TRY(task_list_threads(*pid, &tids));
	vector_for_each(tid, &tids)
		if (!bsearch(&(struct target_thread){ .tid = *tid }, target->threads.items, known,
		             sizeof(struct target_thread), compare_threads))
			TRY(add_thread(target, *tid));
	sort_threads(target);
	return NULL;
}

static struct pmukit_error *resolve_cpus(struct target *target, const char *list)
{
	AUTO_TEXT struct text choices = { 0 };
	struct cpu_list online;

	target->kind = TARGET_CPUS;
	TRY(machine_online_cpus(target->machine, &online));
	target->cpus = online;
	target->names_cpus = list != NULL;
	if (list)
		TRY(cpu_list_parse(list, &target->arena, &target->cpus));
	if (!target->cpus.count)
		return error_new(PMUKIT_INVALID, "the list of CPUs is empty");
	for (size_t i = 0; i < target->cpus.count; i++) {
		if (cpu_list_has(&online, target->cpus.items[i]))
			continue;
		cpu_list_format(&online, &choices);
		return error_new(PMUKIT_NOT_FOUND, "CPU %d is not online; these are: %s",
		                 target->cpus.items[i], text_string(&choices));
	}
	return NULL;
}

struct pmukit_error *target_resolve(struct target *target, const struct target_options *options,
                                    struct machine *machine)
{
	bool tasks = target_names_tasks(options);
	bool cpus = options->all_cpus || options->cpus;

	target->machine = machine;
	if (options->user && (cpus || options->pids || options->tids))
		return error_new(PMUKIT_INVALID, "a user (-u) goes with none of -a, -C, -p and -t");
	if (tasks && cpus)
		return error_new(PMUKIT_INVALID,
		                 "choose tasks (-p, -t) or CPUs (-a, -C), not both");
	if (tasks)
		return resolve_tasks(target, options);
	return cpus ? resolve_cpus(target, options->cpus) : NULL;
}

void target_free(struct target *target)
{
	vector_for_each(cgroup, &target->cgroups)
		close_at(&cgroup->fd);
	vector_free(&target->cgroups);
	vector_free(&target->threads);
	vector_free(&target->pids);
	vector_free(&target->tids);
	arena_free(&target->arena);
}

struct pmukit_error *target_set_cgroup(struct target *target, size_t selector, const char *name)
{
	if (target->kind != TARGET_CPUS)
		return error_new(PMUKIT_INVALID, "a cgroup is watched on CPUs: add -a or -C");
	while (target->cgroups.count <= selector)
		TRY(vector_push(&target->cgroups, (struct target_cgroup){ .fd = -1 }));

	struct target_cgroup *cgroup = &target->cgroups.items[selector];

	TRY_ALLOC(cgroup->name = arena_string(&target->arena, name));
	return cgroup_open(name, &cgroup->fd);
}

const struct target_cgroup *target_cgroup(const struct target *target, const struct event *event)
{
	if (event->selector >= target->cgroups.count ||
	    !target->cgroups.items[event->selector].name)
		return NULL;
	return &target->cgroups.items[event->selector];
}

static int compare_cpu_to_place(const void *cpu, const void *place)
{
	return COMPARE(*(const int *)cpu, ((const struct cpu_place *)place)->cpu);
}

const struct cpu_place *topology_find(const struct topology *topology, int cpu)
{
	return bsearch(&cpu, topology->places, topology->online.count, sizeof(*topology->places),
	               compare_cpu_to_place);
}

static bool package_is_taken(const struct topology *topology, const struct place_vector *places,
                             int cpu)
{
	const struct cpu_place *wanted = topology_find(topology, cpu);

	vector_for_each(place, places) {
		const struct cpu_place *taken = topology_find(topology, place->cpu);

		if (wanted && taken && taken->socket == wanted->socket && taken->die == wanted->die)
			return true;
	}
	return false;
}

static struct pmukit_error *add_cpu_places(const struct target *target, const struct event *event,
                                           struct place_vector *places)
{
	const struct cpu_list *allowed = event->source ? &event->source->pmu->cpus : NULL;
	const struct cpu_list *cpus = allowed && allowed->count ? allowed : &target->cpus;
	const struct target_cgroup *cgroup = target_cgroup(target, event);
	const struct topology *topology = NULL;

	if (event->per_package)
		TRY(machine_topology(target->machine, &topology));
	for (size_t i = 0; i < cpus->count; i++) {
		int cpu = cpus->items[i];

		if (target->kind == TARGET_CPUS && !cpu_list_has(&target->cpus, cpu))
			continue;
		/* Every CPU of a package reads the same counter. */
		if (topology && package_is_taken(topology, places, cpu))
			continue;
		TRY(vector_push(places, (struct counter_place){ cgroup ? cgroup->fd : -1, cpu,
		                                                cgroup != NULL }));
	}
	return NULL;
}

struct pmukit_error *target_places(const struct target *target, const struct event *event,
                                   struct place_vector *places)
{
	if (target->kind == TARGET_CPUS || (event->source && event->source->pmu->system_wide_only))
		return add_cpu_places(target, event, places);
	if (target->kind == TARGET_WORKLOAD)
		return vector_push(places,
		                   (struct counter_place){ target->workload_pid, -1, false });
	vector_for_each(thread, &target->threads)
		TRY(vector_push(places, (struct counter_place){ thread->tid, -1, false }));
	return NULL;
}

struct pmukit_error *target_is_alive(const struct target *target, bool *is_alive)
{
	*is_alive = false;
	for (size_t i = 0; !*is_alive && i < target->pids.count; i++)
		TRY(task_is_alive(target->pids.items[i], true, is_alive));
	for (size_t i = 0; !*is_alive && i < target->tids.count; i++)
		TRY(task_is_alive(target->tids.items[i], false, is_alive));
	return NULL;
}

struct pmukit_error *target_check_cpus(const struct target *target, bool *have_changed)
{
	AUTO_TEXT struct text text = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	struct cpu_list before, now;

	TRY(machine_online_cpus(target->machine, &before));
	/* The machine remembers its first answer. */
	TRY(file_read(ONLINE_FILE, MAX_ONLINE_FILE_BYTES, &text));
	TRY(cpu_list_parse(trim(text.data), &arena, &now));

	const struct cpu_list *watched = target->names_cpus ? &target->cpus : &before;

	*have_changed = !target->names_cpus && now.count != before.count;
	for (size_t i = 0; i < watched->count; i++)
		*have_changed |= !cpu_list_has(&now, watched->items[i]);
	return NULL;
}
