#include "doctor/findings.h"
#include "output/escape.h"
#include "output/table.h"

static const char *const probe_titles[PROBE_KINDS] = {
	[PROBE_SOFTWARE] = "Count software events",
	[PROBE_HARDWARE] = "Count hardware events",
	[PROBE_KERNEL] = "Measure kernel code",
	[PROBE_SYSTEM_WIDE] = "Measure the whole system",
	[PROBE_SAMPLING] = "Sample by timer",
	[PROBE_HARDWARE_SAMPLING] = "Sample hardware events",
	[PROBE_PRECISE] = "Sample precisely",
	[PROBE_TRACEPOINTS] = "Count tracepoints",
};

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
		text_add(value, pmu->is_offline ? ", whose CPUs are offline" : "");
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

static struct pmukit_error *print_machine(const struct findings *findings, FILE *out)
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
	return table_print(&table, out);
}

static struct pmukit_error *print_checks(const struct probe_report *report, FILE *out)
{
	AUTO_TABLE struct table table = TABLE(label_and_value);

	for (size_t kind = 0; kind < PROBE_KINDS; kind++) {
		table_add(&table, probe_titles[kind]);
		if (probe_has_failed(&report->results[kind]))
			table_printf(&table, "no, see %zu", report->results[kind].obstacle + 1);
		else if (kind == PROBE_PRECISE)
			table_printf(&table, "yes, to level %d", report->precise_level);
		else
			table_add(&table, "yes");
	}
	return table_print(&table, out);
}

struct pmukit_error *findings_print_text(const struct findings *findings, FILE *out)
{
	const struct probe_report *report = &findings->report;

	TRY(print_machine(findings, out));
	fputc('\n', out);
	if (findings->choice.cpu)
		fputs("This is pmukit's model of the CPU. Nothing was tried.\n", out);
	else if (findings->choice.sysroot)
		fputs("This was read from the copy's proc/ and sys/. Nothing was tried.\n", out);
	else
		TRY(print_checks(report, out));
	if (report->obstacles.count)
		fputs("\nIn the way:\n", out);
	for (size_t i = 0; i < report->obstacles.count; i++) {
		const struct obstacle *obstacle = &report->obstacles.items[i];

		fprintf(out, "%2zu. ", i + 1);
		print_visible(out, obstacle->cause);
		fputs(*obstacle->fix ? "\n    Fix: " : "", out);
		print_visible(out, obstacle->fix);
		fputc('\n', out);
	}
	return NULL;
}
