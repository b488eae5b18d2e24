#include "list.h"

#include "base/text.h"
#include "command.h"
#include "output/json.h"
#include "output/table.h"

struct cpu_row {
	const char *name;
	const char *arch;
	struct catalog_event_vector events;
	struct catalog_metric_vector metrics;
	struct string_vector ids;
};

static void cpu_row_free(struct cpu_row *row)
{
	vector_free(&row->events);
	vector_free(&row->metrics);
	vector_free(&row->ids);
}

static struct pmukit_error *read_row(const struct catalog_model *model, struct cpu_row *row)
{
	row->name = catalog_model_name(model);
	row->arch = arch_name(catalog_model_arch(model));
	TRY(catalog_events(model, &row->events));
	TRY(catalog_metrics(model, &row->metrics));
	return catalog_model_patterns(model, &row->ids);
}

static bool row_matches(const struct cpu_row *row, char *const *words)
{
	for (; *words; words++) {
		bool found = word_matches(*words, row->name) || word_matches(*words, row->arch);

		vector_for_each(id, &row->ids)
			found |= word_matches(*words, *id);
		if (!found)
			return false;
	}
	return true;
}

static void put_row(struct json_writer *json, const struct cpu_row *row)
{
	json_begin_object(json, NULL);
	json_put_string(json, "name", row->name);
	json_put_string(json, "arch", row->arch);
	json_put_uint(json, "events", row->events.count);
	json_put_uint(json, "metrics", row->metrics.count);
	json_begin_array(json, "ids");
	vector_for_each(id, &row->ids)
		json_put_string(json, NULL, *id);
	json_end_array(json);
	json_end_object(json);
}

static struct pmukit_error *add_row(struct table *table, const struct cpu_row *row)
{
	AUTO_TEXT struct text ids = { 0 };

	vector_for_each(id, &row->ids) {
		text_separate(&ids, " ");
		text_add(&ids, *id);
	}
	table_add(table, row->name);
	table_add(table, row->arch);
	table_printf(table, "%zu", row->events.count);
	table_printf(table, "%zu", row->metrics.count);
	table_add(table, text_string(&ids));
	return text_check(&ids);
}

struct pmukit_error *list_cpus(char *const *words, bool as_json)
{
	static const struct table_column columns[] = {
		{ .title = "Model" },
		{ .title = "Architecture" },
		{ .title = "Events", .right_aligned = true },
		{ .title = "Metrics", .right_aligned = true },
		{ .title = "CPU ids" },
	};
	AUTO_POINTER(catalog_free) struct catalog *catalog = NULL;
	AUTO_VECTOR struct catalog_model_vector models = { 0 };
	AUTO_TABLE struct table table = TABLE(columns);
	struct json_writer json = { .out = stdout };
	bool found = false;

	TRY(catalog_open(&catalog));
	TRY(catalog_models(catalog, &models));
	if (as_json)
		json_begin_array(&json, NULL);
	vector_for_each(model, &models) {
		AUTO(cpu_row_free) struct cpu_row row = { 0 };

		TRY(read_row(*model, &row));
		if (!row_matches(&row, words))
			continue;
		found = true;
		if (as_json)
			put_row(&json, &row);
		else
			TRY(add_row(&table, &row));
	}
	if (as_json)
		json_end_array(&json);
	if (!found)
		print_notice("no CPU model matches");
	return found && !as_json ? table_print(&table, stdout) : NULL;
}
