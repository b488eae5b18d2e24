#include "record/memory_method.h"

#include "machine/access.h"
#include "model/memory_events.h"
#include "record/memory_probe.h"
#include "record/registers.h"

#define HIDES_HITM "this CPU's samples never say that another core had modified a line (HITM)"

struct chooser {
	const struct memory_request *request;
	struct platform *platform;
	struct machine *machine;
	enum arch arch;
	bool hides_hitm; /* And the request is for sharing. */
	struct record_settings *settings;
	struct memory_choice *choice;

	struct memory_event_vector events; /* The hardware's, as far as they were asked for. */
	struct text obstacle;              /* Why they cannot be used. */
};

void memory_choice_free(struct memory_choice *choice)
{
	text_free(&choice->events);
	notices_free(&choice->notices);
}

static void chooser_free(struct chooser *chooser)
{
	vector_free(&chooser->events);
	text_free(&chooser->obstacle);
}

/* The value of the event's ldlat term, or LATENCY_NOT_GIVEN. */
static int latency_of(const struct memory_event *event, const struct memory_request *request)
{
	int wanted = request->load_latency;

	if (!event->has_latency)
		return LATENCY_NOT_GIVEN;
	if (!event->samples_stores)
		return wanted == LATENCY_NOT_GIVEN ? DEFAULT_LOAD_LATENCY : wanted;
	return request->loads && wanted >= IBS_LOWEST_LATENCY ? MIN(wanted, IBS_HIGHEST_LATENCY)
	                                                      : LATENCY_NOT_GIVEN;
}

/* The leader is not precise: at level 3 it would take the one counter that stores can use. */
static void add_selector(const struct memory_event *event, int latency, struct text *list)
{
	const char *pmu = event->source->pmu->name;
	const char *separator = *event->name ? "," : "";

	text_separate(list, ",");
	if (event->leader)
		text_printf(list, "{%s/%s/,", pmu, event->leader);
	text_printf(list, "%s/%s", pmu, event->name);
	if (latency != LATENCY_NOT_GIVEN) {
		text_printf(list, "%sldlat=%d", separator, latency);
		separator = ",";
	}
	if (event->can_filter)
		text_printf(list, "%sswfilt=1", separator);
	text_printf(list, "/%s%s", event->precision, event->leader ? "}" : "");
}

static struct pmukit_error *find_wanted_events(struct chooser *chooser)
{
	const struct memory_request *request = chooser->request;
	AUTO_VECTOR struct memory_event_vector all = { 0 };

	TRY(memory_events_find(chooser->platform, &all));
	vector_for_each(event, &all) {
		if ((request->loads && event->samples_loads) ||
		    (request->stores && event->samples_stores)) {
			TRY(vector_push(&chooser->events, *event));
			add_selector(event, latency_of(event, request), &chooser->choice->events);
		}
	}
	return text_check(&chooser->choice->events);
}

static struct pmukit_error *explain_no_events(struct chooser *chooser, bool lists_pmus)
{
	const struct memory_request *request = chooser->request;
	const char *absence = memory_events_absence(chooser->arch);
	const struct pmu_vector *pmus;
	bool has_core_pmu = false;

	TRY(machine_pmus(chooser->machine, &pmus));
	vector_for_each(pmu, pmus)
		has_core_pmu |= (*pmu)->is_core && !(*pmu)->is_modelled;
	if (absence)
		text_add(&chooser->obstacle, absence);
	else if (lists_pmus && !has_core_pmu)
		machine_explain_missing_pmu(chooser->machine, &chooser->obstacle);
	else
		text_printf(&chooser->obstacle,
		            "%s shows no event that samples the addresses of %s",
		            platform_name(chooser->platform),
		            !request->stores  ? "loads"
		            : !request->loads ? "stores"
		                              : "loads or stores");
	return text_check(&chooser->obstacle);
}

static uint64_t hardware_sample_bits(const struct chooser *chooser)
{
	uint64_t bits = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT;
	struct access access;

	access_read(chooser->machine, &access);
	/* The kernel guards physical addresses as it does its own code. */
	if (chooser->request->for_sharing && access_permits(&access, NEED_KERNEL))
		bits |= PERF_SAMPLE_PHYS_ADDR;
	return bits;
}

static struct pmukit_error *examine_hardware(struct chooser *chooser)
{
	struct record_settings trial = *chooser->settings;
	bool lists_pmus;

	TRY(find_wanted_events(chooser));
	TRY(machine_lists_pmus(chooser->machine, &lists_pmus));
	if (!chooser->events.count)
		return explain_no_events(chooser, lists_pmus);
	if (chooser->hides_hitm && chooser->request->method == METHOD_AUTO) {
		text_add(&chooser->obstacle, HIDES_HITM);
		return text_check(&chooser->obstacle);
	}
	if (!lists_pmus)
		return NULL;
	trial.sample_bits |= hardware_sample_bits(chooser);
	return memory_probe(chooser->platform, &trial, chooser->choice->events.data,
	                    &chooser->obstacle);
}

static struct pmukit_error *use_hardware(struct chooser *chooser)
{
	struct memory_choice *choice = chooser->choice;

