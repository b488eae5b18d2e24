/* Listing the layers that are installed or imported. */
#include "catalog/actions.h"
#include "catalog/imports.h"
#include "output/table.h"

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

static void print_layers_json(const struct layer_vector *layers)
{
	struct json_writer json = { .out = stdout };

	json_begin_array(&json, NULL);
	vector_for_each(layer, layers) {
		json_begin_object(&json, NULL);
		json_put_string(&json, "source", layer->source);
		json_put_bool(&json, "imported", layer->is_import);
		json_put_string(&json, "file", layer->path);
		put_totals(&json, totals_of_layer(layer));
		json_end_object(&json);
	}
	json_end_array(&json);
}

static struct pmukit_error *print_layers(const struct layer_vector *layers)
{
	static const struct table_column columns[] = {
		{ .title = "Source" },
		{ .title = "Models", .right_aligned = true },
		{ .title = "Events", .right_aligned = true },
		{ .title = "Metrics", .right_aligned = true },
		{ .title = "File" },
	};
	AUTO_TABLE struct table table = TABLE(columns);

	vector_for_each(layer, layers) {
		struct catalog_totals totals = totals_of_layer(layer);

		table_add(&table, layer->source);
		table_printf(&table, "%zu", totals.models);
		table_printf(&table, "%zu", totals.events);
		table_printf(&table, "%zu", totals.metrics);
		table_add(&table, layer->path);
	}
	return table_print(&table, stdout);
}

struct pmukit_error *catalog_run_list(struct catalog_request *request)
{
	AUTO_POINTER(catalog_free) struct catalog *catalog = NULL;

	TRY(catalog_open(&catalog));
	vector_for_each(layer, catalog_layers(catalog))
		TRY(layer_verify_body(layer));
	if (!request->json)
		return print_layers(catalog_layers(catalog));
	print_layers_json(catalog_layers(catalog));
	return NULL;
}
