#include "doctor/findings.h"
#include "output/table.h"

static const char *const probe_keys[PROBE_KINDS] = {
	[PROBE_SOFTWARE] = "software", [PROBE_HARDWARE] = "hardware",
	[PROBE_KERNEL] = "kernel",     [PROBE_SYSTEM_WIDE] = "system_wide",
	[PROBE_SAMPLING] = "sampling", [PROBE_HARDWARE_SAMPLING] = "hardware_sampling",
	[PROBE_PRECISE] = "precise",   [PROBE_TRACEPOINTS] = "tracepoints",
};

static const char *const status_names[] = {
	[PROBE_NOT_TRIED] = "not-tried",
	[PROBE_WORKS] = "works",
	[PROBE_DENIED] = "denied",
	[PROBE_UNSUPPORTED] = "unsupported",
};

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

void findings_put_cpu(const struct findings *findings, struct json_writer *json)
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
		json_put_bool(json, "offline", pmu->is_offline);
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

		json_begin_object(json, probe_keys[kind]);
		json_put_string(json, "status", status_names[result->status]);
		put_if_known(json, "obstacle", probe_has_failed(result), (int64_t)result->obstacle);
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

void findings_print_json(const struct findings *findings, FILE *out)
{
	struct json_writer json = { .out = out };
	const struct probe_report *report = &findings->report;

	json_begin_object(&json, NULL);
	json_put_string(&json, "sysroot", findings->choice.sysroot);
	findings_put_cpu(findings, &json);
	put_pmus(&json, findings->pmus);
	put_if_known(&json, "paranoid", report->access.has_perf_events, report->access.paranoid);
	put_if_known(&json, "mlock_kb", report->mlock_kb >= 0, report->mlock_kb);
	put_report(&json, report);
	notices_put(&(struct notices){ 0 }, &json);
	json_end_object(&json);
}

struct pmukit_error *findings_print_csv(const struct findings *findings,
                                        const struct output *output)
{
	static const struct table_column columns[] = {
		{ .name = "check" }, { .name = "status" }, { .name = "obstacle" },
		{ .name = "cause" }, { .name = "fix" },
	};
	AUTO_TABLE struct table table = TABLE(columns);
	const struct probe_report *report = &findings->report;

	for (size_t kind = 0; kind < PROBE_KINDS; kind++) {
		const struct probe_result *result = &report->results[kind];
		struct obstacle obstacle = { 0 };

		if (probe_has_failed(result))
			obstacle = report->obstacles.items[result->obstacle];
		table_add(&table, probe_keys[kind]);
		table_add(&table, status_names[result->status]);
		table_add(&table, obstacle.name);
		table_add(&table, obstacle.cause);
		table_add(&table, obstacle.fix);
	}
	return table_write(&table, output);
}