	chooser->settings->sample_bits |= hardware_sample_bits(chooser);
	TRY(notices_add(&choice->notices, NOTICE_HINT, NULL, "sampling memory accesses with %s",
	                choice->events.data));
	vector_for_each(event, &chooser->events)
		if (event->caveat)
			TRY(notices_add(&choice->notices, NOTICE_HINT, NULL, "%s", event->caveat));
	if (!chooser->hides_hitm)
		return NULL;
	return notices_add(&choice->notices, NOTICE_FALLBACK, "use --method timer", HIDES_HITM);
}

static struct pmukit_error *use_software(struct chooser *chooser, const char *event,
                                         const char *description)
{
	struct memory_choice *choice = chooser->choice;

	chooser->events.count = 0;
	text_truncate(&choice->events, 0);
	text_add(&choice->events, event);
	return notices_add(&choice->notices, NOTICE_FALLBACK, NULL, "%s%s%s", description,
	                   chooser->obstacle.length ? ": " : "", text_string(&chooser->obstacle));
}

static struct pmukit_error *use_timer(struct chooser *chooser)
{
	struct record_settings *settings = chooser->settings;

	if (chooser->arch != ARCH_X86)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "the timer method decodes x86-64 code only; use --method faults");
	if (settings->all_kernel)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "the timer method finds the addresses of user code only; drop "
		                 "--all-kernel, or use --method faults");
	settings->user_registers = ALL_REGISTERS;
	if (!settings->frequency && !settings->period)
		settings->frequency =
			chooser->request->for_sharing ? SHARING_TIMER_FREQUENCY : TIMER_FREQUENCY;
	return use_software(chooser, "cpu-clock:u",
	                    "sampling the timer with registers, which estimates time and gives no "
	                    "cache levels");
}

static struct pmukit_error *use_faults(struct chooser *chooser)
{
	struct record_settings *settings = chooser->settings;

	settings->sample_bits |= PERF_SAMPLE_ADDR;
	if (!settings->frequency && !settings->period)
		settings->period = 1;
	return use_software(
		chooser, "page-faults",
		chooser->request->for_sharing
			? "sampling page faults, which show first touches and no contention"
			: "sampling page faults, which show first touches only");
}

static struct pmukit_error *mention_idle_options(const struct chooser *chooser)
{
	const struct memory_request *request = chooser->request;
	struct notices *notices = &chooser->choice->notices;
	bool has_latency = false, separates = false;

	vector_for_each(event, &chooser->events) {
		int latency = latency_of(event, request);

		has_latency |= latency != LATENCY_NOT_GIVEN;
		separates |= event->samples_loads != event->samples_stores;
		if (latency != LATENCY_NOT_GIVEN && event->samples_stores)
			TRY(notices_add(notices, NOTICE_HINT, NULL,
			                "IBS keeps only loads of over %d cycles, and no stores",
			                latency));
	}
	if (request->load_latency != LATENCY_NOT_GIVEN && !has_latency)
		TRY(notices_add(
			notices, NOTICE_HINT, NULL,
			"--ldlat has no effect: it needs Intel's mem-loads, or %d cycles or more "
			"on Zen 5 with Linux 6.15",
			IBS_LOWEST_LATENCY));
	if (request->loads != request->stores && !separates)
		TRY(notices_add(notices, NOTICE_HINT, NULL,
		                "--type has no effect: one event samples loads and stores"));
	return NULL;
}

struct pmukit_error *memory_method_choose(const struct memory_request *request,
                                          struct platform *platform,
                                          struct record_settings *settings,
                                          struct memory_choice *choice)
{
	const struct cpu_identity *identity;

	TRY(machine_identity(platform_machine(platform), &identity));

	AUTO(chooser_free)
	struct chooser chooser = { request,
		                   platform,
		                   platform_machine(platform),
		                   identity->arch,
		                   .settings = settings,
		                   .choice = choice };

	if (request->for_sharing && identity->core_types.count)
		chooser.hides_hitm =
			memory_events_hide_hitm(identity->arch, identity->core_types.items->cpu_id);
	settings->data_mappings = true;
	settings->sample_bits |= PERF_SAMPLE_CPU;
	choice->method = request->method;
	if (request->method == METHOD_AUTO || request->method == METHOD_HARDWARE) {
		TRY(examine_hardware(&chooser));
		if (!chooser.obstacle.length)
			choice->method = METHOD_HARDWARE;
		else if (request->method == METHOD_AUTO)
			choice->method = identity->arch == ARCH_X86 ? METHOD_TIMER : METHOD_FAULTS;
		else
			return error_new(PMUKIT_UNSUPPORTED, "cannot sample memory accesses: %s",
			                 chooser.obstacle.data);
	}
	if (choice->method == METHOD_HARDWARE)
		TRY(use_hardware(&chooser));
	else
		TRY(choice->method == METHOD_TIMER ? use_timer(&chooser) : use_faults(&chooser));
	TRY(mention_idle_options(&chooser));
	TRY(text_check(&choice->events));
	return vector_push(&settings->event_lists, choice->events.data);
}
