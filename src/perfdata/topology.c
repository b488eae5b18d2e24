/* Where a recording's CPUs were: their cores, dies, sockets, nodes and caches. */
#include "machine/placement.h"
#include "perfdata/counts.h"
#include "perfdata/state.h"

/* Each CPU is in one node, and a few caches of each level. */
#define MOST_LISTS_WITH_A_CPU (4 * MAX_CACHE_LEVEL)

struct cpus {
	struct cpu_place *places;
	struct cpu_caches *caches;
	size_t count, listed;
};

static struct cursor feature_cursor(const struct recording *recording, enum feature feature)
{
	const struct section *section = &recording->features[feature];

	return recording_cursor(recording, section->bytes ?: (const uint8_t *)"", section->size);
}

static void skip_strings(struct cursor *cursor, uint32_t count)
{
	for (; count && !cursor->overran; count--)
		cursor_take(cursor, cursor_u32(cursor));
}

static struct pmukit_error *take_cpus(struct cursor *cursor, struct cpus *cpus, struct arena *arena,
                                      struct cpu_list *list)
{
	uint32_t size = cursor_u32(cursor);
	const char *bytes = cursor_take(cursor, size);
	const char *text = arena_substring(arena, bytes ?: "", bytes ? size : 0);

	TRY_ALLOC(text);
	TRY(cpu_list_parse(text, arena, list));
	cpus->listed += list->count;
	if (cpus->listed > MOST_LISTS_WITH_A_CPU * cpus->count ||
	    (list->count && (size_t)list->items[list->count - 1] >= cpus->count))
		cursor->overran = true;
	if (cursor->overran)
		list->count = 0;
	return NULL;
}

/* Old recorders end before the cores' ids, or before the dies. */
static void read_places(struct cursor *cursor, struct cpus *cpus)
{
	skip_strings(cursor, cursor_u32(cursor));
	skip_strings(cursor, cursor_u32(cursor));

	bool has_ids = cursor_left(cursor) >= cpus->count * 2 * sizeof(uint32_t);

	for (size_t cpu = 0; cpu < cpus->count; cpu++) {
		struct cpu_place *place = &cpus->places[cpu];

		*place = (struct cpu_place){ (int)cpu, -1, -1, -1, -1 };
		if (has_ids) {
			place->core = (int)cursor_u32(cursor);
			place->socket = (int)cursor_u32(cursor);
		}
	}
	if (cursor_left(cursor) <= cpus->count * sizeof(uint32_t))
		return;
	skip_strings(cursor, cursor_u32(cursor));
	for (size_t cpu = 0; cpu < cpus->count; cpu++)
		cpus->places[cpu].die = (int)cursor_u32(cursor);
}

static struct pmukit_error *read_nodes(struct cursor *cursor, struct cpus *cpus)
{
	for (uint32_t left = cursor_left(cursor) ? cursor_u32(cursor) : 0; left && !cursor->overran;
	     left--) {
		AUTO_ARENA struct arena arena = { 0 };
		int node = (int)cursor_u32(cursor);
		struct cpu_list list = { 0 };

		cursor_array(cursor, 2, WORD); /* Its memory. */
		TRY(take_cpus(cursor, cpus, &arena, &list));
		vector_for_each(cpu, &list)
			cpus->places[*cpu].node = node;
	}
	return NULL;
}

static struct pmukit_error *read_caches(struct cursor *cursor, struct cpus *cpus)
{
	if (!cursor_left(cursor) || cursor_u32(cursor) != 1) /* The version. */
		return NULL;
	for (uint32_t left = cursor_u32(cursor); left && !cursor->overran; left--) {
		AUTO_ARENA struct arena arena = { 0 };
		uint32_t level = cursor_u32(cursor);
		struct cpu_list list = { 0 };

		cursor_array(cursor, 3, sizeof(uint32_t)); /* Line size, sets and ways. */
		skip_strings(cursor, 2);                   /* Type and size. */
		TRY(take_cpus(cursor, cpus, &arena, &list));
		for (size_t i = 0; level <= MAX_CACHE_LEVEL && i < list.count; i++) {
			cpus->caches[list.items[i]].levels |= BIT(level);
			cpus->caches[list.items[i]].first_cpu[level] = list.items[0];
		}
	}
	return NULL;
}

struct pmukit_error *recording_topology(const struct recording *recording, struct machine **machine)
{
	struct cursor counts = feature_cursor(recording, FEATURE_CPU_COUNT);
	struct cursor places = feature_cursor(recording, FEATURE_CPU_TOPOLOGY);
	struct cursor nodes = feature_cursor(recording, FEATURE_NUMA_TOPOLOGY);
	struct cursor caches = feature_cursor(recording, FEATURE_CACHES);
	struct cpus cpus = { .count = cursor_u32(&counts) };
	AUTO_POINTER(machine_free) struct machine *made = NULL;

	if (!cpus.count || !cursor_left(&places))
		return NULL;
	if (cpus.count > MAX_CPUS)
		return error_new(PMUKIT_LIMIT, "%s has more than the limit of %d CPUs",
		                 recording->input.name, MAX_CPUS);
	TRY(machine_create(recording->header.arch, NULL, &made));
	TRY_ALLOC(cpus.places = ARENA_NEW(machine_arena(made), struct cpu_place, cpus.count));
	TRY_ALLOC(cpus.caches = ARENA_NEW(machine_arena(made), struct cpu_caches, cpus.count));
	read_places(&places, &cpus);

	struct pmukit_error *error = read_nodes(&nodes, &cpus) ?: read_caches(&caches, &cpus);

	if (!error && (places.overran || nodes.overran || caches.overran))
		error = error_new(PMUKIT_INVALID, "it is damaged");
	if (error)
		return error_wrap(error, "%s: the topology", recording->input.name);
	TRY(machine_set_topology(made, cpus.places, cpus.caches, cpus.count));
	*machine = TAKE(made);
	return NULL;
}
