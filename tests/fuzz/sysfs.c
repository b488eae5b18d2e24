/* A copy of /proc and /sys. A line "== NAME" starts each file, and "== typed" an event list. */
#include "events.h"
#include "machine/access.h"
#include "machine/tracefs.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct {
	const char *path;
	const char *const *names;
} folders[] = {
	{ "proc",
	  NAMES("cpuinfo", "sysinfo", "service_levels", "self/status", "sys/kernel/nmi_watchdog") },
	{ "sys/bus/event_source/devices",
	  NAMES("cpu/type", "cpu/cpus", "cpu/format/event", "cpu/format/umask", "cpu/format/ldlat",
	        "cpu/events/loads", "cpu/caps/slots", "cpu_atom/type", "cpu_atom/cpus",
	        "uncore_imc_0/type", "uncore_imc_0/cpumask", "uncore_imc_0/identifier",
	        "uncore_imc_0/format/event", "uncore_imc_0/events/reads",
	        "uncore_imc_0/events/reads.scale", "uncore_imc_0/events/reads.unit",
	        "uncore_imc_0/events/reads.per-pkg") },
	{ "sys/devices/system",
	  NAMES("cpu/online", "cpu/present", "cpu/smt/active",
	        "cpu/cpu0/topology/physical_package_id", "cpu/cpu0/topology/thread_siblings_list",
	        "cpu/cpu1/topology/physical_package_id", "cpu/cpu1/topology/thread_siblings_list",
	        "cpu/cpu1/regs/identification/midr_el1", "node/node0/cpulist") },
	{ "sys/kernel/tracing/events", NAMES("sched/wakeup/id") },
};

static void check_cpu_list(const struct cpu_list *cpus)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_TEXT struct text text = { 0 };
	struct cpu_list again;

	cpu_list_format(cpus, &text);
	REQUIRE(succeeded(cpu_list_parse(text_string(&text), &arena, &again)));
	REQUIRE(again.count == cpus->count);
	REQUIRE(!cpus->count || !memcmp(again.items, cpus->items, cpus->count * sizeof(int)));
}

static void check_format(const struct pmu_format *format)
{
	uint64_t value = HASH_MULTIPLIER >> (64 - __builtin_popcountll(format->mask));
	uint64_t words[CONFIG_WORDS] = { 0 };
	AUTO_TEXT struct text layout = { 0 };
	struct pmu_format again;

	pmu_format_describe(format, &layout);
	REQUIRE(succeeded(pmu_format_parse(format->name, text_string(&layout), &again)));
	REQUIRE(again.word == format->word && again.mask == format->mask);
	REQUIRE(pmu_format_put(format, value, words) && pmu_format_get(format, words) == value);
}

static void check_machine(struct machine *machine)
{
	AUTO_VECTOR struct tracepoint_vector tracepoints = { 0 };
	const struct topology *topology;
	const struct pmu_vector *pmus;
	struct access access;

	access_read(machine, &access);
	succeeded(tracefs_find(machine, "*", "*", &tracepoints));
	if (succeeded(machine_topology(machine, &topology))) {
		check_cpu_list(&topology->online);
		REQUIRE(topology->core_count <= topology->online.count);
	}
	REQUIRE(succeeded(machine_pmus(machine, &pmus)));
	vector_for_each(pmu, pmus) {
		REQUIRE(succeeded(pmu_load(*pmu)));
		check_cpu_list(&(*pmu)->cpus);
		vector_for_each(format, &(*pmu)->formats)
			check_format(format);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct platform_options options = { .sysroot = fuzz_folder() };
	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	size_t length = 0;
	const char *section = find_section(data, size, "typed", &length);
	AUTO_FREE char *typed = fuzz_string((const uint8_t *)section, length);

	array_for_each(folder, folders)
		for (const char *const *name = folder->names; *name; name++)
			place_section(data, size, folder->path, *name);
	fuzz_file("proc/filesystems", "", 0);
	REQUIRE(succeeded(platform_open(&options, &platform)));
	check_machine(platform_machine(platform));
	use_platform(platform, typed);
	use_metrics(platform, "portable");
	return 0;
}
