#include "count/probe.h"

#include "count/trial.h"
#include "machine/tracefs.h"
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>

/* A recording's usual ring buffer and its control page, for each CPU. Also the kernel's default. */
#define USUAL_RING_KB 516
/* In nanoseconds or cycles. */
#define SAMPLE_PERIOD 1000000

#define MLOCK_FIX "raise 'ulimit -l', or run: sudo sysctl kernel.perf_event_mlock_kb=516"

struct prober {
	struct machine *machine;
	struct probe_report *report;
	bool shows_core_pmu;
	struct diagnosis next; /* Of the next obstacle. */
	size_t last_obstacle;
};

static void prober_free(struct prober *prober)
{
	diagnosis_free(&prober->next);
}

void probe_report_free(struct probe_report *report)
{
	vector_free(&report->obstacles);
}

/* Starts the next obstacle. `format` gives its cause. */
static PRINTF_LIKE(3, 4) void diagnose(struct prober *prober, const char *fix, const char *format,
                                       ...)
{
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&prober->next.cause, format, arguments);
	va_end(arguments);
	text_add(&prober->next.fix, fix);
}

/* Consumes the diagnosis. */
static struct pmukit_error *add_obstacle(struct prober *prober, const char *name)
{
	struct probe_report *report = prober->report;
	struct arena *arena = machine_arena(prober->machine);
	struct obstacle obstacle = { .name = name };

	TRY(diagnosis_check(&prober->next));
	TRY_ALLOC(obstacle.cause = arena_string(arena, text_string(&prober->next.cause)));
	TRY_ALLOC(obstacle.fix = arena_string(arena, text_string(&prober->next.fix)));
	text_truncate(&prober->next.cause, 0);
	text_truncate(&prober->next.fix, 0);
	for (prober->last_obstacle = 0; prober->last_obstacle < report->obstacles.count;
	     prober->last_obstacle++)
		if (strcmp(report->obstacles.items[prober->last_obstacle].cause, obstacle.cause) ==
		    0)
			return NULL;
	return vector_push(&report->obstacles, obstacle);
}

static struct pmukit_error *fail(struct prober *prober, enum probe_kind kind,
                                 enum probe_status status, const char *obstacle)
{
	TRY(add_obstacle(prober, obstacle));
	prober->report->results[kind] = (struct probe_result){ status, prober->last_obstacle };
	return NULL;
}

/* Returns the obstacle's name. */
static const char *explain_missing_pmu(struct prober *prober)
{
	const struct cpu_identity *identity = NULL;

	pmukit_error_free(machine_identity(prober->machine, &identity));
	machine_diagnose_missing_pmu(prober->machine, &prober->next);
	return identity && identity->hypervisor ? "hypervisor" : "pmu";
}

static struct pmukit_error *explain_denial(struct prober *prober, enum probe_kind kind, int number)
{
	const struct access *access = &prober->report->access;
	enum access_need need = kind == PROBE_KERNEL        ? NEED_KERNEL
	                        : kind == PROBE_SYSTEM_WIDE ? NEED_SYSTEM_WIDE
	                                                    : NEED_OWN_USER_CODE;

	/* The paranoid level always answers EACCES. */
	if (access->seccomp && (number != EACCES || access_permits(access, need))) {
		access_diagnose_seccomp(&prober->next);
		return fail(prober, kind, PROBE_DENIED, "seccomp");
	}
	access_diagnose_denial(access, need, &prober->next);
	return fail(prober, kind, PROBE_DENIED,
	            access_permits(access, need) ? "security" : "paranoid");
}

static struct pmukit_error *explain_refusal(struct prober *prober, enum probe_kind kind, int number)
{
	const struct access *access = &prober->report->access;

	if (number == EACCES || number == EPERM ||
	    (number == ENOSYS && access->seccomp && access->has_perf_events))
		return explain_denial(prober, kind, number);
	if (number == ENOSYS) {
		diagnose(prober, "use a kernel built with CONFIG_PERF_EVENTS",
		         "this kernel, sandbox or emulator has no perf_event_open");
		return fail(prober, kind, PROBE_UNSUPPORTED, "kernel");
	}
	if (kind == PROBE_HARDWARE && !prober->shows_core_pmu)
		return fail(prober, kind, PROBE_UNSUPPORTED, explain_missing_pmu(prober));
	if (kind == PROBE_HARDWARE_SAMPLING)
		diagnose(prober, "sample cpu-clock instead",
		         "the PMU counts, but does not sample (%s)", strerror(number));
	else if (kind == PROBE_PRECISE)
		diagnose(prober, "leave out the :p modifier, and allow for skid",
		         "the PMU gives this process no precise samples of cycles (%s)",
		         strerror(number));
	else
		diagnose(prober, "", "the kernel refused the event: %s", strerror(number));
	return fail(prober, kind, PROBE_UNSUPPORTED, "driver");
}

