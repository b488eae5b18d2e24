#include "metric/operand.h"

#include "base/scan.h"
#include "base/text.h"
#include <string.h>

#define MOST_FAULTS_WITH_SUGGESTIONS 32

void operand_table_free(struct operand_table *table)
{
	intern_table_free(&table->keys);
	vector_free(&table->operands);
	arena_free(&table->arena);
}

bool operand_is_time(const struct operand *operand)
{
	return operand->event_count &&
	       (operand->events->kind == EVENT_TOOL || event_is_clock(operand->events));
}

/* perf's R modifier asks for the mean latency of sampled instructions, not for a count. */
static bool asks_for_latency(const char *name)
{
	const char *modifiers = strrchr(name, '/') ?: strrchr(name, ':');

	return modifiers && strchr(modifiers, 'R') &&
	       !modifiers[1 + strspn(modifiers + 1, "ukhpPGHSDIWebR")];
}

static struct pmukit_error *keep_events(struct operand_table *table, struct operand *operand,
                                        const struct event_source *core, struct event *events,
                                        size_t count)
{
	bool names_its_pmu = count == 1 && strchr(operand->name, '/');
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (!core || names_its_pmu || !event_is_on_core(&events[i]) ||
		    events[i].source == core)
			events[kept++] = events[i];
	if (core && !kept)
		TRY_ALLOC(operand->missing = arena_printf(&table->arena, "%s has no event %s",
		                                          core->pmu->name, operand->name));
	for (size_t i = 0; i < kept && !operand->missing; i++)
		if (event_is_impossible(&events[i]))
			TRY_ALLOC(operand->missing =
			                  arena_printf(&table->arena, "%s: %s", operand->name,
			                               events[i].hardware.reason));
	operand->event_count = kept;
	TRY_ALLOC(operand->events = arena_copy(&table->arena, events, kept * sizeof(*events)));
	TRY_ALLOC(operand->indexes = ARENA_NEW(&table->arena, size_t, kept));
	return NULL;
}

/* Parses at the end of the real list and cuts it back, so that the list owns the events' strings.
 */
static struct pmukit_error *find_events(struct operand_table *table, struct operand *operand,
                                        const struct event_source *core)
{
	struct event_list *list = table->list;
	size_t first = list->events.count, selector_count = list->selector_count;

	if (asks_for_latency(operand->name)) {
		TRY_ALLOC(operand->missing = arena_printf(
				  &table->arena,
				  "%s is a retirement latency, which counting does not measure",
				  operand->name));
		return NULL;
	}

	list->omits_suggestions = table->fault_count >= MOST_FAULTS_WITH_SUGGESTIONS;

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = event_list_parse(list, table->platform, operand->name);
	size_t count = list->events.count - first;

	list->omits_suggestions = false;
	list->events.count = first;
	list->selector_count = selector_count;
	if (!error)
		return keep_events(table, operand, core, list->events.items + first, count);
	if (pmukit_error_cause(error) == PMUKIT_NO_MEMORY)
		return TAKE(error);
	if (name_equal(operand->name, "TSC")) {
		operand->missing = "TSC needs the kernel's msr PMU";
		return NULL;
	}

	const char *message = pmukit_error_message(error);
	int length = (int)strcspn(message, "\n");
	/* The error quotes an unknown name, but not the terms or modifiers around it. */
	bool is_quoted =
		pmukit_error_cause(error) == PMUKIT_NOT_FOUND && !strpbrk(operand->name, "/:");

	operand->is_fault = true;
	table->fault_count++;
	operand->missing =
		is_quoted ? arena_substring(&table->arena, message, length)
			  : arena_printf(&table->arena, "%s: %.*s", operand->name, length, message);
	TRY_ALLOC(operand->missing);
	return NULL;
}

struct pmukit_error *operand_resolve(struct operand_table *table, const char *name,
                                     const struct event_source *core, struct operand **operand)
{
	AUTO_TEXT struct text key = { 0 };
	uint32_t id;

	text_printf(&key, "%s %s", name, core ? core->pmu->name : "");
	TRY(text_check(&key));
	if (intern_find(&table->keys, key.data, key.length, &id)) {
		*operand = table->operands.items[id];
		return NULL;
	}
	TRY_ALLOC(*operand = ARENA_NEW(&table->arena, struct operand, 1));
	TRY_ALLOC((*operand)->name = arena_string(&table->arena, name));
	(*operand)->number = table->operands.count;
	TRY(find_events(table, *operand, core));
	TRY(vector_reserve(&table->operands, table->operands.count + 1));
	TRY(intern_add(&table->keys, key.data, key.length, &id));
	return vector_push(&table->operands, *operand);
}

static bool count_the_same(const struct event *a, const struct event *b)
{
	/* Attrs start zeroed, so their padding compares equal. */
	// NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c)
	return a->attr.config == b->attr.config && !memcmp(&a->attr, &b->attr, sizeof(a->attr)) &&
	       a->source == b->source && a->kind == b->kind && a->config3 == b->config3 &&
	       a->per_core == b->per_core && !strcmp(a->unencoded_terms, b->unencoded_terms) &&
	       a->flags.privilege_given == b->flags.privilege_given &&
	       a->flags.host_guest_given == b->flags.host_guest_given;
}

static bool find_in_list(const struct event_list *list, struct operand *operand)
{
	for (size_t i = 0; i < operand->event_count; i++) {
		size_t index = 0;

		while (index < list->events.count &&
		       !count_the_same(&list->events.items[index], &operand->events[i]))
			index++;
		if (index == list->events.count)
			return false;
		operand->indexes[i] = index;
	}
	return true;
}

struct pmukit_error *operand_require(struct operand_table *table, struct operand *operand)
{
	struct event_list *list = table->list;

	if (!operand->is_listed && !find_in_list(list, operand)) {
		if (list->events.count + operand->event_count > MAX_EVENTS)
			return error_new(PMUKIT_LIMIT, "more than %d events", MAX_EVENTS);
		TRY(vector_reserve(&list->events, list->events.count + operand->event_count));
		for (size_t i = 0; i < operand->event_count; i++) {
			struct event *event = &list->events.items[list->events.count];

			*event = operand->events[i];
			event->selector = list->selector_count;
			event->leader = operand->indexes[i] = list->events.count++;
		}
		list->selector_count++;
	}
	operand->is_listed = true;
	return NULL;
}

void operands_find_listed(struct operand_table *table)
{
	vector_for_each(operand, &table->operands)
		if (!(*operand)->is_listed && !(*operand)->missing)
			(*operand)->is_listed = find_in_list(table->list, *operand);
}
