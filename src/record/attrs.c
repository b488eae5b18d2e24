#include "record/attrs.h"

#include "base/scan.h"
#include "event/branches.h"
#include "plan/precision.h"
#include "record/registers.h"
#include <string.h>
#include <time.h>

#define DEFAULT_STACK_BYTES 8192
#define USUAL_HIGHEST_FREQUENCY 100000

struct builder {
	const struct record_settings *settings;
	struct machine *machine;
	struct event_list *list;
	bool reads_counts;
	bool needs_data_mappings;
};

/* The settings that an event's own terms can override. */
struct choices {
	struct call_graph call_graph;
	uint64_t branch_filter;
	bool time, inherit;
};

static bool watches_cpus(const struct record_settings *settings)
{
	return settings->target.all_cpus || settings->target.cpus;
}

bool record_follows_workload(const struct record_settings *settings)
{
	return !watches_cpus(settings) && !target_names_tasks(&settings->target);
}

uint64_t record_highest_frequency(struct machine *machine)
{
	return machine_kernel_setting(machine, "perf_event_max_sample_rate",
	                              USUAL_HIGHEST_FREQUENCY);
}

static struct pmukit_error *parse_switch(const char *key, const char *value, bool *on)
{
	*on = strcmp(value, "1") == 0;
	if (!*on && strcmp(value, "0") != 0)
		return error_new(PMUKIT_INVALID, "%s takes 0 or 1, not '%s'", key, value);
	return NULL;
}

static struct pmukit_error *apply_term(const char *key, const char *value, struct choices *choices)
{
	if (name_equal(key, "call-graph"))
		return call_graph_parse(value, &choices->call_graph);
	if (name_equal(key, "stack-size"))
		return call_graph_set_stack_bytes(&choices->call_graph, value);
	if (name_equal(key, "max-stack"))
		return call_graph_set_max_frames(&choices->call_graph, value);
	if (name_equal(key, "time"))
		return parse_switch(key, value, &choices->time);
	if (name_equal(key, "inherit"))
		return parse_switch(key, value, &choices->inherit);
	if (name_equal(key, "no-inherit")) {
		TRY(parse_switch(key, value, &choices->inherit));
		choices->inherit = !choices->inherit;
		return NULL;
	}
	if (name_equal(key, "branch_type")) {
		choices->branch_filter = 0;
		return name_equal(value, "no")
		               ? NULL
		               : branch_filter_parse(value, &choices->branch_filter);
	}
	if (name_equal(key, "no-overwrite"))
		return NULL;
	return error_new(PMUKIT_UNSUPPORTED, "record does not support the term %s", key);
}

static struct pmukit_error *apply_terms(const struct event *event, struct choices *choices)
{
	AUTO_FREE char *copy = strdup(event->sampling_terms);

	TRY_ALLOC(copy);
	for (char *rest = copy; rest && *rest;) {
		char *value = strsep(&rest, ",");
		const char *key = strsep(&value, "=");

		TRY(apply_term(key, value ? value : "1", choices));
	}
	return NULL;
}