static struct pmukit_error *judge(struct prober *prober, enum probe_kind kind, struct trial trial)
{
	switch (trial.outcome) {
	case TRIAL_NOT_OPENED:
		return explain_refusal(prober, kind, trial.error_number);
	case TRIAL_NOT_MAPPED:
		diagnose(prober, MLOCK_FIX, "no ring buffer can be mapped (%s)",
		         strerror(trial.error_number));
		return fail(prober, kind, PROBE_DENIED, "mlock");
	case TRIAL_SILENT:
		diagnose(prober,
		         "stop other users of the counters, or check that the hypervisor's PMU "
		         "really counts",
		         "the event opens, but measures nothing");
		return fail(prober, kind, PROBE_UNSUPPORTED, "driver");
	case TRIAL_WORKED:
		break;
	}
	prober->report->results[kind].status = PROBE_WORKS;
	return NULL;
}

/* If `base` failed, `kind` fails for the same reason and need not be tried. */
static bool inherits_failure(struct prober *prober, enum probe_kind kind, enum probe_kind base)
{
	struct probe_result *results = prober->report->results;

	if (results[base].status != PROBE_WORKS)
		results[kind] = results[base];
	return results[base].status != PROBE_WORKS;
}

static struct perf_event_attr user_event(uint32_t type, uint64_t config, uint64_t period)
{
	return (struct perf_event_attr){
		.type = type,
		.config = config,
		.sample_period = period,
		.sample_type = period ? PERF_SAMPLE_IP : 0,
		/* Otherwise PEBS holds samples back until hundreds have come. */
		.wakeup_events = 1,
		.exclude_kernel = true,
	};
}

/* On a hybrid machine an event counts only on its own kind of core, so each kind gets a try. */
static struct trial try_cycles(struct prober *prober, uint64_t period, int precise_level)
{
	struct perf_event_attr attr =
		user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, period);
	const struct pmu_vector *pmus = NULL;

	attr.precise_ip = precise_level;

	struct trial trial = trial_run(&attr, -1);

	pmukit_error_free(machine_pmus(prober->machine, &pmus));
	for (size_t i = 0; pmus && i < pmus->count && trial.outcome == TRIAL_SILENT; i++) {
		const struct pmu *pmu = pmus->items[i];

		attr.config = (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT | PERF_COUNT_HW_CPU_CYCLES;
		if (pmu->is_core && pmu->cpus.count && trial_run(&attr, -1).outcome == TRIAL_WORKED)
			trial.outcome = TRIAL_WORKED;
	}
	return trial;
}

static struct pmukit_error *try_hardware(struct prober *prober)
{
	struct trial trial;
	int level = 3;

	TRY(judge(prober, PROBE_HARDWARE, try_cycles(prober, 0, 0)));
	if (!inherits_failure(prober, PROBE_HARDWARE_SAMPLING, PROBE_HARDWARE))
		TRY(judge(prober, PROBE_HARDWARE_SAMPLING, try_cycles(prober, SAMPLE_PERIOD, 0)));
	if (inherits_failure(prober, PROBE_PRECISE, PROBE_HARDWARE_SAMPLING))
		return NULL;
	do
		trial = try_cycles(prober, SAMPLE_PERIOD, level);
	while (trial.outcome != TRIAL_WORKED && --level);
	prober->report->precise_level = level;
	return judge(prober, PROBE_PRECISE, trial);
}

static struct pmukit_error *try_tracepoints(struct prober *prober)
{
	AUTO_VECTOR struct tracepoint_vector found = { 0 };
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = tracefs_find_or_diagnose(
		prober->machine, "sched", "sched_switch", &found, &prober->next);

	if (error || !found.count) {
		bool denied = error && pmukit_error_cause(error) == PMUKIT_DENIED;

		if (!error)
			diagnose(prober, "check that the kernel is not in lockdown",
			         "tracefs lacks even sched:sched_switch");
		else if (!prober->next.cause.length)
			diagnose(prober, "", "%s", pmukit_error_message(error));
		return fail(prober, PROBE_TRACEPOINTS, denied ? PROBE_DENIED : PROBE_UNSUPPORTED,
		            "tracefs");
	}

