#include "plan/planner.h"

#include "plan/conflict.h"
#include <string.h>

/* On arm64 the watchdog can use a counter only with pseudo-NMIs; otherwise CPUs watch each other.
 */
static struct pmukit_error *watchdog_counts(struct machine *machine, bool *counts)
{
	const struct cpu_identity *identity;
	const char *boot_options;

	*counts = machine_kernel_setting(machine, "nmi_watchdog", 0) > 0;
	TRY(machine_identity(machine, &identity));
	if (!*counts || identity->arch != ARCH_ARM64)
		return NULL;
	TRY(machine_read(machine, &boot_options, "/proc/cmdline"));
	*counts = boot_options && strstr(boot_options, "gicv3_pseudo_nmi=1");
	return NULL;
}

struct pmukit_error *rule_options_detect(struct platform *platform, struct rule_options *options)
{
	struct machine *machine = platform_machine(platform);
	const struct topology *topology;

	TRY(machine_topology(machine, &topology));
	*options = (struct rule_options){ .smt = topology->smt_active };
	return watchdog_counts(machine, &options->watchdog);
}

struct pmukit_error *planner_create(struct platform *platform, const struct rule_options *options,
                                    struct planner **planner)
{
	TRY_ALLOC(*planner = malloc(sizeof(**planner)));
	**planner = (struct planner){ .platform = platform, .options = *options };
	return NULL;
}

void planner_free(struct planner *planner)
{
	vector_free(&planner->scratch);
	arena_free(&planner->arena);
	free(planner);
}

bool event_needs_no_counter(const struct event *event)
{
	if (event->source)
		return !event->source->pmu->is_core && pmu_name_matches(event->pmu_name, "msr");
	return event->kind != EVENT_GENERIC && event->kind != EVENT_CACHE &&
	       event->kind != EVENT_PMU;
}

struct rule_subject subject_of(const struct event *event)
{
	return (struct rule_subject){ &event->attr, &event->hardware, event->vendor_name };
}

void demand_of(const struct planner_pmu *pmu, const struct event *event, struct demand *demand)
{
	struct rule_subject subject = subject_of(event);

	demand->alternative_count = 0;
	demand->refusal[0] = demand->companion[0] = demand->own_counter[0] = '\0';
	if (event_is_impossible(event))
		demand_refuse(demand, "%s", event->hardware.reason);
	else
		pmu->rules.driver->demand(&pmu->rules, &subject, demand);
}

static void find_watchdog_demand(struct planner_pmu *pmu)
{
	struct event cycles = {
		.attr = { .type = PERF_TYPE_HARDWARE,
		          .config = PERF_COUNT_HW_CPU_CYCLES,
		          .pinned = 1 },
		.vendor_name = "",
	};

	source_map_event(pmu->rules.platform, pmu->rules.source, &cycles.attr, &cycles.hardware);
	if (cycles.hardware.status == HARDWARE_MAPPED)
		demand_of(pmu, &cycles, &pmu->watchdog);
	pmu->has_watchdog = pmu->watchdog.alternative_count;
}

static struct pmukit_error *prepare_pmu(struct planner *planner, const struct event_source *source,
                                        const struct planner_pmu **found)
{
	const struct source_vector *sources;

	TRY(platform_sources(planner->platform, &sources));
	if (!planner->pmus)
		TRY_ALLOC(planner->pmus =
		                  ARENA_NEW(&planner->arena, struct planner_pmu *, sources->count));
	if ((*found = planner->pmus[source - sources->items]))
		return NULL;

	struct planner_pmu *pmu = ARENA_NEW(&planner->arena, struct planner_pmu, 1);

	TRY_ALLOC(pmu);
	TRY(pmu_rules_prepare(planner->platform, source, &planner->options, &pmu->rules));
	if (pmu->rules.description && pmu->rules.watchdog_takes_counter &&
	    planner->options.watchdog)
		find_watchdog_demand(pmu);
	*found = planner->pmus[source - sources->items] = pmu;
	return NULL;
}

struct pmukit_error *planner_pmu_of(struct planner *planner, const struct event *event,
                                    const struct planner_pmu **pmu)
{
	bool is_portable = event->kind == EVENT_GENERIC || event->kind == EVENT_CACHE;

	*pmu = NULL;
	if (!event->source || (is_portable && event->hardware.status == HARDWARE_UNKNOWN))
		return NULL;
	TRY(prepare_pmu(planner, event->source, pmu));
	if (!(*pmu)->rules.description)
		*pmu = NULL;
	return NULL;
}

bool members_judge(const struct pmu_rules *rules, const struct members *members,
                   const char *const *names, struct text *reason)
{
	struct collision collision;
	struct fit fit;

	for (size_t i = 0; i < members->count; i++) {
		if (!members->demands[i]->alternative_count) {
			text_printf(reason, "%s: %s", names[i], members->demands[i]->refusal);
			return false;
		}
	}
	switch (fit_group(members, &fit)) {
	case FIT_OK:
		return true;
	case FIT_UNSERVED:
		text_printf(reason, "%s needs %s", names[fit.unserved], fit.missing->name);
		break;
	case FIT_COLLIDES:
		if (fit_has_room(members->demands, members->count, NULL)) {
			text_add(reason,
			         "an event keeps the alternative code that it got when it was "
			         "opened, which leaves no room; try another order");
			break;
		}
		collision_find(members, &collision);
		collision_explain(rules, members, names, &collision, reason);
		break;
	}
	return false;
}
