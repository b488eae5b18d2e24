#include "catalog/catalog.h"
#include "count/probe.h"
#include "model/platform.h"
#include "options.h"
#include "output/escape.h"
#include "output/json.h"
#include "output/table.h"

static const struct {
	const char *key, *title;
} probe_names[PROBE_KINDS] = {
	[PROBE_SOFTWARE] = { "software", "Count software events" },
	[PROBE_HARDWARE] = { "hardware", "Count hardware events" },
	[PROBE_KERNEL] = { "kernel", "Measure kernel code" },
	[PROBE_SYSTEM_WIDE] = { "system_wide", "Measure the whole system" },
	[PROBE_SAMPLING] = { "sampling", "Sample by timer" },
	[PROBE_HARDWARE_SAMPLING] = { "hardware_sampling", "Sample hardware events" },
	[PROBE_PRECISE] = { "precise", "Sample precisely" },
	[PROBE_TRACEPOINTS] = { "tracepoints", "Count tracepoints" },
};

static const char *const status_names[] = {
	[PROBE_NOT_TRIED] = "not-tried",
	[PROBE_WORKS] = "works",
	[PROBE_DENIED] = "denied",
	[PROBE_UNSUPPORTED] = "unsupported",
};

struct findings {
	struct platform_options choice;
	struct platform *platform;
	struct machine *machine;
	struct catalog *catalog;
	const struct cpu_identity *identity;
	struct string_vector models; /* For each core type; NULL where the catalog has none. */
	const struct topology *topology;
	const struct pmu_vector *pmus;
	struct probe_report report;
};

static void findings_free(struct findings *findings)
{
	probe_report_free(&findings->report);
	vector_free(&findings->models);
	if (findings->catalog)
		catalog_free(findings->catalog);
	platform_free(findings->platform);
}

static struct pmukit_error *add_obstacle(struct findings *findings, const char *name,
                                         const char *cause, const char *fix)
{
	TRY_ALLOC(cause = arena_string(machine_arena(findings->machine), cause));
	return vector_push(&findings->report.obstacles, (struct obstacle){ name, cause, fix });
}

/* A broken catalog is one more finding, not a reason to stop. */
static struct pmukit_error *find_models(struct findings *findings)
{
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = catalog_open(&findings->catalog);
	const struct cpu_identity *identity = findings->identity;

	for (size_t i = 0; i < identity->core_types.count; i++) {
		const struct catalog_model *model = NULL;

		if (!error)
			error = catalog_model_for_cpu(findings->catalog, identity->arch,
			                              identity->core_types.items[i].cpu_id, &model);
		TRY(vector_push(&findings->models, model ? catalog_model_name(model) : NULL));
	}
	return error ? add_obstacle(findings, "catalog", pmukit_error_message(error), "") : NULL;
}

static struct pmukit_error *examine(struct findings *findings)
{
	const struct source_vector *sources;

	TRY(platform_open(&findings->choice, &findings->platform));
	findings->machine = platform_machine(findings->platform);
	/* This gives a model its PMUs. A real machine is judged by those that it shows. */
	if (findings->choice.cpu)
		TRY(platform_sources(findings->platform, &sources));
	TRY(machine_identity(findings->machine, &findings->identity));
	TRY(machine_topology(findings->machine, &findings->topology));
	TRY(machine_pmus(findings->machine, &findings->pmus));
	TRY(probe_machine(findings->machine, &findings->report));
	for (size_t i = 0; i < findings->pmus->count; i++) {
		struct pmu *pmu = findings->pmus->items[i];

		TRY(pmu_load(pmu));
		TRY(pmu_load_aliases(pmu));
		vector_for_each(fault, &pmu->faults)
			TRY(add_obstacle(findings, "sysfs", *fault, ""));
	}
	if (!findings->identity->core_types.count && !findings->choice.cpu)
		TRY(add_obstacle(
			findings, "cpu",
			"/proc/cpuinfo is missing, or has no lines that identify an x86, POWER, "
			"IBM Z, Arm or RISC-V CPU",
			"use the whole file as the kernel wrote it, or give list and encode --cpu "
			"NAME"));
	return find_models(findings);
}

static bool has_failed(const struct probe_result *result)
{
	return result->status == PROBE_DENIED || result->status == PROBE_UNSUPPORTED;
}

static void put_cpus(struct json_writer *json, const char *key, const struct cpu_list *cpus)
{
	if (!cpus->count) {
		json_put_null(json, key);
		return;
	}
	json_begin_array(json, key);
	for (size_t i = 0; i < cpus->count; i++)
		json_put_int(json, NULL, cpus->items[i]);
	json_end_array(json);
}

static void put_if_known(struct json_writer *json, const char *key, bool known, int64_t value)
{
	if (known)
		json_put_int(json, key, value);
	else
		json_put_null(json, key);
}

