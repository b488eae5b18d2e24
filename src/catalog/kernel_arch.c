/*
 * One architecture of the kernel's pmu-events tree. Files at its top hold the standard events that
 * ArchStdEvent names, a folder called sys holds system events, and any other with files is a model.
 */
#include "base/file.h"
#include "base/intern.h"
#include "base/scan.h"
#include "catalog/importers.h"
#include <string.h>

#define JSON_SUFFIX ".json"

struct arch_reader {
	struct tree *tree;
	enum arch arch;
	struct intern_table standard_names; /* In lower case. */
	VECTOR(struct entry) standard_entries;
};

static void arch_reader_free(struct arch_reader *reader)
{
	intern_table_free(&reader->standard_names);
	vector_free(&reader->standard_entries);
}

static char *lower_copy(struct tree *tree, const char *string)
{
	char *copy = arena_string(&tree->arena, string);

	for (char *at = copy; at && *at; at++)
		*at = ascii_lower(*at);
	return copy;
}

static struct pmukit_error *add_standard(struct arch_reader *reader, const struct entry *entry)
{
	const char *name = lower_copy(reader->tree, entry->origin.name);
	uint32_t id;

	TRY_ALLOC(name);
	if (reader->arch == ARCH_ARM64 && entry->values[KEY_EVENT_NAME])
		TRY(intern_add(&reader->tree->arm_driver_events, name, strlen(name), &id));
	TRY(intern_add(&reader->standard_names, name, strlen(name), &id));
	if (id == reader->standard_entries.count)
		return vector_push(&reader->standard_entries, *entry);

	struct origin earlier = reader->standard_entries.items[id].origin;

	reader->standard_entries.items[id] = *entry;
	return tree_report(reader->tree, FINDING_REPEATED_NAME, SEVERITY_WARNING, entry->origin,
	                   "repeated name; it replaces entry %zu of %s", earlier.number,
	                   earlier.file);
}

/* The code always comes from the standard event; its other values only fill gaps. */
static struct pmukit_error *add_from_standard(const struct arch_reader *reader,
                                              const struct entry_context *context,
                                              struct entry *entry)
{
	const char *name = lower_copy(reader->tree, entry->values[KEY_STANDARD_EVENT]);
	uint32_t id;

	TRY_ALLOC(name);
	if (!intern_find(&reader->standard_names, name, strlen(name), &id) ||
	    !reader->standard_entries.items)
		return tree_report(
			reader->tree, FINDING_MISSING_EVENT, SEVERITY_ERROR, entry->origin,
			"ArchStdEvent names an event that no file beside " MAPFILE_NAME " defines");

	const struct entry *standard = &reader->standard_entries.items[id];

	for (size_t key = 0; key < ENTRY_KEY_COUNT; key++) {
		if (key >= CODE_KEY_COUNT && entry->values[key])
			continue;
		entry->values[key] = standard->values[key];
		TRY(tree_count_bytes(reader->tree, entry->origin.file,
		                     strlen(entry->values[key] ?: "")));
	}
	entry->unusable |= standard->unusable;
	return entry_add(context, entry);
}

static const char *topic_of(struct tree *tree, const char *path)
{
	const char *name = strrchr(path, '/') + 1;
	char *topic = arena_substring(&tree->arena, name, strlen(name) - strlen(JSON_SUFFIX));

	for (char *at = topic; at && (at = strchr(at, '-'));)
		*at = ' ';
	return topic;
}

/* With no model, the entries are standard ones. */
static struct pmukit_error *read_file(struct arch_reader *reader, const char *path,
                                      struct tree_model *model)
{
	AUTO_POINTER(json_object_put) struct json_object *root = NULL;
	struct json_object *array;
	struct entry_context context = {
		.tree = reader->tree,
		.model = model,
		.topic = topic_of(reader->tree, path),
		.core_pmu = reader->arch == ARCH_S390 ? "cpum_cf" : "",
	};

	TRY_ALLOC(context.topic);
	TRY(tree_read_json(reader->tree, path, &root));
	TRY(tree_entries(reader->tree, path, root, "Events", &array));
	context.is_perfmon = array != root;
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct entry entry = { .origin = { path, i + 1, "" } };

