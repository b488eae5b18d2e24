#include "count/open.h"

#include "base/scan.h"
#include "count/syscall.h"
#include "machine/access.h"
#include <errno.h>
#include <string.h>

#define HIGHEST_PRECISION 3

bool errno_is_denial(int number)
{
	return number == EACCES || number == EPERM;
}

static bool fires_only_in_kernel(const struct event *event)
{
	/* The syscalls tracepoints are matched against the user's registers. */
	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		return !skip_prefix(event->name, "syscalls:");
	return event->kind != EVENT_TOOL && event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	        event->attr.config == PERF_COUNT_SW_CPU_MIGRATIONS ||
	        event->attr.config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

static bool is_generic(const struct event *event)
{
	return event->kind == EVENT_GENERIC || event->kind == EVENT_CACHE;
}

static bool lacks_core_pmu(const struct event *event)
{
	if (event->source)
		return event->source->pmu->is_core && event->source->pmu->is_modelled;
	return is_generic(event) || event->attr.type == PERF_TYPE_RAW;
}

bool event_explain_obstacle(const struct event *event, struct machine *machine, struct text *reason)
{
	bool unknown_type = event->attr.type == PMU_TYPE_UNKNOWN || event->core_type_unknown;

	if (lacks_core_pmu(event)) {
		/* A plain generic event names no PMU, so the kernel may have the last word. */
		if (is_generic(event) && !event_is_impossible(event) && !unknown_type &&
		    !(event->attr.config >> 32))
			return false;
		machine_explain_missing_pmu(machine, reason);
	} else if (unknown_type || (event->source && event->source->pmu->is_modelled)) {
		text_printf(
			reason,
			"the kernel shows no PMU called %s; load its driver, or count outside a "
			"virtual machine",
			event->pmu_name);
	} else if (event->source && event->source->pmu->is_offline) {
		text_printf(reason, "all the CPUs of %s are offline; see chcpu --enable",
		            event->pmu_name);
	} else if (event->hardware.would_read_zero) {
		text_add(reason, event->hardware.reason);
	} else if (*event->unencoded_terms) {
		text_printf(reason, "%s has no field for %s; use a newer kernel", event->pmu_name,
		            event->unencoded_terms);
	} else if (event->attr.exclude_kernel && event->attr.type == PERF_TYPE_SOFTWARE &&
	           fires_only_in_kernel(event)) {
		text_add(reason, "it happens only in the kernel, which was excluded; drop :u or "
		                 "--all-user");
	} else {
		return false;
	}
	return true;
}

static bool is_unsupported_request(int result)
{
	return result == -EINVAL || result == -EOPNOTSUPP;
}

/* From Linux 6.14 on, AMD's IBS leaves out user or kernel code if its driver is told to filter. */
static void ask_for_software_filter(const struct event *event, struct perf_event_attr *attr)
{
	const struct pmu_format *filter =
		event->source ? pmu_find_format(event->source->pmu, "swfilt") : NULL;

	if (filter && filter->word == 2 &&
	    (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv))
		attr->config2 |= filter->mask;
}

/* Before Linux 6.6, Arm's drivers refuse every generic event that names its kind of core. */
static bool refuses_extended_type(const struct event *event)
{
	struct perf_event_attr cycles = {
		.type = PERF_TYPE_HARDWARE,
		.config = (event->attr.config & ~(uint64_t)PERF_HW_EVENT_MASK) |
		          PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	AUTO_CLOSE int fd = perf_open(&cycles, 0, 0, -1, -1, 0);

	return fd == -ENOENT;
}

static int open_on_own_core(const struct event *event, struct perf_event_attr *attr,
                            struct counter_place place, int group_fd)
{
	unsigned long flags = place.is_cgroup ? PERF_FLAG_PID_CGROUP : 0;
	int fd = perf_open(attr, event->config3, place.pid, place.cpu, group_fd, flags);

	if (fd != -ENOENT || !is_generic(event) || !(attr->config >> PERF_PMU_TYPE_SHIFT) ||
	    event->hardware.status != HARDWARE_MAPPED || !refuses_extended_type(event))
		return fd;
	/* With no type it would count on one kind of core only, so the PMU gets its own code. */
	attr->type = attr->config >> PERF_PMU_TYPE_SHIFT;
	attr->config = event->hardware.code;
	return perf_open(attr, event->config3, place.pid, place.cpu, group_fd, flags);
}

static int open_most_precise(const struct event *event, struct perf_event_attr *attr,
                             struct counter_place place, int group_fd)
{
	ask_for_software_filter(event, attr);
	if (event->flags.max_precise)
		attr->precise_ip = event->attr.precise_ip ?: HIGHEST_PRECISION;
	for (;; attr->precise_ip--) {
		int fd = open_on_own_core(event, attr, place, group_fd);

		if (fd >= 0 || !event->flags.max_precise || !attr->precise_ip)
			return fd;
	}
}

/* A few PMUs (Apple's) refuse to count in guests. */
static int open_any_guest_mode(const struct event *event, struct perf_event_attr *attr,
                               struct counter_place place, int group_fd)
{
	int fd = open_most_precise(event, attr, place, group_fd);

	if (!is_unsupported_request(fd) || event->flags.host_guest_given || attr->exclude_guest)
		return fd;
	attr->exclude_guest = 1;
	return open_most_precise(event, attr, place, group_fd);
}

const char *guest_mode_change(const struct event *event, const struct perf_event_attr *attr)
{
	return attr->exclude_guest && !event->attr.exclude_guest
	               ? "virtual machines are left out: the PMU cannot count in them"
	               : NULL;
}

int event_open(const struct event *event, struct perf_event_attr *attr, struct counter_place place,
               int group_fd)
{
	struct perf_event_attr trial = *attr;
	int fd = open_any_guest_mode(event, &trial, place, group_fd);

	if (errno_is_denial(-fd) && !attr->exclude_kernel && !event->flags.privilege_given &&
	    !fires_only_in_kernel(event)) {
		int denial = fd;

		trial = *attr;
		trial.exclude_kernel = trial.exclude_hv = 1;
		trial.exclude_callchain_kernel = !!(trial.sample_type & PERF_SAMPLE_CALLCHAIN);
		fd = open_any_guest_mode(event, &trial, place, group_fd);
		/* For a PMU that cannot leave the kernel out, the permission is the obstacle. */
		if (is_unsupported_request(fd) && group_fd < 0 && !is_generic(event))
			fd = denial;
	}
	if (fd >= 0)
		*attr = trial;
	return fd;
}

/* The plainest request that there is. Returns 0 or an errno. */
static int try_user_code(int pid)
{
	struct perf_event_attr probe = { .type = PERF_TYPE_SOFTWARE,
		                         .config = PERF_COUNT_SW_TASK_CLOCK,
		                         .disabled = 1,
		                         .exclude_kernel = 1,
		                         .exclude_hv = 1 };
	AUTO_CLOSE int fd = perf_open(&probe, 0, pid, -1, -1, 0);

	return fd < 0 ? -fd : 0;
}

static void explain_denial(const struct target *target, struct counter_place place,
                           struct text *reason)
{
	enum access_need need = NEED_KERNEL;
	struct access access;

	if (place.cpu >= 0 && (place.pid < 0 || place.is_cgroup))
		need = NEED_SYSTEM_WIDE;
	else if (try_user_code(0))
		need = NEED_OWN_USER_CODE;
	else if (try_user_code(place.pid))
		need = NEED_OTHER_TASK;
	access_read(target->machine, &access);
	access_explain_denial(&access, need, reason);
}

static const char *describe_refusal(const struct event *event, struct counter_place place,
                                    int number)
{
	const struct perf_event_attr *attr = &event->attr;

	switch (number) {
	case ENOENT:
	case ENXIO:
		return "this CPU or kernel has no such event; see pmukit list";
	case ENODEV:
		return "the CPU is offline or lacks a feature that the event needs; see pmukit "
		       "doctor";
	case ESRCH:
		return "the task has ended";
	case EBUSY:
		return "another program has the PMU to itself; stop that program";
	case ENOSPC:
		return "every debug register is taken; watch fewer breakpoints";
	case ENODATA:
		return "this CPU gives a load's data source only in a group that mem-loads-aux "
		       "leads; "
		       "use {mem-loads-aux,mem-loads:pp}, or pmukit mem record";
	case E2BIG:
		return "the kernel is too old for one of the event's fields; drop that term";
	case ENOSYS:
		return attr->sample_stack_user && !try_user_code(0)
		               ? "this kernel cannot copy stacks on this CPU; use --call-graph fp"
		               : "perf_event_open is missing from this kernel or sandbox; see "
		                 "pmukit doctor";
	case EMFILE:
	case ENFILE:
		return "there are no file descriptors left; raise ulimit -n";
	case ENOMEM:
		return "the kernel is out of memory; watch fewer events or threads";
	case EBADF:
		return "the folder is no cgroup of the perf_event controller; check -G";
	case EINTR:
		return "ftrace is using the same uprobe; stop that trace";
	default:
		break;
	}
	/* PERF_FLAG_FD_CLOEXEC is the newest thing that every request has. */
	if (number == EINVAL && try_user_code(0) == EINVAL)
		return "the kernel refuses the plainest event; pmukit needs Linux 3.14 or later";
	if (attr->sample_type && event_is_topdown(event))
		return "a topdown event can only be read in another event's samples, as in "
		       "{slots,cycles,topdown-retiring}:S";
	if (attr->precise_ip)
		return "the PMU refuses it as a precise event; drop :p";
	if (event->kind == EVENT_BREAKPOINT)
		return "the CPU cannot watch that address, length or kind of access; align the "
		       "address, or use rw";
	if (place.is_cgroup && event->source && !event->source->pmu->is_core)
		return "the PMU cannot count for a cgroup; drop -G";
	if (event->flags.privilege_given || event->flags.host_guest_given)
		return "the PMU refuses the event or its modifiers; try it without them";
	return "the PMU refuses the event; check its terms with pmukit encode";
}

void event_explain_refusal(const struct event *event, const struct target *target,
                           struct counter_place place, int number, struct text *reason)
{
	if (event_is_impossible(event))
		text_printf(reason, "%s; see pmukit list for this CPU's events",
		            event->hardware.reason);
	else if (number == EPERM && event->flags.privilege_given && event->source &&
	         event->attr.type != PERF_TYPE_SOFTWARE && place.pid >= 0 && !place.is_cgroup &&
	         event->attr.exclude_kernel && !try_user_code(place.pid))
		text_add(reason, "the PMU cannot tell user code from the kernel, or needs more "
		                 "privilege; try it without modifiers, or as root");
	else if (errno_is_denial(number))
		explain_denial(target, place, reason);
	else if (lacks_core_pmu(event) && number != ENOSYS)
		machine_explain_missing_pmu(target->machine, reason);
	else
		text_printf(reason, "%s (%s)", describe_refusal(event, place, number),
		            strerror(number));
}
