#include "count/open.h"
#include "record/attrs.h"
#include "record/samplers.h"
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

struct opener {
	struct samplers *samplers;
	const struct event_list *list;
	const struct target *target;
	struct cpu_list online;
	size_t group_start; /* The current leader's first sampler. */
	bool user_only;
	const char *guest_note;
};

static bool counts_on(const struct event *event, int cpu)
{
	const struct cpu_list *cpus = event->source ? &event->source->pmu->cpus : NULL;

	return !cpus || !cpus->count || cpu_list_has(cpus, cpu);
}

/* The kernel maps no buffer for an inherited event unless it is bound to a CPU. */
static struct pmukit_error *find_places(const struct opener *opener, const struct event *event,
                                        struct place_vector *places)
{
	AUTO_VECTOR struct place_vector unbound = { 0 };

	/* A program that runs on the chosen CPUs may have been loaded on any other. */
	if ((event_is_dummy(event) && opener->target->kind == TARGET_CPUS) ||
	    event == opener->samplers->cpu_wide_event)
		TRY(vector_push(&unbound, (struct counter_place){ -1, -1, false }));
	else
		TRY(target_places(opener->target, event, &unbound));
	vector_for_each(place, &unbound) {
		if (place->cpu >= 0)
			TRY(vector_push(places, *place));
		for (size_t i = 0; place->cpu < 0 && i < opener->online.count; i++)
			if (counts_on(event, opener->online.items[i]))
				TRY(vector_push(places, (struct counter_place){
								place->pid, opener->online.items[i],
								false }));
	}
	return NULL;
}

/* Gives up what the recorder asks for on its own account, newest first. */
static bool drop_newest_feature(const struct opener *opener, struct perf_event_attr *attr)
{
	if (attr->read_format & PERF_FORMAT_LOST) /* Linux 6.0 */
		attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	else if (attr->build_id) /* Linux 5.12 */
		attr->build_id = 0;
	else if (attr->use_clockid && !opener->samplers->needs_clock) /* Linux 4.1 */
		attr->clockid = attr->use_clockid = 0;
	else if (attr->mmap2) /* Linux 3.16 */
		attr->mmap2 = attr->comm_exec = 0;
	else
		return false;
	return true;
}

static int open_compatibly(const struct opener *opener, const struct event *event,
                           struct perf_event_attr *attr, struct counter_place place, int group_fd)
{
	int fd;

	do
		fd = event_open(event, attr, place, group_fd);
	while (fd == -EINVAL && drop_newest_feature(opener, attr));
	return fd;
}

static const char *explain_sampling_refusal(const struct event *event, int number)
{
	if (number == EMFILE || number == ENFILE)
		return "it takes a descriptor for each thread and CPU, and there are none left; "
		       "raise ulimit -n, or record with -a";
	if (number == EOVERFLOW)
		return "its stacks would be deeper than the sysctl kernel.perf_event_max_stack "
		       "allows";
	if (event_is_impossible(event) || (number != EOPNOTSUPP && number != EINVAL))
		return NULL;
	if (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return "it has no branch records that hold a call stack; use --call-graph fp or "
		       "dwarf";
	if (event->attr.branch_sample_type)
		return "it has no branch records, or none with that filter; -b and -j need a "
		       "hardware event on a CPU that keeps them";
	if (!strcmp(event->pmu_name, "cpum_sf") &&
	    (event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER)))
		return "its samples have no call stacks or registers; record cpu-clock for those";
	if (event->source && !event->source->pmu->is_core && event->attr.type != PERF_TYPE_SOFTWARE)
		return "its PMU refuses to sample it; count it with pmukit stat";
	return NULL;
}

static bool opens_with(const struct opener *opener, const struct event *event,
                       struct perf_event_attr attr, struct counter_place place)
{
	AUTO_CLOSE int fd = open_compatibly(opener, event, &attr, place, -1);

	return fd >= 0;
}

/* EINVAL names no field. These change what is recorded, so they are found, and not dropped. */
static const char *find_refused_option(const struct opener *opener, const struct event *event,
                                       struct counter_place place)
{
	struct perf_event_attr attr = event->attr;

	attr.use_clockid = 0;
	attr.clockid = 0;
	if (event->attr.use_clockid && opens_with(opener, event, attr, place))
		return "-k needs Linux 4.1, and most events take only monotonic and monotonic_raw";
	attr.sample_max_stack = 0;
	if (event->attr.sample_max_stack && opens_with(opener, event, attr, place))
		return "a limit on a stack's frames needs Linux 4.8";
	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_CGROUP;
	attr.cgroup = 0;
	if ((event->attr.cgroup || event->attr.sample_type & PERF_SAMPLE_CGROUP) &&
	    opens_with(opener, event, attr, place))
		return "--all-cgroups needs Linux 5.7, built with CONFIG_CGROUP_PERF";
	return NULL;
}

static struct pmukit_error *refusal(const struct opener *opener, const struct event *event,
                                    struct counter_place place, int number)
{
	AUTO_TEXT struct text reason = { 0 };
	const char *option = number == EINVAL || number == E2BIG
	                             ? find_refused_option(opener, event, place)
	                             : NULL;
	const char *particular = option ?: explain_sampling_refusal(event, number);

	if (particular)
		text_add(&reason, particular);
	else
		event_explain_refusal(event, opener->target, place, number, &reason);
	if (number == EINVAL && !option && event != &opener->list->events.items[event->leader])
		text_add(&reason, "; if the group is too large, pmukit plan says why");
	return error_new(errno_is_denial(number) ? PMUKIT_DENIED : PMUKIT_UNSUPPORTED,
	                 "cannot record %s: %s", event->name, text_string(&reason));
}

