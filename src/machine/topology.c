#include "machine/state.h"

#define NODE_FOLDER "/sys/devices/system/node"

/* The empty list if the file is missing or malformed. */
static struct cpu_list lenient_list(struct arena *arena, const char *text)
{
	struct cpu_list list = { 0 };

	if (text)
		pmukit_error_free(cpu_list_parse(text, arena, &list));
	return list;
}

struct pmukit_error *machine_online_cpus(struct machine *machine, struct cpu_list *cpus)
{
	if (!machine->online_loaded) {
		const char *text;

		TRY(machine_read(machine, &text, CPU_FOLDER "/online"));
		if (!text && machine->live)
			return error_new(PMUKIT_UNSUPPORTED,
			                 "cannot list the CPUs: there is no " CPU_FOLDER
			                 "/online; is sysfs mounted?");
		machine->topology.online = lenient_list(&machine->arena, text);
		machine->online_loaded = true;
	}
	*cpus = machine->topology.online;
	return NULL;
}

static int read_id(struct machine *machine, int cpu, const char *name)
{
	const char *text = machine_peek(machine, CPU_FOLDER "/cpu%d/topology/%s", cpu, name);
	int id;

	return text && parse_int(text, &id) && id >= 0 ? id : -1;
}

static struct pmukit_error *read_nodes(struct machine *machine, struct cpu_place *places)
{
	AUTO_VECTOR struct string_vector names = { 0 };
	const struct cpu_list *online = &machine->topology.online;

	TRY(list_optional_folder(&machine->arena, &names, "%s" NODE_FOLDER, machine->root));
	vector_for_each(name, &names) {
		AUTO_ARENA struct arena scratch = { 0 };
		const char *number = skip_prefix(*name, "node");
		int node;

		if (!number || !parse_int(number, &node))
			continue;

		struct cpu_list cpus = lenient_list(
			&scratch, machine_peek(machine, NODE_FOLDER "/%s/cpulist", *name));

		vector_for_each(cpu, &cpus) {
			const int *found = cpu_list_find(online, *cpu);

			if (found)
				places[found - online->items].node = node;
		}
	}
	return NULL;
}

static int compare_dies(const void *left, const void *right)
{
	const struct cpu_place *a = left, *b = right;

	return a->socket != b->socket ? COMPARE(a->socket, b->socket) : COMPARE(a->die, b->die);
}

/* A count over some of the CPUs would be wrong, so one CPU without a socket leaves both unknown. */
static struct pmukit_error *count_sockets_and_dies(struct machine *machine)
{
	struct topology *topology = &machine->topology;
	size_t count = topology->online.count;
	struct cpu_place *sorted =
		arena_copy(&machine->arena, topology->places, count * sizeof(*sorted));

	TRY_ALLOC(sorted);
	qsort(sorted, count, sizeof(*sorted), compare_dies);
	if (!count || sorted[0].socket < 0)
		return NULL;
	topology->socket_count = topology->die_count = 1;
	for (size_t i = 1; i < count; i++) {
		topology->socket_count += sorted[i].socket != sorted[i - 1].socket;
		topology->die_count += compare_dies(&sorted[i], &sorted[i - 1]) != 0;
	}
	return NULL;
}

/* By siblings, because core_id repeats from one Arm cluster to the next. 0 if unknown. */
static size_t count_cores(struct machine *machine)
{
	size_t count = 0;

	vector_for_each(cpu, &machine->topology.online) {
		AUTO_ARENA struct arena scratch = { 0 };
		struct cpu_list siblings = lenient_list(
			&scratch,
			machine_peek(machine, CPU_FOLDER "/cpu%d/topology/thread_siblings_list",
		                     *cpu));

		if (!siblings.count)
			return 0;
		vector_for_each(sibling, &siblings)
			if (cpu_list_has(&machine->topology.online, *sibling)) {
				count += *sibling == *cpu;
				break;
			}
	}
	return count;
}

/* With no evidence SMT is on, which promises the fewest counters. */
static struct pmukit_error *read_smt(struct machine *machine)
{
	struct topology *topology = &machine->topology;
	const char *text = machine_peek(machine, CPU_FOLDER "/smt/active");
	const struct cpu_identity *identity;
	int active;

	if (text && parse_int(text, &active)) {
		topology->smt_active = active != 0;
	} else if (topology->core_count) {
		topology->smt_active = topology->core_count < topology->online.count;
	} else {
		TRY(machine_identity(machine, &identity));
		topology->smt_active = !machine->cpuinfo_denies_smt;
	}
	return NULL;
}

static struct pmukit_error *load_topology(struct machine *machine)
{
	struct topology *topology = &machine->topology;
	struct cpu_list online = { 0 };

	TRY(machine_online_cpus(machine, &online));

	struct cpu_list present =
		lenient_list(&machine->arena, machine_peek(machine, CPU_FOLDER "/present"));
	struct cpu_place *places = ARENA_NEW(&machine->arena, struct cpu_place, online.count);

	TRY_ALLOC(places);
	for (size_t i = 0; i < online.count; i++)
		places[i] = (struct cpu_place){
			.cpu = online.items[i],
			.socket = read_id(machine, online.items[i], "physical_package_id"),
			.die = read_id(machine, online.items[i], "die_id"),
			.core = read_id(machine, online.items[i], "core_id"),
			.node = -1,
		};
	topology->places = places;
	topology->present_count = MAX(present.count, online.count);
	topology->core_count = count_cores(machine);
	TRY(read_nodes(machine, places));
	TRY(count_sockets_and_dies(machine));
	return read_smt(machine);
}

struct pmukit_error *machine_topology(struct machine *machine, const struct topology **topology)
{
	if (!machine->topology_loaded)
		TRY(load_topology(machine));
	machine->topology_loaded = true;
	*topology = &machine->topology;
	return NULL;
}