static void set_rate(const struct builder *builder, struct event *event)
{
	const struct record_settings *settings = builder->settings;
	struct perf_event_attr *attr = &event->attr;
	bool is_discrete = event->kind == EVENT_TRACEPOINT || event->kind == EVENT_BREAKPOINT;

	if (!attr->sample_period) {
		uint64_t usual_period = is_discrete ? 1 : event->suggested_period;
		uint64_t period = settings->frequency ? 0 : settings->period ?: usual_period;

		attr->freq = !period;
		attr->sample_period = period ?: settings->frequency ?: DEFAULT_FREQUENCY;
	}
	if (attr->freq)
		attr->sample_freq =
			MIN(attr->sample_freq, record_highest_frequency(builder->machine));
	/* With this bit and a fixed period, the kernel samples every software event. */
	if (attr->freq || attr->sample_period == 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static struct pmukit_error *add_registers(const struct builder *builder, const char *names,
                                          struct perf_event_attr *attr)
{
	const struct cpu_identity *identity;
	uint64_t mask = attr->sample_regs_user;

	TRY(machine_identity(builder->machine, &identity));
	TRY(registers_parse(identity->arch, names, &mask));
	attr->sample_regs_user = mask;
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	return NULL;
}

static struct pmukit_error *set_stacks(struct builder *builder, const struct choices *choices,
                                       struct perf_event_attr *attr)
{
	const struct call_graph *graph = &choices->call_graph;

	attr->branch_sample_type = choices->branch_filter;
	if (graph->method != CALL_GRAPH_NONE) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = graph->max_frames;
	}
	if (graph->method == CALL_GRAPH_DWARF) {
		TRY(add_registers(builder, ALL_REGISTERS, attr));
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = graph->stack_bytes ?: DEFAULT_STACK_BYTES;
		attr->exclude_callchain_user = 1;
		/* perf finds the unwinding tables through them. */
		builder->needs_data_mappings = true;
	} else if (graph->method == CALL_GRAPH_LBR) {
		if (choices->branch_filter)
			return error_new(PMUKIT_INVALID,
			                 "the branch records hold either a call graph "
			                 "(lbr) or branches (-b, -j), not both");
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
		                           PERF_SAMPLE_BRANCH_NO_CYCLES |
		                           PERF_SAMPLE_BRANCH_NO_FLAGS;
	}
	if (attr->branch_sample_type)
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	return NULL;
}

static void set_privilege(const struct record_settings *settings, struct event *event)
{
	if (event->flags.privilege_given || !(settings->all_user || settings->all_kernel))
		return;
	event->attr.exclude_kernel = settings->all_user;
	event->attr.exclude_user = settings->all_kernel;
	event->attr.exclude_hv = 1;
	event->flags.privilege_given = true;
}

static struct pmukit_error *set_sampling(struct builder *builder, struct event *event)
{
	const struct record_settings *settings = builder->settings;
	struct perf_event_attr *attr = &event->attr;
	struct choices choices = { settings->call_graph, settings->branch_filter, true,
		                   attr->inherit };

	if (event->kind == EVENT_TOOL)
		return error_new(PMUKIT_INVALID, "only stat can measure it");
	TRY(apply_terms(event, &choices));
	attr->inherit = choices.inherit;
	attr->sample_type |= settings->sample_bits;
	if (!choices.time)
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_TIME;
	if (event->kind == EVENT_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
	if (event->flags.sample_read) {
		attr->sample_type |= PERF_SAMPLE_READ;
		attr->read_format = PERF_FORMAT_ID | (event->in_braces ? PERF_FORMAT_GROUP : 0);
	}
	if (settings->user_registers)
		TRY(add_registers(builder, settings->user_registers, attr));
	set_privilege(settings, event);
	set_rate(builder, event);
	return set_stacks(builder, &choices, attr);
}

/* Its count comes in another member's samples, which readers decode as if they were its own. */
static struct pmukit_error *follow_sampler(const struct event_list *list, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	size_t index;

	if (!list->events.items[event->leader].flags.sample_read)
		return NULL;
	TRY(event_group_sampler(list, event->leader, &index));

	const struct perf_event_attr *sampler = &list->events.items[index].attr;

	attr->sample_type = sampler->sample_type | PERF_SAMPLE_READ;
	attr->read_format = list->events.items[event->leader].attr.read_format;
	if (attr == sampler)
		return NULL;
	attr->freq = 0;
	attr->sample_period = 0;
	/* x86 refuses a precise event that does not sample. */
	attr->precise_ip = event->flags.max_precise = false;
	attr->sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = 0;
	attr->sample_regs_user = sampler->sample_regs_user;
	attr->sample_stack_user = sampler->sample_stack_user;
	return NULL;
}

static void set_common(const struct builder *builder, struct event *event)
{
	const struct record_settings *settings = builder->settings;
	struct perf_event_attr *attr = &event->attr;
	bool leads = event == &builder->list->events.items[event->leader];

	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (builder->list->events.count > 1)
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
	if (watches_cpus(settings))
		attr->sample_type |= PERF_SAMPLE_CPU;
	attr->sample_id_all = 1;
	attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	/* Readers take the difference between an id's counts, which must all be of one thread. */
	attr->inherit = !settings->no_inherit && !builder->reads_counts && !watches_cpus(settings);
	attr->inherit_stat = attr->inherit && settings->thread_counts;
	attr->disabled = leads;
	attr->enable_on_exec = leads && record_follows_workload(settings) &&
	                       (!settings->delay_ms || event_is_dummy(event));
	/* Jitdumps are timed by the monotonic clock. */
	attr->use_clockid = 1;
	attr->clockid = settings->has_clock ? settings->clock : CLOCK_MONOTONIC;
}

/* The first event would miss what happens while it is off, or on CPUs where it is not open. */
static bool needs_dummy(const struct record_settings *settings, const struct event *first)
{
	return settings->delay_ms || settings->control || watches_cpus(settings) ||
	       *first->sampling_terms || (first->source && first->source->pmu->cpus.count);
}

static void set_tracking(const struct builder *builder, struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->build_id = attr->comm = attr->comm_exec = attr->task = 1;
	attr->cgroup = !!(builder->settings->sample_bits & PERF_SAMPLE_CGROUP);
	attr->context_switch = builder->settings->switch_events;
	attr->mmap_data = builder->needs_data_mappings;
}

struct pmukit_error *record_build_attrs(const struct record_settings *settings,
                                        struct platform *platform, struct event_list *list)
{
	struct builder builder = { settings, platform_machine(platform), list,
		                   .needs_data_mappings = settings->data_mappings };
	size_t count = list->events.count;
	size_t tracker = needs_dummy(settings, list->events.items) ? count : 0;

	if (settings->strict_frequency && settings->frequency != HIGHEST_FREQUENCY &&
	    settings->frequency > record_highest_frequency(builder.machine))
		return error_new(PMUKIT_LIMIT, "the frequency is above the sysctl "
		                               "kernel.perf_event_max_sample_rate; lower -F");
	if (tracker)
		TRY(event_list_parse(list, platform, "dummy:u"));
	vector_for_each(event, &list->events)
		builder.reads_counts |= event->flags.sample_read;
	vector_for_each(event, &list->events)
		set_common(&builder, event);
	for (struct event *event = list->events.items; event < list->events.items + count;
	     event++) {
		struct pmukit_error *error = set_sampling(&builder, event);

		if (error)
			return error_wrap(error, "cannot record %s", event->name);
	}
	for (struct event *event = list->events.items; event < list->events.items + count;
	     event++) {
		TRY(follow_sampler(list, event));
		/* Newer kernels ask for privilege unless their frames are left out as well. */
		if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
			event->attr.exclude_callchain_kernel =
				event->attr.exclude_kernel || settings->only_user_frames;
			event->attr.exclude_callchain_user |= settings->only_kernel_frames;
		}
	}
	if (tracker)
		list->events.items[tracker].attr.sample_period = 1;
	set_tracking(&builder, &list->events.items[tracker].attr);
	return limit_precision(platform, list);
}