static struct pmukit_error *open_in_place(struct opener *opener, const struct event *event,
                                          struct counter_place place, int group_fd)
{
	struct samplers *samplers = opener->samplers;
	struct written_event *written = vector_last(&samplers->events);

	TRY(vector_reserve(&samplers->all, samplers->all.count + 1));

	/* What the first opening settled on holds for the rest. */
	struct event settled = *event;

	settled.flags.max_precise &= !written->ids.count;

	int fd = open_compatibly(opener, &settled, &written->attr, place, group_fd);

	if (fd == -ESRCH && opener->target->kind == TARGET_TASKS)
		return NULL;
	if (fd < 0)
		return refusal(opener, event, place, -fd);

	struct sampler *sampler = &samplers->all.items[samplers->all.count++];

	*sampler = (struct sampler){ fd, samplers->events.count - 1, place, 0, event };
	if (ioctl(fd, PERF_EVENT_IOC_ID, &sampler->id) < 0)
		return error_system(errno, "cannot identify %s", event->name);
	return vector_push(&written->ids, sampler->id);
}

static struct pmukit_error *open_leader(struct opener *opener, const struct event *event)
{
	AUTO_VECTOR struct place_vector places = { 0 };

	opener->group_start = opener->samplers->all.count;
	TRY(find_places(opener, event, &places));
	vector_for_each(place, &places)
		TRY(open_in_place(opener, event, *place, -1));
	return NULL;
}

static struct pmukit_error *open_member(struct opener *opener, const struct event *event)
{
	const struct samplers *samplers = opener->samplers;

	for (size_t i = opener->group_start; i < samplers->all.count; i++) {
		struct sampler leader = samplers->all.items[i];

		if (leader.event != samplers->all.items[opener->group_start].event)
			break;
		if (counts_on(event, leader.place.cpu))
			TRY(open_in_place(opener, event, leader.place, leader.fd));
	}
	return NULL;
}

static bool shares_name(const struct event_list *list, const struct event *event)
{
	vector_for_each(other, &list->events)
		if (other->source != event->source && strcmp(other->name, event->name) == 0)
			return true;
	return false;
}

/* The name says which kind of core it is on, and that it leaves the kernel out. */
static struct pmukit_error *name_event(struct opener *opener, const struct event *event,
                                       struct written_event *written)
{
	AUTO_TEXT struct text name = { 0 };
	const char *colon = strrchr(event->name, ':'), *slash = strrchr(event->name, '/');
	const char *modifiers = slash ? slash + 1 : "";
	bool qualify = !slash && event->source && shares_name(opener->list, event);

	if (!slash && colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")])
		modifiers = colon + 1;
	if (qualify)
		text_printf(&name, "%s/%.*s/%s", event->pmu_name,
		            (int)(*modifiers ? (size_t)(colon - event->name) : strlen(event->name)),
		            event->name, modifiers);
	else
		text_add(&name, event->name);
	/* As in perf, a name= term changes only if the user did not ask for that level. */
	if (written->attr.exclude_kernel && !written->attr.exclude_user &&
	    !strchr(modifiers, 'u') &&
	    (!event->has_own_name || fell_back_to_user(event, &written->attr)))
		text_add(&name, qualify || slash || *modifiers ? "u" : ":u");
	opener->user_only |= fell_back_to_user(event, &written->attr);
	opener->guest_note = opener->guest_note ?: guest_mode_change(event, &written->attr);
	TRY(text_check(&name));
	TRY_ALLOC(written->name = arena_string(&opener->samplers->arena, name.data));
	return NULL;
}

static struct pmukit_error *open_event(struct opener *opener, const struct event *event)
{
	AUTO_TEXT struct text reason = { 0 };
	struct samplers *samplers = opener->samplers;

	if (event_explain_obstacle(event, opener->target->machine, &reason))
		return error_new(PMUKIT_UNSUPPORTED, "cannot record %s: %s", event->name,
		                 text_string(&reason));
	TRY(vector_push(&samplers->events, (struct written_event){ .attr = event->attr }));
	if (event == &opener->list->events.items[event->leader])
		TRY(open_leader(opener, event));
	else
		TRY(open_member(opener, event));
	if (!vector_last(&samplers->events)->ids.count) {
		samplers->events.count--;
		return NULL;
	}
	samplers->events.items[samplers->all.items[opener->group_start].event].group_size++;
	return name_event(opener, event, vector_last(&samplers->events));
}

struct pmukit_error *samplers_open(struct samplers *samplers, const struct event_list *list,
                                   const struct target *target, struct notices *notices)
{
	struct opener opener = { .samplers = samplers, .list = list, .target = target };
	size_t dummy_count = event_is_dummy(vector_last(&list->events)) && list->events.count > 1;

	TRY(machine_online_cpus(target->machine, &opener.online));
	vector_for_each(event, &list->events)
		TRY(open_event(&opener, event));
	if (samplers->events.count <= dummy_count)
		return error_new(PMUKIT_NOT_FOUND, "there is nothing to record: %s",
		                 target->kind == TARGET_TASKS
		                         ? "the tasks have ended"
		                         : "no event exists on the chosen CPUs");
	if (opener.guest_note)
		TRY(notices_add(notices, NOTICE_FALLBACK, NULL, "%s", opener.guest_note));
	if (!opener.user_only)
		return NULL;
	return notices_add(
		notices, NOTICE_FALLBACK,
		"for the kernel too, run as root or set the sysctl kernel.perf_event_paranoid to 1",
		"sampling user code only");
}
