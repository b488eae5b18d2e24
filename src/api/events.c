#include "api/handles.h"

#include "count/syscall.h"
#include <string.h>

DEFINE_AUTO_POINTER(pmukit_events_free, struct pmukit_events)

struct pmukit_error *pmukit_events_parse(struct pmukit_machine *machine, const char *list,
                                         struct pmukit_events **events)
{
	AUTO_POINTER(pmukit_events_free) struct pmukit_events *parsed = malloc(sizeof(*parsed));

	TRY_ALLOC(parsed);
	*parsed = (struct pmukit_events){ 0 };
	TRY(event_list_parse(&parsed->list, platform_of(machine), list));
	*events = TAKE(parsed);
	return NULL;
}

void pmukit_events_free(struct pmukit_events *events)
{
	if (events)
		event_list_free(&events->list);
	free(events);
}

size_t pmukit_events_count(const struct pmukit_events *events)
{
	return events->list.events.count;
}

const char *pmukit_events_name(const struct pmukit_events *events, size_t index)
{
	return events->list.events.items[index].name;
}

const char *pmukit_events_pmu(const struct pmukit_events *events, size_t index)
{
	return events->list.events.items[index].pmu_name;
}

size_t pmukit_events_leader(const struct pmukit_events *events, size_t index)
{
	return events->list.events.items[index].leader;
}

double pmukit_events_scale(const struct pmukit_events *events, size_t index)
{
	return events->list.events.items[index].scale;
}

const char *pmukit_events_unit(const struct pmukit_events *events, size_t index)
{
	const struct event *event = &events->list.events.items[index];

	return event_is_clock(event) ? "ns" : event->unit;
}

static const char *why_no_attr(const struct event *event, size_t size)
{
	if (event->kind == EVENT_TOOL)
		return "it is not a kernel event";
	if (event_is_impossible(event))
		return event->hardware.reason;
	if (*event->unencoded_terms)
		return "its PMU's format is not known";
	if (event->attr.type == PMU_TYPE_UNKNOWN || event->core_type_unknown)
		return "the kernel picks its PMU's type at boot, and this machine shows none";
	if (size < PERF_ATTR_SIZE_VER1 ||
	    (event->config3 && size < CONFIG3_OFFSET + sizeof(uint64_t)))
		return "the caller's struct perf_event_attr is too small";
	return NULL;
}

struct pmukit_error *pmukit_events_attr(const struct pmukit_events *events, size_t index,
                                        struct perf_event_attr *attr, size_t size)
{
	return event_copy_attr(&events->list.events.items[index], attr, size);
}

struct pmukit_error *event_copy_attr(const struct event *event, struct perf_event_attr *attr,
                                     size_t size)
{
	const char *why = why_no_attr(event, size);

	if (why)
		return error_new(PMUKIT_UNSUPPORTED, "%s has no attr: %s", event->name, why);
	memset(attr, 0, size);
	memcpy(attr, &event->attr, MIN(size, sizeof(event->attr)));
	if (event->config3)
		memcpy((char *)attr + CONFIG3_OFFSET, &event->config3, sizeof(event->config3));
	attr->size = size;
	return NULL;
}
