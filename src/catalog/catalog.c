/* Opening the layers, and putting a model together from them. */
#include "base/file.h"
#include "base/installed.h"
#include "catalog/imports.h"
#include <errno.h>
#include <string.h>

#define CATALOG_FILE "pmukit.catalog"

struct catalog {
	struct arena arena;
	struct layer_vector layers;
	VECTOR(struct catalog_model *) models;
};

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	vector_for_each(model, &catalog->models)
		vector_free(&(*model)->parts);
	vector_for_each(layer, &catalog->layers)
		layer_close(layer);
	vector_free(&catalog->models);
	vector_free(&catalog->layers);
	arena_free(&catalog->arena);
	free(catalog);
}

static struct pmukit_error *add_layer(struct catalog *catalog, const char *path, bool is_import)
{
	struct layer layer = { .path = arena_string(&catalog->arena, path),
		               .is_import = is_import };

	TRY_ALLOC(layer.path);

	struct pmukit_error *error = layer_open(&layer);

	if (!error)
		error = vector_push(&catalog->layers, layer);
	if (error)
		layer_close(&layer);
	return error;
}

static struct pmukit_error *add_installed(struct catalog *catalog)
{
	const char *chosen = secure_getenv("PMUKIT_CATALOG");
	AUTO_TEXT struct text path = { 0 };
	struct pmukit_error *error;

	if (chosen && *chosen) {
		error = add_layer(catalog, chosen, false);
		if (!error_is_missing_file(error))
			return error ? error_wrap(error, "PMUKIT_CATALOG") : NULL;
		/* Callers do without a catalog that is not installed, but this one was asked for.
		 */
		pmukit_error_free(error);
		return error_new(PMUKIT_INVALID, "PMUKIT_CATALOG names %s, which does not exist",
		                 chosen);
	}

	TRY(installed_path(PMUKIT_CATALOG_DIR, CATALOG_FILE, &path));
	error = add_layer(catalog, text_string(&path), false);
	if (!error_is_missing_file(error))
		return error;
	return error_append(error, "; keep " CATALOG_FILE " beside the program, or name it in "
	                           "PMUKIT_CATALOG");
}

static int compare_ages(const void *first, const void *second)
{
	const struct layer *a = first, *b = second;

	if (a->is_import != b->is_import)
		return COMPARE(a->is_import, b->is_import);
	return COMPARE(a->import_time, b->import_time) ?: strcmp(a->path, b->path);
}

struct pmukit_error *catalog_open_installed(struct catalog **catalog)
{
	AUTO_POINTER(catalog_free) struct catalog *opened = calloc(1, sizeof(*opened));

	TRY_ALLOC(opened);
	TRY(add_installed(opened));
	*catalog = TAKE(opened);
	return NULL;
}

struct pmukit_error *catalog_open(struct catalog **catalog)
{
	AUTO_POINTER(catalog_free) struct catalog *opened = calloc(1, sizeof(*opened));
	AUTO_VECTOR struct string_vector paths = { 0 };

	TRY_ALLOC(opened);
	TRY(add_installed(opened));
	TRY(imports_list(&opened->arena, &paths));
	vector_for_each(path, &paths) {
		struct pmukit_error *error = add_layer(opened, *path, true);

		/* Another process may have removed it since the listing. */
		if (error && !error_is_missing_file(error))
			return error;
		pmukit_error_free(error);
	}
	vector_sort(&opened->layers, compare_ages);
	*catalog = TAKE(opened);
	return NULL;
}

struct layer_vector *catalog_layers(struct catalog *catalog)
{
	return &catalog->layers;
}

static bool is_of_arch(const struct layer *layer, size_t index, enum arch arch)
{
	return !strcmp(layer_string(layer, layer->models[index].arch_name), arch_name(arch));
}

static bool find_in_layer(const struct layer *layer, enum arch arch, const char *name,
                          size_t *index)
{
	for (*index = 0; *index < layer->model_count; ++*index)
		if (name_equal(layer_string(layer, layer->models[*index].name), name) &&
		    is_of_arch(layer, *index, arch))
			return true;
	return false;
}

static struct pmukit_error *gather_parts(struct catalog *catalog, const struct string_vector *names,
                                         struct catalog_model *model)
{
	for (size_t i = catalog->layers.count; i-- > 0;) {
		struct layer *layer = &catalog->layers.items[i];

		vector_for_each(name, names) {
			struct model_part part;
			size_t index;

			if (!find_in_layer(layer, model->arch, *name, &index))
				continue;
			/* No package manager watches over an import. */
			if (layer->is_import)
				TRY(layer_verify_body(layer));
			TRY(layer_part(layer, index, &part));
			TRY(vector_push(&model->parts, part));
			model->name = layer_string(layer, layer->models[index].name);
		}
	}
	return NULL;
}

static bool same_parts(const struct catalog_model *a, const struct catalog_model *b)
{
	if (a->parts.count != b->parts.count)
		return false;
	for (size_t i = 0; i < a->parts.count; i++)
		if (a->parts.items[i].layer != b->parts.items[i].layer ||
		    a->parts.items[i].index != b->parts.items[i].index)
			return false;
	return true;
}

static void free_parts(struct catalog_model *model)
{
	vector_free(&model->parts);
}

