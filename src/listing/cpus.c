#include "listing/listing.h"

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

struct pmukit_error *list_cpus(char *const *words, struct list_request *request)
{
	static const struct table_column columns[] = {
		{ "Model", .name = "name" },
		{ "Architecture", .name = "arch" },
		{ "Events", .name = "events", .kind = COLUMN_INTEGER },
		{ "Metrics", .name = "metrics", .kind = COLUMN_INTEGER },
		{ "CPU ids", .name = "ids" },
	};
	AUTO_POINTER(catalog_free) struct catalog *catalog = NULL;
	AUTO_VECTOR struct catalog_model_vector models = { 0 };
	AUTO_TABLE struct table table = TABLE(columns);

	TRY(catalog_open(&catalog));
	TRY(catalog_models(catalog, &models));
	vector_for_each(model, &models) {
		AUTO(cpu_row_free) struct cpu_row row = { 0 };

		TRY(read_row(*model, &row));
		if (!row_matches(&row, words))
			continue;
		table_add(&table, row.name);
		table_add(&table, row.arch);
		table_add_uint(&table, row.events.count);
		table_add_uint(&table, row.metrics.count);
		table_add_list(&table, &row.ids);
	}
	if (!table.cells.count)
		TRY(notices_add(&request->notices, NOTICE_FILTER, NULL, "no CPU model matches"));
	table.no_header = !table.cells.count && request->output.format == FORMAT_TABLE;
	return table_write(&table, &request->output);
}
