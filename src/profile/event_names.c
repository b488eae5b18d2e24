#include "base/scan.h"
#include "event/describe.h"
#include "event/modifiers.h"
#include "profile/analysis.h"

/* perf's ways to write a code: "r1a8:u", "raw 0x1a8", "cpu/event=0xa8,umask=1/". */
static bool is_bare_code(const char *name)
{
	size_t digits = name[0] == 'r' ? strspn(name + 1, "0123456789abcdefABCDEFx") : 0;

	return (digits && (!name[1 + digits] || name[1 + digits] == ':')) ||
	       skip_prefix(name, "raw 0x") || strstr(name, "/event=0") || strstr(name, "/config=");
}

static const char *pmu_of_type(const struct recording_header *header, uint32_t type)
{
	vector_for_each(pmu, &header->pmus)
		if (pmu->type == type)
			return pmu->name;
	return NULL;
}

/* A raw type that the file does not explain, or gives to no modelled PMU, is the first core's. */
static struct pmukit_error *find_source(struct platform *platform, const char *pmu_name,
                                        uint32_t type, const struct event_source **found)
{
	const struct source_vector *sources;

	TRY(platform_sources(platform, &sources));
	*found = NULL;
	vector_for_each(source, sources) {
		const struct pmu *pmu = source->pmu;
		bool is_named = pmu_name && pmu_name_matches(pmu_name, pmu->name);

		if (is_named || (!*found && pmu->is_core && type == PERF_TYPE_RAW &&
		                 (!pmu_name || pmu->type == type)))
			*found = source;
	}
	return NULL;
}

/* Leaves `name` empty if the CPU, or its name for the code, is not known. */
static struct pmukit_error *name_from_catalog(const struct recording_header *header,
                                              const struct perf_event_attr *attr,
                                              struct code_names *names, struct text *name)
{
	AUTO_VECTOR struct coded_name_vector found = { 0 };
	AUTO_TEXT struct text letters = { 0 };
	const struct event_source *source;

	if (!names->platform && *header->cpu_id)
		pmukit_error_free(platform_open(&(struct platform_options){ .cpu = header->cpu_id },
		                                &names->platform));
	if (!names->platform)
		return NULL;
	TRY(find_source(names->platform, pmu_of_type(header, attr->type), attr->type, &source));
	if (source)
		TRY(code_names_find(names, source, attr->config, attr->config1, &found));
	if (!found.count)
		return NULL;

	struct perf_event_attr shown = *attr;

	/* perf sets it without being asked. */
	shown.exclude_guest = 0;
	modifiers_describe(&shown, &letters);
	text_printf(name, "%s%s%s", found.items->name, letters.length ? ":" : "",
	            text_string(&letters));
	return NULL;
}

static void name_from_attr(const struct perf_event_attr *attr, struct text *name)
{
	struct event event = { .kind = EVENT_PMU, .attr = *attr, .sampling_terms = "" };

	if (attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES) {
		text_add(name, "cycles");
		return;
	}
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
		event.kind = attr->type == PERF_TYPE_HARDWARE ? EVENT_GENERIC : EVENT_CACHE;
	else if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_BREAKPOINT)
		event.kind = attr->type == PERF_TYPE_SOFTWARE ? EVENT_SOFTWARE : EVENT_BREAKPOINT;
	event.attr.sample_period = 0;
	event.attr.exclude_guest = 0;
	event_perf_string(&event, name);
}

static void names_free(struct code_names *names)
{
	code_names_free(names);
	platform_free_at(&names->platform);
}

struct pmukit_error *analysis_name_events(struct analysis *analysis)
{
	const struct recording_header *header = analysis->header;
	AUTO(names_free) struct code_names names = { 0 };

	if (!analysis->event_names) {
		TRY_ALLOC(analysis->recorded_names =
		                  ARENA_NEW(&analysis->arena, const char *, header->events.count));
		TRY_ALLOC(analysis->event_names =
		                  ARENA_NEW(&analysis->arena, const char *, header->events.count));
	}
	for (size_t i = 0; i < header->events.count; i++) {
		const struct recorded_event *event = header->events.items[i];
		bool has_code =
			event->attr.type == PERF_TYPE_RAW || event->attr.type >= PERF_TYPE_MAX;
		AUTO_TEXT struct text name = { 0 };

		if (analysis->event_names[i] && analysis->recorded_names[i] == event->name)
			continue;
		analysis->recorded_names[i] = event->name;
		if (has_code && (!event->name || is_bare_code(event->name)))
			TRY(name_from_catalog(header, &event->attr, &names, &name));
		if (!name.length && event->name)
			text_add(&name, event->name);
		if (!name.length)
			name_from_attr(&event->attr, &name);
		TRY(text_check(&name));
		TRY_ALLOC(analysis->event_names[i] =
		                  arena_string(&analysis->arena, text_string(&name)));
	}
	return NULL;
}

/* The length of a name without its precise level, which does not change what is counted. */
static size_t counted_length(const char *name)
{
	const char *colon = strrchr(name, ':');
	size_t length = strlen(name);

	if (!colon || colon[1 + strspn(colon + 1, "ukhpPH")])
		return length;
	while (strchr("pPH", name[length - 1]))
		length--;
	return name + length - 1 == colon ? length - 1 : length;
}

bool event_names_match(const char *a, const char *b)
{
	size_t length = counted_length(a);

	return counted_length(b) == length && !strncasecmp(a, b, length);
}

struct pmukit_error *event_name_intern(struct intern_table *keys, const char *name, uint32_t *id)
{
	size_t length = counted_length(name);
	AUTO_FREE char *key = strndup(name, length);

	TRY_ALLOC(key);
	for (size_t i = 0; i < length; i++)
		key[i] = ascii_lower(key[i]);
	return intern_add(keys, key, length, id);
}
