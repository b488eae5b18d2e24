#include "saved/metric_names.h"

#include "base/scan.h"
#include "event/terms.h"
#include <math.h>
#include <string.h>

#define MODIFIERS "ukhpPGHSDIWeb"
#define EVERY_PRIVILEGE 7u
#define MAX_PARAMETER 1023

void saved_names_free(struct saved_names *names)
{
	intern_table_free(&names->spellings);
	vector_free(&names->all);
	event_list_free(&names->events);
}

/* Takes the modifiers of "a:u", "pmu/a/u", "pmu/a/:u" and "pmu/a:u/". Returns the length left. */
static size_t split_modifiers(const char *name, unsigned *levels, bool *lost_slash)
{
	size_t end = strlen(name);

	*levels = 0;
	*lost_slash = false;
	for (;;) {
		bool is_inside = end && name[end - 1] == '/';
		size_t stop = end - is_inside, start = stop;

		while (start && strchr(MODIFIERS, name[start - 1]))
			start--;
		if (start == stop || !start ||
		    (name[start - 1] != ':' && (is_inside || name[start - 1] != '/')))
			break;
		for (size_t i = start; i < stop; i++)
			if (strchr(LEVEL_LETTERS, name[i]))
				*levels |= 1u << strcspn(LEVEL_LETTERS, (char[]){ name[i], 0 });
		*lost_slash |= is_inside;
		end = start - (name[start - 1] == ':');
	}
	if ((*levels & EVERY_PRIVILEGE) == EVERY_PRIVILEGE)
		*levels &= ~EVERY_PRIVILEGE;
	return end;
}

unsigned levels_of(const char *name)
{
	unsigned levels;
	bool lost_slash;

	split_modifiers(name, &levels, &lost_slash);
	return levels;
}

static bool is_generic(const struct event *event)
{
	return event->kind == EVENT_GENERIC || event->kind == EVENT_CACHE;
}

/* A name that is no event here is no fault: the file may come from any machine. */
static struct pmukit_error *try_parse(struct saved_names *names, struct platform *platform,
                                      const char *text, struct saved_name *name)
{
	struct event_list *list = &names->events;
	size_t selectors = list->selector_count;

	list->omits_suggestions = true;
	name->first_event = list->events.count;
	/* stat prints one event a row, never a pattern or a group. */
	if (strpbrk(text, "*?{"))
		return NULL;

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = event_list_parse(list, platform, text);

	if (error && pmukit_error_cause(error) == PMUKIT_NO_MEMORY)
		return TAKE(error);
	if (list->selector_count > selectors)
		name->event_count = list->events.count - name->first_event;
	return NULL;
}

/* "cpu_atom/cycles/" still gives the portable metrics where there is no such PMU. */
static struct pmukit_error *try_generic(struct saved_names *names, struct platform *platform,
                                        struct saved_name *name)
{
	struct arena *arena = &names->events.arena;
	const char *slash = strchr(name->base, '/');
	char *inner;

	if (!slash || (!skip_prefix(name->base, "cpu") && !skip_prefix(name->base, "arm") &&
	               !skip_prefix(name->base, "apple")))
		return NULL;
	TRY_ALLOC(inner = arena_substring(arena, slash + 1, strcspn(slash + 1, "/")));
	TRY(try_parse(names, platform, inner, name));
	if (name->event_count && is_generic(&names->events.events.items[name->first_event]))
		TRY_ALLOC(name->cores = arena_substring(arena, name->base, slash - name->base));
	else
		name->event_count = 0;
	return NULL;
}

static struct pmukit_error *resolve(struct saved_names *names, struct platform *platform,
                                    struct saved_name *name)
{
	bool lost_slash;
	int length = (int)split_modifiers(name->spelling, &name->levels, &lost_slash);

	TRY_ALLOC(name->base = arena_printf(&names->events.arena, "%.*s%s", length, name->spelling,
	                                    lost_slash ? "/" : ""));
	TRY(try_parse(names, platform, name->base, name));
	if (!name->event_count)
		return try_generic(names, platform, name);
	if (name->event_count > 1 && is_generic(&names->events.events.items[name->first_event]))
		name->cores = "";
	return NULL;
}

static void note_parameter(struct saved_names *names, const char *spelling)
{
	const char *term = strstr(spelling, ",chip=") ?: strstr(spelling, ",core=");
	long value = term ? strtol(strchr(term, '=') + 1, NULL, 10) : -1;

	if (value >= 0 && value <= MAX_PARAMETER)
		names->parameter_count = MAX(names->parameter_count, (int)value + 1);
}