static void put_cpu(struct json_writer *json, const struct findings *findings)
{
	const struct cpu_identity *identity = findings->identity;
	const struct topology *topology = findings->topology;

	json_put_string(json, "arch", arch_name(identity->arch));
	json_put_string(json, "description", identity->description);
	json_put_string(json, "hypervisor", identity->hypervisor);
	json_begin_array(json, "core_types");
	for (size_t i = 0; i < identity->core_types.count; i++) {
		json_begin_object(json, NULL);
		json_put_string(json, "cpu_id", identity->core_types.items[i].cpu_id);
		json_put_string(json, "model", findings->models.items[i]);
		put_cpus(json, "cpus", &identity->core_types.items[i].cpus);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_object(json, "topology");
	put_if_known(json, "cpus", topology->online.count, (int64_t)topology->online.count);
	put_if_known(json, "cores", topology->core_count, (int64_t)topology->core_count);
	put_if_known(json, "sockets", topology->socket_count, (int64_t)topology->socket_count);
	json_end_object(json);
}

static void put_pmus(struct json_writer *json, const struct pmu_vector *pmus)
{
	json_begin_array(json, "pmus");
	for (size_t i = 0; i < pmus->count; i++) {
		const struct pmu *pmu = pmus->items[i];

		json_begin_object(json, NULL);
		json_put_string(json, "name", pmu->name);
		put_if_known(json, "type", pmu->type != PMU_TYPE_UNKNOWN, pmu->type);
		json_put_bool(json, "core", pmu->is_core);
		put_cpus(json, "cpus", &pmu->cpus);
		json_put_uint(json, "sysfs_events", pmu->aliases.count);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_report(struct json_writer *json, const struct probe_report *report)
{
	json_begin_object(json, "checks");
	for (size_t kind = 0; kind < PROBE_KINDS; kind++) {
		const struct probe_result *result = &report->results[kind];

		json_begin_object(json, probe_names[kind].key);
		json_put_string(json, "status", status_names[result->status]);
		put_if_known(json, "obstacle", has_failed(result), (int64_t)result->obstacle);
		if (kind == PROBE_PRECISE)
			put_if_known(json, "level", report->precise_level, report->precise_level);
		json_end_object(json);
	}
	json_end_object(json);
	json_begin_array(json, "obstacles");
	for (size_t i = 0; i < report->obstacles.count; i++) {
		json_begin_object(json, NULL);
		json_put_string(json, "name", report->obstacles.items[i].name);
		json_put_string(json, "cause", report->obstacles.items[i].cause);
		json_put_string(json, "fix", report->obstacles.items[i].fix);
		json_end_object(json);
	}
	json_end_array(json);
}

static void print_json(const struct findings *findings)
{
	struct json_writer json = { .out = stdout };
	const struct probe_report *report = &findings->report;

	json_begin_object(&json, NULL);
	json_put_string(&json, "sysroot", findings->choice.sysroot);
	put_cpu(&json, findings);
	put_pmus(&json, findings->pmus);
	put_if_known(&json, "paranoid", report->access.has_perf_events, report->access.paranoid);
	put_if_known(&json, "mlock_kb", report->mlock_kb >= 0, report->mlock_kb);
	put_report(&json, report);
	json_end_object(&json);
}

static const struct table_column label_and_value[2];

/* Adds a row unless the value is empty, and clears the value for the next row. */
static void add_row(struct table *table, const char *label, struct text *value)
{
	if (value->length) {
		table_add(table, label);
		table_add(table, text_string(value));
	}
	text_truncate(value, 0);
}

static void add_count(struct text *text, size_t count, const char *noun)
{
	if (!count)
		return;
	text_separate(text, ", ");
	text_printf(text, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static void add_cpu_rows(struct table *table, struct text *value, const struct findings *findings)
{
	const struct cpu_identity *identity = findings->identity;

	text_printf(value, *identity->description ? "%s (%s)" : "%s%s", identity->description,
	            arch_name(identity->arch));
	add_row(table, "CPU", value);
	for (size_t i = 0; i < identity->core_types.count; i++) {
		const struct core_type *type = &identity->core_types.items[i];
		const char *model = findings->models.items[i];

		text_printf(value, "%s%s", type->cpu_id, type->cpus.count ? " on CPUs " : "");
		cpu_list_format(&type->cpus, value);
		add_row(table, "CPU id", value);
		text_add(value,
		         model ? model : "none: no vendor events (see pmukit catalog --help)");
		add_row(table, "Catalog model", value);
	}
	text_add(value, identity->core_types.count ? "" : "unknown: no vendor events");
	add_row(table, "CPU id", value);
	add_count(value, findings->topology->online.count, "CPU");
	add_count(value, findings->topology->core_count, "core");
	add_count(value, findings->topology->socket_count, "socket");
	add_row(table, "Online", value);
	if (identity->hypervisor)
		text_add(value, *identity->hypervisor ? identity->hypervisor : "yes");
	add_row(table, "Hypervisor", value);
}

static void add_pmu_rows(struct table *table, struct text *value, const struct pmu_vector *pmus)
{
	const char *label = "Other PMUs";
	size_t i = 0;

	for (; i < pmus->count && pmus->items[i]->is_core; i++) {
		const struct pmu *pmu = pmus->items[i];

		text_printf(value, "%s%s", pmu->name, pmu->cpus.count ? " on CPUs " : "");
		cpu_list_format(&pmu->cpus, value);
		add_count(value, pmu->aliases.count, "sysfs event");
		add_row(table, "Core PMU", value);
	}
	text_add(value, i ? "" : "none in sysfs");
	add_row(table, "Core PMU", value);
	for (; i < pmus->count; i++) {
		text_separate(value, " ");
		text_add(value, pmus->items[i]->name);
		if (value->length > 60) {
			add_row(table, label, value);
			label = "";
		}
	}
	add_row(table, label, value);
}

static const char *privileges(const struct access *access)
{
	if (access->user_namespace)
		return "none that count: in a user namespace";
	if (access->administrator)
		return "CAP_SYS_ADMIN";
	return access->privileged ? "CAP_PERFMON" : "none";
}

static struct pmukit_error *print_machine(const struct findings *findings)
{
	AUTO_TABLE struct table table = TABLE(label_and_value);
	AUTO_TEXT struct text value = { 0 };
	const struct probe_report *report = &findings->report;

	text_add(&value, findings->choice.sysroot ? findings->choice.sysroot : "");
	add_row(&table, "Sysroot", &value);
	add_cpu_rows(&table, &value, findings);
	add_pmu_rows(&table, &value, findings->pmus);
	if (report->access.has_perf_events)
		text_printf(&value, "%d", report->access.paranoid);
	add_row(&table, "Paranoid level", &value);
	if (report->mlock_kb >= 0)
		text_printf(&value, "%d KB for each CPU", report->mlock_kb);
	add_row(&table, "Ring buffers", &value);
	text_add(&value, machine_is_live(findings->machine) ? privileges(&report->access) : "");
	add_row(&table, "Capabilities", &value);
	text_add(&value, report->access.seccomp ? "a filter is installed" : "");
	add_row(&table, "Seccomp", &value);
	TRY(text_check(&value));
	return table_print(&table, stdout);
}

static struct pmukit_error *print_checks(const struct probe_report *report)
{
	AUTO_TABLE struct table table = TABLE(label_and_value);

	for (size_t kind = 0; kind < PROBE_KINDS; kind++) {
		table_add(&table, probe_names[kind].title);
		if (has_failed(&report->results[kind]))
			table_printf(&table, "no, see %zu", report->results[kind].obstacle + 1);
		else if (kind == PROBE_PRECISE)
			table_printf(&table, "yes, to level %d", report->precise_level);
		else
			table_add(&table, "yes");
	}
	return table_print(&table, stdout);
}

static struct pmukit_error *print_text(const struct findings *findings)
{
	const struct probe_report *report = &findings->report;

	TRY(print_machine(findings));
	putchar('\n');
	if (findings->choice.cpu)
		puts("This is pmukit's model of the CPU. Nothing was tried.");
	else if (findings->choice.sysroot)
		puts("This was read from the copy's proc/ and sys/. Nothing was tried.");
	else
		TRY(print_checks(report));
	if (report->obstacles.count)
		puts("\nIn the way:");
	for (size_t i = 0; i < report->obstacles.count; i++) {
		const struct obstacle *obstacle = &report->obstacles.items[i];

		printf("%2zu. ", i + 1);
		print_visible(stdout, obstacle->cause);
		fputs(*obstacle->fix ? "\n    Fix: " : "", stdout);
		print_visible(stdout, obstacle->fix);
		putchar('\n');
	}
	return NULL;
}

static struct pmukit_error *run_doctor(int argc, char **argv, int *status)
{
	AUTO(findings_free) struct findings findings = { 0 };
	struct operands operands;
	bool json = false;
	const struct option_spec specs[] = {
		OPTIONS_MACHINE(&findings.choice),
		OPTION_FLAG(0, "json", &json, "print JSON"),
		{ .kind = OPTION_END },
	};

	TRY(options_parse(&doctor_command, specs, argc, argv, &operands));
	if (operands.count)
		return error_new(PMUKIT_INVALID, "doctor takes only options, but was given '%s'",
		                 operands.words[0]);
	TRY(examine(&findings));
	if (has_failed(&findings.report.results[PROBE_SOFTWARE]))
		*status = EXIT_NEGATIVE;
	if (!json)
		return print_text(&findings);
	print_json(&findings);
	return NULL;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what this machine can count and sample, and what stands in the way",
	.usage = "doctor [--cpu NAME | --sysroot DIR] [--json]",
	.examples = "  pmukit doctor\n"
		    "  pmukit doctor --json\n"
		    "  pmukit doctor --sysroot ./copy-of-server\n",
	.run = run_doctor,
};
