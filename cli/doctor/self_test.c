#include "doctor/findings.h"
#include "output/table.h"
#include <string.h>
#include <sys/utsname.h>

static const char *const verdict_names[] = {
	[SELF_TEST_UNTESTED] = "untested",
	[SELF_TEST_RIGHT] = "right",
	[SELF_TEST_WRONG] = "wrong",
};

static const struct table_column columns[] = {
	{ .name = "check", .title = "Check" },
	{ .name = "pmu", .title = "PMU" },
	{ .name = "verdict", .title = "Verdict" },
	{ .name = "measured", .title = "Measured", .kind = COLUMN_REAL, .decimals = 2 },
	{ .name = "expected", .title = "Expected", .kind = COLUMN_REAL },
	{ .name = "least", .kind = COLUMN_REAL },
	{ .name = "most", .kind = COLUMN_REAL },
	{ .name = "unit", .title = "" },
	{ .name = "event" },
	{ .name = "reason" },
};

static void add_result(struct table *table, const struct self_test_result *result)
{
	table_add(table, result->check);
	table_add(table, result->pmu);
	table_add(table, verdict_names[result->verdict]);
	table_add_real(table, result->measured);
	table_add_real(table, result->expected);
	table_show(table, "%g to %g", result->least, result->most);
	table_add_real(table, result->least);
	table_add_real(table, result->most);
	table_add(table, result->unit);
	table_add(table, result->event);
	table_add(table, result->reason);
}

/* It is meant to be sent, so it leaves out the end of the kernel's name, which its builder chose.
 */
static struct pmukit_error *put_json(const struct findings *findings, struct table *table,
                                     struct json_writer *json)
{
	struct utsname system = { 0 };

	uname(&system);
	system.release[strspn(system.release, "0123456789.")] = '\0';
	json_begin_object(json, NULL);
	json_put_string(json, "pmukit", PMUKIT_VERSION);
	json_put_string(json, "kernel", system.release);
	findings_put_cpu(findings, json);
	json_put_string(json, "verdict", verdict_names[self_test_verdict(&findings->self_test)]);
	TRY(table_put_rows(table, json, "checks"));
	notices_put(table->notices, json);
	json_end_object(json);
	return NULL;
}

struct pmukit_error *findings_print_self_test(const struct findings *findings,
                                              const struct output *output)
{
	AUTO_TABLE struct table table = TABLE(columns);
	AUTO_NOTICES struct notices notices = { 0 };

	table.notices = &notices;
	vector_for_each(result, &findings->self_test) {
		add_result(&table, result);
		if (result->reason)
			TRY(notices_add(&notices, NOTICE_NOT_COUNTED, NULL, "untested: %s",
			                result->reason));
	}
	if (output->format == FORMAT_JSON)
		return put_json(findings, &table, &(struct json_writer){ .out = output->stream });
	TRY(table_write(&table, output));
	fflush(output->stream);
	notices_print(&notices, stderr);
	return NULL;
}
