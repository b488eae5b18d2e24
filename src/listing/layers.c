/* Listing the layers that are installed or imported. */
#include "listing/catalogs.h"

#include "catalog/imports.h"

static struct catalog_totals totals_of_layer(const struct layer *layer)
{
	struct catalog_totals totals = { 0 };

	for (size_t i = 0; i < layer->model_count; i++) {
		totals.models += *layer_string(layer, layer->models[i].name) != '\0';
		totals.events += le32toh(layer->models[i].events.count);
		totals.metrics += le32toh(layer->models[i].metrics.count);
	}
	return totals;
}

struct pmukit_error *catalog_run_list(struct catalog_request *request)
{
	static const struct table_column columns[] = {
		{ "Source", .name = "source" },
		{ .name = "imported", .kind = COLUMN_FLAG },
		{ "Models", .name = "models", .kind = COLUMN_INTEGER },
		{ "Events", .name = "events", .kind = COLUMN_INTEGER },
		{ "Metrics", .name = "metrics", .kind = COLUMN_INTEGER },
		{ "File", .name = "file" },
	};
	AUTO_POINTER(catalog_free) struct catalog *catalog = NULL;
	AUTO_TABLE struct table table = TABLE(columns);

	TRY(catalog_open(&catalog));
	vector_for_each(layer, catalog_layers(catalog)) {
		TRY(layer_verify_body(layer));

		struct catalog_totals totals = totals_of_layer(layer);

		table_add(&table, layer->source);
		table_add_uint(&table, layer->is_import);
		table_add_uint(&table, totals.models);
		table_add_uint(&table, totals.events);
		table_add_uint(&table, totals.metrics);
		table_add(&table, layer->path);
	}
	return table_write(&table, &request->output);
}
