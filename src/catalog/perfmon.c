/*
 * Intel's perfmon tree. Its mapfile has a row for each file of each CPU id. The ids that share
 * their core files are one model, named after those files as the kernel's folders are.
 */
#include "base/scan.h"
#include "catalog/importers.h"
#include <errno.h>
#include <string.h>

enum file_kind {
	FILE_OTHER,
	FILE_CORE,
	FILE_UNCORE,
	FILE_METRICS,
	FILE_LATENCIES,
};

struct perfmon_file {
	const struct mapfile_row *row;
	enum file_kind kind;
	const char *path;
	struct tree_model *model;
};

struct perfmon_files VECTOR_OF(struct perfmon_file);

static enum file_kind kind_of(const char *type)
{
	if (name_equal(type, "core") || name_equal(type, "hybridcore"))
		return FILE_CORE;
	if (name_equal(type, "uncore") || name_equal(type, "uncore experimental"))
		return FILE_UNCORE;
	if (name_equal(type, "retire latency"))
		return FILE_LATENCIES;
	/* The others hold bit definitions, not events. */
	return name_equal(type, "metrics") ? FILE_METRICS : FILE_OTHER;
}

/* NULL for a role that has no known PMU. */
static const char *pmu_of_role(const char *role)
{
	if (name_equal(role, "Core"))
		return "cpu_core";
	if (name_equal(role, "Atom"))
		return "cpu_atom";
	if (name_equal(role, "LowPower_Atom"))
		return "cpu_lowpower";
	return *role ? NULL : "";
}

/* The paths of the id's core files, present or not, which tell one model from another. */
static struct pmukit_error *core_files_of(struct tree *tree, const struct mapfile *mapfile,
                                          const struct mapfile_row *row, const char **joined)
{
	AUTO_TEXT struct text paths = { 0 };

	vector_for_each(other, mapfile)
		if (!strcmp(other->pattern, row->pattern) && kind_of(other->type) == FILE_CORE)
			text_printf(&paths, "%s\n", other->path);
	TRY(text_check(&paths));
	TRY_ALLOC(*joined = arena_string(&tree->arena, paths.length ? paths.data : row->path));
	return NULL;
}

static struct pmukit_error *model_of_row(struct tree *tree, const struct mapfile *mapfile,
                                         const struct mapfile_row *row, struct tree_model **model)
{
	const char *core_files;

	TRY(core_files_of(tree, mapfile, row, &core_files));
	vector_for_each(known, &tree->models) {
		*model = *known;
		if ((*known)->folder && !strcmp((*known)->folder, core_files))
			return NULL;
	}

	/* "/BDW/events/broadwell_core.json" gives "broadwell". */
	const char *slash = memrchr(core_files, '/', strcspn(core_files, "\n"));
	const char *file = slash ? slash + 1 : core_files;
	char *name = arena_substring(&tree->arena, file, strcspn(file + 1, "_.\n") + 1);

	TRY_ALLOC(name);
	/* Alder Lake N has only some of Alder Lake's files. */
	if (tree_find_model(tree, ARCH_X86, name))
		TRY_ALLOC(name = arena_printf(&tree->arena, "%s-%s", name,
		                              strrchr(row->pattern, '-')
		                                      ? strrchr(row->pattern, '-') + 1
		                                      : row->pattern));
	for (char *at = name; *at; at++)
		*at = ascii_lower(*at);
	TRY(tree_model(tree, ARCH_X86, name, model));
	(*model)->folder = core_files;
	return NULL;
}

static struct pmukit_error *list_files(struct tree *tree, const char *folder,
                                       const struct mapfile *mapfile, struct perfmon_files *files)
{
	size_t absent = 0;

	vector_for_each(row, mapfile) {
		struct perfmon_file file = { .row = row, .kind = kind_of(row->type) };
		bool is_listed = false;

		if (file.kind == FILE_OTHER)
			continue;
		TRY_ALLOC(file.path = arena_printf(&tree->arena, "%s/%s", folder,
		                                   row->path + (*row->path == '/')));
		if (access(file.path, F_OK) < 0 && errno == ENOENT) {
			absent++;
			continue;
		}
		TRY(model_of_row(tree, mapfile, row, &file.model));
		TRY(tree_add_row(tree, row->pattern, file.model));
		vector_for_each(other, files)
			is_listed |= other->model == file.model &&
			             !strcmp(other->path, file.path) &&
			             !strcmp(other->row->core_role, row->core_role);
		if (!is_listed)
			TRY(vector_push(files, file));
	}
	if (!absent)
		return NULL;
	return tree_report(tree, FINDING_MAPFILE, SEVERITY_NOTE,
	                   (struct origin){ mapfile->items[0].origin.file, 0, "" },
	                   "rows left out because their file is absent: %zu", absent);
}

static struct pmukit_error *read_events(const struct entry_context *context, const char *path)
{
	AUTO_POINTER(json_object_put) struct json_object *root = NULL;
	struct json_object *array;

	TRY(tree_read_json(context->tree, path, &root));
	TRY(tree_entries(context->tree, path, root, "Events", &array));
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct entry entry = { .origin = { path, i + 1, "" } };

		TRY(entry_read(context->tree, json_object_array_get_idx(array, i), &entry));
		TRY(entry_add(context, &entry));
	}
	return NULL;
}

static const char *latency_path_for(const struct perfmon_files *files,
                                    const struct perfmon_file *metrics)
{
	vector_for_each(file, files)
		if (file->kind == FILE_LATENCIES && file->model == metrics->model &&
		    !strcmp(file->row->core_role, metrics->row->core_role))
			return file->path;
	return NULL;
}

static struct pmukit_error *read_file(struct tree *tree, const struct perfmon_files *files,
                                      const struct perfmon_file *file)
{
	struct entry_context context = {
		.tree = tree,
		.model = file->model,
		.topic = file->kind == FILE_CORE ? "core" : "uncore",
		.core_pmu = pmu_of_role(file->row->core_role),
		.is_perfmon = true,
	};

	if (!context.core_pmu)
		return tree_report(tree, FINDING_MAPFILE, SEVERITY_WARNING, file->row->origin,
		                   "left out: unknown core role \"%.80s\"", file->row->core_role);
	if (file->kind != FILE_METRICS)
		return read_events(&context, file->path);
	TRY(tree_settle(tree, file->model));
	return perfmon_read_metrics(&context, file->path, latency_path_for(files, file));
}

struct pmukit_error *perfmon_read(struct tree *tree, const char *folder,
                                  const struct mapfile *mapfile)
{
	AUTO_VECTOR struct perfmon_files files = { 0 };

	tree->drops_faulty_entries = true;
	TRY(list_files(tree, folder, mapfile, &files));
	/* Metrics come last, since they look their events up. */
	vector_for_each(file, &files)
		if (file->kind == FILE_CORE || file->kind == FILE_UNCORE)
			TRY(read_file(tree, &files, file));
	vector_for_each(file, &files)
		if (file->kind == FILE_METRICS)
			TRY(read_file(tree, &files, file));
	return NULL;
}