/* The model made of all that the layers hold under these names, or NULL if they hold nothing. */
static struct pmukit_error *assemble(struct catalog *catalog, enum arch arch,
                                     const struct string_vector *names,
                                     const struct catalog_model **model)
{
	AUTO(free_parts) struct catalog_model wanted = { .arch = arch };

	*model = NULL;
	TRY(gather_parts(catalog, names, &wanted));
	if (!wanted.parts.count)
		return NULL;
	vector_for_each(known, &catalog->models) {
		if (same_parts(*known, &wanted)) {
			*model = *known;
			return NULL;
		}
	}

	struct catalog_model *kept = ARENA_NEW(&catalog->arena, struct catalog_model, 1);

	TRY_ALLOC(kept);
	TRY(vector_push(&catalog->models, kept));
	*kept = wanted;
	wanted = (struct catalog_model){ 0 };
	*model = kept;
	return NULL;
}

struct pmukit_error *catalog_model_named(struct catalog *catalog, enum arch arch, const char *name,
                                         const struct catalog_model **model)
{
	return assemble(catalog, arch, &(struct string_vector){ &name, 1, 1 }, model);
}

struct pmukit_error *catalog_system_model(struct catalog *catalog, enum arch arch,
                                          const struct catalog_model **model)
{
	return catalog_model_named(catalog, arch, "", model);
}

static const char *name_for_cpu(const struct layer *layer, enum arch arch, const char *cpu_id)
{
	for (size_t i = 0; i < layer->row_count; i++) {
		size_t index = le32toh(layer->rows[i].model_index);

		if (is_of_arch(layer, index, arch) &&
		    cpu_id_matches(arch, layer_string(layer, layer->rows[i].pattern), cpu_id))
			return layer_string(layer, layer->models[index].name);
	}
	return NULL;
}

static bool is_in_first_layers(const struct catalog *catalog, size_t count, enum arch arch,
                               const char *name)
{
	size_t index;

	for (size_t i = 0; i < count; i++)
		if (find_in_layer(&catalog->layers.items[i], arch, name, &index))
			return true;
	return false;
}

/*
 * The latest layer that knows the CPU names its model. If the earlier ones do not know that name,
 * their own mapfiles are asked, so an import adds to a CPU whatever it calls its folder.
 */
struct pmukit_error *catalog_model_for_cpu(struct catalog *catalog, enum arch arch,
                                           const char *cpu_id, const struct catalog_model **model)
{
	AUTO_VECTOR struct string_vector names = { 0 };

	for (size_t count = catalog->layers.count; count > 0; count--) {
		if (names.count && is_in_first_layers(catalog, count, arch, *vector_last(&names)))
			continue;

		errno = 0;

		const char *name = name_for_cpu(&catalog->layers.items[count - 1], arch, cpu_id);

		/* Short of memory, a pattern just fails to match. */
		if (errno == ENOMEM)
			return error_no_memory();
		if (name)
			TRY(vector_push(&names, name));
	}
	return assemble(catalog, arch, &names, model);
}

static int compare_models(const void *first, const void *second)
{
	const struct catalog_model *a = *(const struct catalog_model *const *)first;
	const struct catalog_model *b = *(const struct catalog_model *const *)second;

	return strcmp(arch_name(a->arch), arch_name(b->arch)) ?: strverscmp(a->name, b->name);
}

struct pmukit_error *catalog_models(struct catalog *catalog, struct catalog_model_vector *models)
{
	size_t start = models->count;

	for (size_t i = 0; i < catalog->layers.count; i++) {
		const struct layer *layer = &catalog->layers.items[i];

		for (size_t index = 0; index < layer->model_count; index++) {
			const struct stored_model *stored = &layer->models[index];
			enum arch arch = arch_from_name(layer_string(layer, stored->arch_name));
			const char *name = layer_string(layer, stored->name);
			const struct catalog_model *model;

			if (!*name || is_in_first_layers(catalog, i, arch, name))
				continue;
			TRY(catalog_model_named(catalog, arch, name, &model));
			if (model)
				TRY(vector_push(models, model));
		}
	}
	if (models->count > start)
		qsort(models->items + start, models->count - start, sizeof(void *), compare_models);
	return NULL;
}

const char *catalog_model_name(const struct catalog_model *model)
{
	return model->name;
}

enum arch catalog_model_arch(const struct catalog_model *model)
{
	return model->arch;
}

static struct pmukit_error *add_pattern(struct string_vector *patterns, size_t start,
                                        const char *pattern)
{
	for (size_t i = start; i < patterns->count; i++)
		if (!strcmp(patterns->items[i], pattern))
			return NULL;
	return vector_push(patterns, pattern);
}

struct pmukit_error *catalog_model_patterns(const struct catalog_model *model,
                                            struct string_vector *patterns)
{
	size_t start = patterns->count;

	for (size_t i = model->parts.count; i-- > 0;) {
		const struct model_part *part = &model->parts.items[i];
		const struct layer *layer = part->layer;

		for (size_t row = 0; row < layer->row_count; row++)
			if (le32toh(layer->rows[row].model_index) == part->index)
				TRY(add_pattern(patterns, start,
				                layer_string(layer, layer->rows[row].pattern)));
	}
	return NULL;
}