static struct pmukit_error *add_name(struct saved_names *names, struct platform *platform,
                                     const char *spelling)
{
	struct saved_name name = { 0 };
	uint32_t id;

	TRY(intern_add(&names->spellings, spelling, strlen(spelling), &id));
	if (id < names->all.count)
		return NULL;
	if (id == MAX_SAVED_NAMES)
		return error_new(PMUKIT_LIMIT,
		                 "the file has more than the limit of %d different events",
		                 MAX_SAVED_NAMES);
	name.spelling = names->spellings.keys.items[id].bytes;
	note_parameter(names, spelling);
	TRY(resolve(names, platform, &name));
	return vector_push(&names->all, name);
}

struct pmukit_error *saved_names_add(struct saved_names *names, struct platform *platform,
                                     const struct saved_run *run)
{
	vector_for_each(part, &run->parts)
		vector_for_each(count, &part->counts)
			TRY(add_name(names, platform, count->event));
	return NULL;
}

bool saved_names_are_those_of(const struct saved_names *names, const struct saved_file *file)
{
	uint32_t met = 0, id;

	vector_for_each(run, &file->runs) {
		vector_for_each(part, &run->parts) {
			vector_for_each(count, &part->counts) {
				if (!intern_find(&names->spellings, count->event,
				                 strlen(count->event), &id) ||
				    id > met)
					return false;
				met += id == met;
			}
		}
	}
	return met == names->all.count;
}

uint32_t saved_name_index(const struct saved_names *names, const struct saved_count *count)
{
	uint32_t id = 0;

	intern_find(&names->spellings, count->event, strlen(count->event), &id);
	return id;
}

/* The upper half of config picks a kind of core. */
static bool is_same_generic(const struct event *a, const struct event *b)
{
	return a->kind == b->kind && (uint32_t)a->attr.config == (uint32_t)b->attr.config;
}

static bool is_same_event(const struct event *a, const struct event *b)
{
	uint64_t configs[2][CONFIG_WORDS];

	if (a->source != b->source || a->per_core != b->per_core ||
	    !name_equal(a->unencoded_terms, b->unencoded_terms))
		return false;
	if (is_generic(a) && is_same_generic(a, b))
		return true;
	if (event_is_on_core(a) && a->hardware.status == HARDWARE_MAPPED &&
	    b->hardware.status == HARDWARE_MAPPED)
		return a->hardware.code == b->hardware.code &&
		       a->hardware.extra == b->hardware.extra;
	event_get_configs(a, configs[0]);
	event_get_configs(b, configs[1]);
	return a->kind == b->kind && !strcmp(a->pmu_name, b->pmu_name) &&
	       !memcmp(configs[0], configs[1], sizeof(configs[0]));
}

static bool is_spelt_alike(const struct saved_name *name, const struct operand *operand)
{
	unsigned levels;
	bool lost_slash;
	size_t length = split_modifiers(operand->name, &levels, &lost_slash);

	if (name_equal(operand->name, "TSC") && name_equal(name->base, "msr/tsc/"))
		return true;
	return strlen(name->base) == length && !strncasecmp(name->base, operand->name, length);
}

bool name_matches(const struct saved_names *names, const struct saved_name *name,
                  const struct operand *operand)
{
	if (!name->event_count || !operand->event_count)
		return !name->event_count && is_spelt_alike(name, operand);

	const struct event *events = &names->events.events.items[name->first_event];

	if (name->cores)
		return is_same_generic(events, operand->events);
	if (name->event_count != operand->event_count)
		return false;
	for (size_t i = 0; i < name->event_count; i++)
		if (!is_same_event(&events[i], &operand->events[i]))
			return false;
	return true;
}

double raw_count(const struct saved_names *names, const struct saved_name *name,
                 const struct saved_count *count)
{
	if (!name->event_count)
		return *count->unit ? NAN : count->value;

	const struct event *event = &names->events.events.items[name->first_event];

	if ((event->kind == EVENT_TOOL || event_is_clock(event)) && *count->unit)
		return count->value * (saved_unit_nanoseconds(count->unit) ?: NAN);
	if (name_equal(count->unit, event->unit))
		return count->value / event->scale;
	return *count->unit ? NAN : count->value;
}