	struct perf_event_attr attr = user_event(PERF_TYPE_TRACEPOINT, found.items[0].id, 0);

	return judge(prober, PROBE_TRACEPOINTS, trial_run(&attr, -1));
}

static struct pmukit_error *try_everything(struct prober *prober)
{
	struct probe_report *report = prober->report;
	struct perf_event_attr clock = user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 0);
	struct perf_event_attr timer = user_event(clock.type, clock.config, SAMPLE_PERIOD);
	struct perf_event_attr with_kernel = { .type = clock.type, .config = clock.config };

	if (trial_is_killed_by_seccomp())
		TRY(explain_denial(prober, PROBE_SOFTWARE, EPERM));
	else
		TRY(judge(prober, PROBE_SOFTWARE, trial_run(&clock, -1)));
	if (report->results[PROBE_SOFTWARE].status != PROBE_WORKS) {
		array_for_each(result, report->results)
			*result = report->results[PROBE_SOFTWARE];
		return NULL;
	}
	TRY(try_hardware(prober));
	TRY(judge(prober, PROBE_KERNEL, trial_run(&with_kernel, -1)));
	TRY(judge(prober, PROBE_SYSTEM_WIDE, trial_run(&clock, MAX(sched_getcpu(), 0))));
	TRY(judge(prober, PROBE_SAMPLING, trial_run(&timer, -1)));
	return try_tracepoints(prober);
}

/* A user may lock perf_event_mlock_kb for each CPU, and RLIMIT_MEMLOCK on top. */
static struct pmukit_error *check_locked_memory(struct prober *prober)
{
	const struct probe_report *report = prober->report;
	struct rlimit limit = { 0 };
	struct cpu_list online = { 0 };

	if (report->mlock_kb < 0 || report->mlock_kb >= USUAL_RING_KB ||
	    report->access.paranoid < 0 || report->access.may_lock_memory)
		return NULL;
	TRY(machine_online_cpus(prober->machine, &online));
	if (machine_is_live(prober->machine) && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
	    limit.rlim_cur / 1024 >= (rlim_t)(USUAL_RING_KB - report->mlock_kb) * online.count)
		return NULL;
	diagnose(prober, MLOCK_FIX,
	         "kernel.perf_event_mlock_kb is %d, less than the usual ring buffer of %d KB for "
	         "each CPU, so a recording may lose samples",
	         report->mlock_kb, USUAL_RING_KB);
	return add_obstacle(prober, "mlock");
}

/* Who would run there is unknown, so this speaks for an ordinary user. */
static struct pmukit_error *check_copied_paranoid_level(struct prober *prober)
{
	static const enum access_need needs[] = { NEED_OWN_USER_CODE, NEED_KERNEL,
		                                  NEED_SYSTEM_WIDE };
	const struct access *access = &prober->report->access;

	array_for_each(need, needs) {
		if (!access->has_perf_events || access_permits(access, *need))
			continue;
		access_diagnose_denial(access, *need, &prober->next);
		TRY(add_obstacle(prober, "paranoid"));
	}
	return NULL;
}

struct pmukit_error *probe_machine(struct machine *machine, struct probe_report *report)
{
	AUTO(prober_free) struct prober prober = { .machine = machine, .report = report };
	const struct pmu_vector *pmus;
	bool whole_listing = false;

	access_read(machine, &report->access);
	report->mlock_kb = machine_kernel_setting(machine, "perf_event_mlock_kb", -1);
	TRY(machine_pmus(machine, &pmus));
	for (size_t i = 0; i < pmus->count; i++) {
		prober.shows_core_pmu |= pmus->items[i]->is_core && !pmus->items[i]->is_modelled;
		/* Every kernel has this one, so a copy without it proves nothing about the others.
		 */
		whole_listing |= strcmp(pmus->items[i]->name, "software") == 0;
	}
	TRY(machine_is_live(machine) ? try_everything(&prober)
	                             : check_copied_paranoid_level(&prober));
	if (whole_listing && !prober.shows_core_pmu &&
	    report->results[PROBE_HARDWARE].status != PROBE_WORKS)
		TRY(add_obstacle(&prober, explain_missing_pmu(&prober)));
	if (report->access.nmi_watchdog && prober.shows_core_pmu) {
		diagnose(&prober, "run: sudo sysctl kernel.nmi_watchdog=0",
		         "the NMI watchdog is on, and on most CPUs it keeps one counter, "
		         "so fewer events fit");
		TRY(add_obstacle(&prober, "watchdog"));
	}
	return check_locked_memory(&prober);
}
