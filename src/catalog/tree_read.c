/* Finds out what kind of tree a folder is. */
#include "base/file.h"
#include "base/scan.h"
#include "catalog/importers.h"
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* From the kernel's root, tools/perf and pmu-events to the folder of architectures. */
static const char *const ways_to_architectures[] = {
	"tools/perf/pmu-events/arch",
	"pmu-events/arch",
	"arch",
};

bool is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static struct pmukit_error *has_mapfile(struct tree *tree, const char *folder, bool *found)
{
	const char *path = arena_printf(&tree->arena, "%s/" MAPFILE_NAME, folder);

	TRY_ALLOC(path);
	*found = access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
	return NULL;
}

/* `arch` is what the folder's name says, if anything. */
static struct pmukit_error *read_architecture(struct tree *tree, const char *folder, enum arch arch)
{
	AUTO_VECTOR struct mapfile mapfile = { 0 };
	bool found = false;

	TRY(has_mapfile(tree, folder, &found));
	if (found)
		TRY(mapfile_read(tree, folder, &mapfile));
	if (mapfile.count && has_suffix(mapfile.items[0].path, ".json")) {
		TRY(mapfile_check(&mapfile, ARCH_X86));
		return perfmon_read(tree, folder, &mapfile);
	}
	if (arch == ARCH_UNKNOWN)
		arch = mapfile_arch(&mapfile);
	if (arch == ARCH_UNKNOWN)
		return error_new(PMUKIT_INVALID,
		                 "%s: cannot tell the architecture; name the folder x86, arm64, "
		                 "powerpc, s390 or riscv",
		                 folder);
	TRY(mapfile_check(&mapfile, arch));
	return kernel_arch_read(tree, folder, arch, &mapfile);
}

static struct pmukit_error *read_architectures(struct tree *tree, const char *folder)
{
	AUTO_VECTOR struct string_vector names = { 0 };

	TRY(folder_list(folder, &tree->arena, &names));
	vector_for_each(name, &names) {
		const char *path = arena_printf(&tree->arena, "%s/%s", folder, *name);
		enum arch arch = arch_from_name(*name);
		bool found = false;

		TRY_ALLOC(path);
		TRY(has_mapfile(tree, path, &found));
		if (arch != ARCH_UNKNOWN && is_folder(path))
			TRY(read_architecture(tree, path, arch));
		else if (found)
			TRY(tree_report(tree, FINDING_SKIPPED, SEVERITY_WARNING,
			                (struct origin){ path, 0, "" },
			                "left out: the folder is not named after an architecture"));
	}
	return NULL;
}

static struct pmukit_error *read_any_layout(struct tree *tree, const char *folder)
{
	AUTO_FREE char *real_path = realpath(folder, NULL);
	bool found = false;

	if (!real_path || !is_folder(real_path))
		return error_system(real_path ? ENOTDIR : errno, "cannot open %s", folder);

	enum arch arch = arch_from_name(basename(real_path));

	TRY(has_mapfile(tree, folder, &found));
	if (found)
		return read_architecture(tree, folder, arch);
	array_for_each(way, ways_to_architectures) {
		const char *path = arena_printf(&tree->arena, "%s/%s", folder, *way);

		TRY_ALLOC(path);
		if (is_folder(path))
			return read_architectures(tree, path);
	}
	TRY(read_architectures(tree, folder));
	return tree->models.count || arch == ARCH_UNKNOWN ? NULL
	                                                  : read_architecture(tree, folder, arch);
}

struct pmukit_error *tree_read(struct tree *tree, const char *folder)
{
	size_t length = strlen(folder);

	while (length > 1 && folder[length - 1] == '/')
		length--;
	TRY_ALLOC(folder = arena_substring(&tree->arena, folder, length));
	TRY(read_any_layout(tree, folder));
	vector_for_each(model, &tree->models)
		TRY(tree_settle(tree, *model));
	if (tree->models.count)
		return NULL;

	struct pmukit_error *error = error_new(
		PMUKIT_NOT_FOUND,
		"%s holds no events: expected ARCH/" MAPFILE_NAME
		" beside ARCH/MODEL/*.json, as in the kernel's tools/perf/pmu-events/arch, "
		"or Intel's perfmon files with their " MAPFILE_NAME,
		folder);

	if (!tree->findings.count)
		return error;
	return error_append(error, " (%s: %s)", tree->findings.items[0].origin.file,
	                    tree->findings.items[0].message);
}
