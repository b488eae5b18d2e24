/* The events that --off-cpu records. */
#include "record/off_cpu.h"

#include "count/open.h"
#include "perfdata/thread_state.h"
#include "record/blocked_thread.h"
#include "record/describe.h"
#include "record/registers.h"
#include "symbol/unwind_abi.h"

#define SWITCHES "context-switches/freq=500/"
#define WAKE_UPS "sched:sched_waking/period=1,call-graph=no/"
#define WAKER_STACKS "sched:sched_waking/period=1,call-graph=fp/"
#define WAKE_UP_FIELDS \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)
/* Enough to get out of a C library that has no frame pointers. */
#define INNER_STACK_BYTES 1024

struct pmukit_error *off_cpu_settle(struct record_settings *settings)
{
	if (settings->target.cpus || settings->cgroups.count)
		return error_new(
			PMUKIT_INVALID,
			"--off-cpu follows threads wherever they run, so it cannot take -C or -G");
	if (settings->call_graph.method == CALL_GRAPH_LBR || settings->branch_filter)
		return error_new(PMUKIT_INVALID, "a context switch has no branch records, so "
		                                 "--off-cpu cannot take -b, -j or lbr");
	if (settings->call_graph.method != CALL_GRAPH_NONE)
		return NULL;
	settings->call_graph.method = CALL_GRAPH_DWARF;
	if (!settings->frequency && !settings->period)
		settings->frequency = OFF_CPU_FREQUENCY;
	return NULL;
}

static bool may_sample(struct platform *platform, const char *name, uint64_t fields)
{
	AUTO(event_list_free) struct event_list list = { 0 };
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = event_list_parse(&list, platform, name);

	if (error)
		return false;

	struct event *event = list.events.items;

	event->attr.disabled = 1;
	event->attr.sample_type = fields;

	AUTO_CLOSE int fd =
		event_open(event, &event->attr, (struct counter_place){ 0, -1, false }, -1);

	return fd >= 0 && !event->attr.exclude_kernel;
}

struct pmukit_error *off_cpu_choose_events(struct off_cpu *off_cpu,
                                           const struct record_settings *settings,
                                           struct platform *platform, struct event_list *list,
                                           struct notices *notices)
{
	off_cpu->samples_switches =
		!settings->all_user && may_sample(platform, SWITCHES, PERF_SAMPLE_IP);
	if (off_cpu->samples_switches)
		TRY(event_list_parse(list, platform, SWITCHES));
	if (off_cpu->samples_switches && may_sample(platform, WAKE_UPS, PERF_SAMPLE_RAW)) {
		off_cpu->wake_ups_plus_one = list->events.count + 1;
		return event_list_parse(list, platform, WAKE_UPS "," WAKER_STACKS);
	}
	return notices_add(
		notices, NOTICE_FALLBACK, "for those, run as root with tracefs mounted",
		"wake-ups are not recorded%s",
		off_cpu->samples_switches
			? ""
			: ", nor stacks at a switch, so those of blocked threads are estimates");
}

static struct pmukit_error *find_woken_offset(size_t *offset)
{
	static const char label[] = " pid;\toffset:";
	AUTO_TEXT struct text format = { 0 };

	TRY(read_tracefs("events/sched/sched_waking/format", &format));

	const char *field = strstr(text_string(&format), label);

	*offset = field ? strtoul(field + strlen(label), NULL, 10) : 0;
	return *offset ? NULL
	               : error_new(PMUKIT_UNSUPPORTED,
	                           "sched:sched_waking does not name the thread");
}

/*
 * A thread blocks or wakes another inside the C library, where a walk by frame pointers loses the
 * very function that called it. So those samples also get a little of the stack, to unwind out of
 * there.
 */
struct pmukit_error *off_cpu_complete_attrs(struct off_cpu *off_cpu, struct samplers *samplers,
                                            const struct record_settings *settings,
                                            struct platform *platform, struct event_list *list)
{
	const struct cpu_identity *identity;

	TRY(machine_identity(platform_machine(platform), &identity));
	vector_for_each(event, &list->events) {
		struct perf_event_attr *attr = &event->attr;
		bool is_switch = attr->type == PERF_TYPE_SOFTWARE &&
		                 attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
		uint64_t registers = attr->sample_regs_user;

		attr->context_switch = attr->mmap;
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
		if (off_cpu->wake_ups_plus_one == (size_t)(event - list->events.items) + 1 &&
		    !settings->target.all_cpus) {
			/* A thread's own events miss the wake-ups that come from outside it. */
			attr->inherit = attr->enable_on_exec = 0;
			attr->sample_type = WAKE_UP_FIELDS;
			samplers->cpu_wide_event = event;
			TRY(find_woken_offset(&off_cpu->woken_offset));
		}
		if (!(is_switch && settings->call_graph.method == CALL_GRAPH_FRAME_POINTER) &&
		    !(off_cpu->wake_ups_plus_one &&
		      event == &list->events.items[off_cpu->wake_ups_plus_one]))
			continue;
		if (!unwind_abi_find(identity->arch, false))
			continue;
		TRY(registers_parse(identity->arch, ALL_REGISTERS, &registers));
		attr->sample_regs_user = registers;
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = INNER_STACK_BYTES;
	}
	return NULL;
}

struct pmukit_error *off_cpu_add_state_event(struct off_cpu *off_cpu, struct machine *machine,
                                             struct written_events *events)
{
	const struct perf_event_attr *first = &events->items[0].attr;
	const struct cpu_identity *identity;
	struct written_event event = {
		.name = THREAD_STATE_EVENT,
		.group_size = 1,
		.attr = { .type = PERF_TYPE_SOFTWARE,
		          .size = first->size,
		          .config = PERF_COUNT_SW_DUMMY,
		          .config1 = THREAD_STATE_VERSION,
		          .sample_period = 1,
		          .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
		                         PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
		                         PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
		                         PERF_SAMPLE_STACK_USER,
		          .read_format = first->read_format,
		          .sample_id_all = 1,
		          .use_clockid = first->use_clockid,
		          .clockid = first->clockid,
		          .sample_stack_user = BLOCKED_STACK_BYTES },
	};

	if (!first->use_clockid)
		return error_new(PMUKIT_UNSUPPORTED, "--off-cpu needs an event that can be timed "
		                                     "by a system clock; add -e cpu-clock");
	TRY(machine_identity(machine, &identity));
	off_cpu->abi = unwind_abi_find(identity->arch, false);
	if (off_cpu->abi)
		event.attr.sample_regs_user =
			BIT(off_cpu->abi->stack_pointer) | BIT(off_cpu->abi->program_counter);
	/* The kernel's ids only rise, so this is none of this recording's. */
	vector_for_each(other, events)
		vector_for_each(id, &other->ids)
			off_cpu->state_event_id = MAX(off_cpu->state_event_id, *id + 1);
	/* Events that have no CPU are not written, so the two of wake-ups may have moved. */
	for (size_t i = 1; off_cpu->wake_ups_plus_one && i < events->count; i++)
		if (events->items[i].attr.type == PERF_TYPE_TRACEPOINT)
			off_cpu->wake_ups_plus_one = i;
	off_cpu->events = events;
	off_cpu->state_event = events->count;
	TRY(vector_push(events, event));
	off_cpu->made.attr = &events->items[0].attr;
	return vector_push(&vector_last(events)->ids, off_cpu->state_event_id);
}
