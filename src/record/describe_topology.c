#include "record/describe.h"

#include <string.h>

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d"
#define NODE_FOLDER "/sys/devices/system/node"

/* A feature's list, whose length goes before it. */
struct counted {
	uint32_t count;
	struct text bytes;
};

static void counted_free(struct counted *list)
{
	text_free(&list->bytes);
}

static struct pmukit_error *put_counted(struct text *bytes, const struct counted *list)
{
	put_u32(bytes, list->count);
	text_add_bytes(bytes, text_string(&list->bytes), list->bytes.length);
	return text_check(&list->bytes);
}

/* Each set of CPUs is described once, by its first. */
static bool starts_with_cpu(const char *cpus, int cpu)
{
	return cpus && strtol(cpus, NULL, 10) == cpu;
}

static struct pmukit_error *put_siblings(struct text *bytes, struct machine *machine,
                                         const struct cpu_list *online, const char *file)
{
	AUTO(counted_free) struct counted sets = { 0 };

	for (size_t i = 0; i < online->count; i++) {
		const char *cpus;

		TRY(machine_read(machine, &cpus, CPU_FOLDER "/topology/%s", online->items[i],
		                 file));
		if (!starts_with_cpu(cpus, online->items[i]))
			continue;
		put_string(&sets.bytes, cpus);
		sets.count++;
	}
	return put_counted(bytes, &sets);
}

static struct pmukit_error *describe_cpus(struct writer *writer, struct machine *machine,
                                          const struct topology *topology)
{
	const struct cpu_list *online = &topology->online;
	struct text *counts = writer_feature(writer, FEATURE_CPU_COUNT);
	struct text *bytes = writer_feature(writer, FEATURE_CPU_TOPOLOGY);
	/* Readers index arrays of this size by CPU. */
	int available = MAX((int)topology->present_count, online->items[online->count - 1] + 1);

	put_u32(counts, available);
	put_u32(counts, online->count);
	TRY(put_siblings(bytes, machine, online, "core_siblings_list"));
	TRY(put_siblings(bytes, machine, online, "thread_siblings_list"));
	for (int cpu = 0; cpu < available; cpu++) {
		const struct cpu_place *place = topology_find(topology, cpu);

		put_u32(bytes, place ? place->core : -1);
		put_u32(bytes, place ? place->socket : -1);
	}
	/* Even if there are none: perf would take a stream's padding for their count. */
	TRY(put_siblings(bytes, machine, online, "die_cpus_list"));
	for (int cpu = 0; cpu < available; cpu++) {
		const struct cpu_place *place = topology_find(topology, cpu);

		put_u32(bytes, place ? MAX(place->die, 0) : 0);
	}
	return NULL;
}

static uint64_t number_after(const char *text, const char *key)
{
	const char *found = text ? strstr(text, key) : NULL;

	return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

static struct pmukit_error *describe_nodes(struct writer *writer, struct machine *machine)
{
	AUTO(counted_free) struct counted nodes = { 0 };
	struct cpu_list numbers;
	const char *online, *memory, *cpus;

	TRY(machine_read(machine, &online, NODE_FOLDER "/online"));
	if (!online)
		return NULL;
	TRY(cpu_list_parse(online, machine_arena(machine), &numbers));
	for (; nodes.count < numbers.count; nodes.count++) {
		int node = numbers.items[nodes.count];

		TRY(machine_read(machine, &memory, NODE_FOLDER "/node%d/meminfo", node));
		TRY(machine_read(machine, &cpus, NODE_FOLDER "/node%d/cpulist", node));
		put_u32(&nodes.bytes, node);
		put_u64(&nodes.bytes, number_after(memory, "MemTotal:"));
		put_u64(&nodes.bytes, number_after(memory, "MemFree:"));
		put_string(&nodes.bytes, cpus ?: "");
	}
	return put_counted(writer_feature(writer, FEATURE_NUMA_TOPOLOGY), &nodes);
}

static struct pmukit_error *put_cache(struct text *bytes, struct machine *machine, int cpu,
                                      int index)
{
	static const struct {
		const char *file;
		bool is_number;
	} fields[] = {
		{ "level", true },
		{ "coherency_line_size", true },
		{ "number_of_sets", true },
		{ "ways_of_associativity", true },
		{ "type", false },
		{ "size", false },
		{ "shared_cpu_list", false },
	};
	const char *value;

	array_for_each(field, fields) {
		TRY(machine_read(machine, &value, CPU_FOLDER "/cache/index%d/%s", cpu, index,
		                 field->file));
		if (field->is_number)
			put_u32(bytes, number_after(value, ""));
		else
			put_string(bytes, value ?: "");
	}
	return NULL;
}

static struct pmukit_error *describe_caches(struct writer *writer, struct machine *machine,
                                            const struct cpu_list *online)
{
	AUTO(counted_free) struct counted caches = { 0 };

	/* perf takes the last entry that has a CPU for its last level. */
	for (int index = 0, found = 1; found; index++) {
		found = 0;
		vector_for_each(cpu, online) {
			const char *cpus;

			TRY(machine_read(machine, &cpus,
			                 CPU_FOLDER "/cache/index%d/shared_cpu_list", *cpu, index));
			found += cpus != NULL;
			if (!starts_with_cpu(cpus, *cpu))
				continue;
			TRY(put_cache(&caches.bytes, machine, *cpu, index));
			caches.count++;
		}
	}
	if (!caches.count)
		return NULL;

	struct text *bytes = writer_feature(writer, FEATURE_CACHES);

	put_u32(bytes, 1); /* The feature's version. */
	return put_counted(bytes, &caches);
}

struct pmukit_error *describe_topology(struct writer *writer, struct machine *machine)
{
	const struct topology *topology;

	TRY(machine_topology(machine, &topology));
	TRY(describe_cpus(writer, machine, topology));
	TRY(describe_nodes(writer, machine));
	return describe_caches(writer, machine, &topology->online);
}