		TRY(entry_read(reader->tree, json_object_array_get_idx(array, i), &entry));
		if (!model)
			TRY(add_standard(reader, &entry));
		else if (entry.values[KEY_STANDARD_EVENT])
			TRY(add_from_standard(reader, &context, &entry));
		else
			TRY(entry_add(&context, &entry));
	}
	return NULL;
}

static struct pmukit_error *model_of_folder(struct arch_reader *reader, const char *folder,
                                            struct tree_model **model)
{
	const char *name = strrchr(folder, '/') + 1;
	bool is_system = !strcmp(name, "sys");

	TRY(tree_model(reader->tree, reader->arch, is_system ? "" : name, model));
	if (!is_system && (*model)->folder && (*model)->folder != folder)
		return error_new(PMUKIT_INVALID, "%s and %s are two models with one name",
		                 (*model)->folder, folder);
	(*model)->folder = folder;
	return NULL;
}

static bool is_entry_file(const char *name)
{
	size_t length = strlen(name);

	return length > strlen(JSON_SUFFIX) &&
	       name_equal(name + length - strlen(JSON_SUFFIX), JSON_SUFFIX) &&
	       strcmp(name, "metricgroups.json") != 0;
}

/* Reads the folder's files, and adds its folders to `below`. */
static struct pmukit_error *read_folder(struct arch_reader *reader, const char *folder, bool is_top,
                                        struct string_vector *below)
{
	AUTO_VECTOR struct string_vector names = { 0 };
	struct tree *tree = reader->tree;

	TRY(folder_list(folder, &tree->arena, &names));
	tree->file_count += names.count;
	if (tree->file_count > MAX_TREE_FILES)
		return error_new(PMUKIT_LIMIT, "%s: the tree has more than the limit of %d files",
		                 folder, MAX_TREE_FILES);
	vector_for_each(name, &names) {
		const char *path = arena_printf(&tree->arena, "%s/%s", folder, *name);
		struct tree_model *model = NULL;

		TRY_ALLOC(path);
		if (is_folder(path)) {
			TRY(vector_push(below, path));
		} else if (is_entry_file(*name)) {
			if (!is_top)
				TRY(model_of_folder(reader, folder, &model));
			TRY(read_file(reader, path, model));
		}
	}
	return NULL;
}

static struct pmukit_error *read_folders(struct arch_reader *reader, const char *top)
{
	AUTO_VECTOR struct string_vector folders = { 0 };
	size_t next = 0;

	TRY(read_folder(reader, top, true, &folders));
	for (int depth = 1; next < folders.count; depth++) {
		if (depth > MAX_TREE_DEPTH)
			return error_new(PMUKIT_LIMIT,
			                 "%s is more than the limit of %d folders below %s",
			                 folders.items[next], MAX_TREE_DEPTH, top);
		for (size_t end = folders.count; next < end; next++)
			TRY(read_folder(reader, folders.items[next], false, &folders));
	}
	return NULL;
}

static struct pmukit_error *add_row(struct tree *tree, enum arch arch,
                                    const struct mapfile_row *row)
{
	size_t end = strlen(row->path), start;

	while (end > 1 && strchr("/\\", row->path[end - 1]))
		end--;
	for (start = end - 1; start > 0 && !strchr("/\\", row->path[start - 1]);)
		start--;

	const char *name = arena_substring(&tree->arena, row->path + start, end - start);

	TRY_ALLOC(name);

	const struct tree_model *model = tree_find_model(tree, arch, name);

	if (model)
		return tree_add_row(tree, row->pattern, model);
	return tree_report(tree, FINDING_MAPFILE, SEVERITY_WARNING, row->origin,
	                   "there is no folder %.80s with JSON files", row->path);
}

struct pmukit_error *kernel_arch_read(struct tree *tree, const char *folder, enum arch arch,
                                      const struct mapfile *mapfile)
{
	AUTO(arch_reader_free) struct arch_reader reader = { .tree = tree, .arch = arch };

	TRY(read_folders(&reader, folder));
	vector_for_each(row, mapfile)
		TRY(add_row(tree, arch, row));
	return NULL;
}
