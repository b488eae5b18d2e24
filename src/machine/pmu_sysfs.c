/* Reading PMUs from sysfs. A malformed file costs only what it describes, and is noted. */
#include "base/file.h"
#include "machine/state.h"
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define MAX_FORMATS 256 /* And as many capabilities. */
#define MAX_EVENT_FILES 16384
/* A file in sysfs holds a page at most, and real ones are far shorter. */
#define MAX_ALIAS_LENGTH 4096

/* cpum_sf, which only samples, is not one. Arm's have many names, and are known by `cpus`. */
static const char *const core_names[] = { "cpu", "cpum_cf", "cpu_core", "cpu_atom",
	                                  "cpu_lowpower" };

static const char *const alias_suffixes[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };

void pmu_release(struct pmu *pmu)
{
	vector_free(&pmu->formats);
	vector_free(&pmu->capabilities);
	vector_free(&pmu->aliases);
	vector_free(&pmu->faults);
}

/* Turns an error into one of the PMU's faults, unless it is this process that is short. */
static struct pmukit_error *tolerate(struct pmu *pmu, struct pmukit_error *error)
{
	if (!error || pmukit_error_cause(error) == PMUKIT_NO_MEMORY ||
	    pmukit_error_errno(error) == EMFILE || pmukit_error_errno(error) == ENFILE)
		return error;

	const char *message = arena_string(pmu->arena, pmukit_error_message(error));

	pmukit_error_free(error);
	TRY_ALLOC(message);
	return vector_push(&pmu->faults, message);
}

static struct pmukit_error *read_cpus(struct pmu *pmu, const char *file, bool *present)
{
	const char *text;

	TRY(read_small_file(pmu->arena, &text, "%s/%s", pmu->folder, file));
	if (!text)
		return NULL;
	*present = true;

	struct pmukit_error *error = cpu_list_parse(text, pmu->arena, &pmu->cpus);

	return error ? error_wrap(error, "%s/%s", pmu->folder, file) : NULL;
}

/* The type comes last: a PMU opened on the wrong CPUs would count the same hardware many times. */
static struct pmukit_error *read_cpus_and_type(struct pmu *pmu)
{
	const char *text;
	bool has_cpus = false, has_cpumask = false;
	uint64_t type;

	TRY(read_cpus(pmu, "cpus", &has_cpus));
	if (!has_cpus)
		TRY(read_cpus(pmu, "cpumask", &has_cpumask));
	pmu->is_core |= has_cpus;
	pmu->is_offline = (has_cpus || has_cpumask) && !pmu->cpus.count;
	/* Arm's profiling extension follows tasks; its cpumask says which cores have it. */
	pmu->system_wide_only = has_cpumask && !pmu->is_core && !skip_prefix(pmu->name, "arm_spe");
	TRY(read_small_file(pmu->arena, &text, "%s/type", pmu->folder));
	if (!text)
		return NULL;
	if (!parse_u64(text, &type) || type >= PMU_TYPE_UNKNOWN)
		return error_new(PMUKIT_INVALID, "%s/type: '%.40s' is not a PMU type number",
		                 pmu->folder, text);
	pmu->type = (uint32_t)type;
	return NULL;
}

static int compare_pmus(const void *left, const void *right)
{
	const struct pmu *a = *(struct pmu *const *)left, *b = *(struct pmu *const *)right;

	return a->is_core != b->is_core ? COMPARE(b->is_core, a->is_core)
	                                : strverscmp(a->name, b->name);
}

struct pmukit_error *discover_pmus(struct machine *machine)
{
	AUTO_VECTOR struct string_vector names = { 0 };
	struct arena *arena = &machine->arena;

	TRY(list_optional_folder(arena, &names, "%s" PMU_FOLDER, machine->root));
	if (names.count > MAX_PMUS)
		return error_new(PMUKIT_LIMIT,
		                 "%s" PMU_FOLDER " has more than the limit of %d PMUs",
		                 machine->root, MAX_PMUS);
	vector_for_each(name, &names) {
		struct pmu *pmu = ARENA_NEW(arena, struct pmu, 1);

		TRY_ALLOC(pmu);
		*pmu = (struct pmu){ .name = *name, .type = PMU_TYPE_UNKNOWN, .arena = arena };
		TRY_ALLOC(pmu->folder =
		                  arena_printf(arena, "%s" PMU_FOLDER "/%s", machine->root, *name));
		/* A copy that kept sysfs's links without their targets describes nothing. */
		if (access(pmu->folder, F_OK) < 0)
			continue;
		array_for_each(core_name, core_names)
			pmu->is_core |= strcmp(*name, *core_name) == 0;
		TRY(vector_push(&machine->pmus, pmu));
		TRY(tolerate(pmu, read_cpus_and_type(pmu)));
	}
	vector_sort(&machine->pmus, compare_pmus);
	return NULL;
}

/* A folder that cannot be listed, or has too many files, is a fault and counts as empty. */
static struct pmukit_error *list_files(struct pmu *pmu, const char *subfolder, size_t limit,
                                       struct string_vector *names)
{
	struct pmukit_error *error =
		list_optional_folder(pmu->arena, names, "%s/%s", pmu->folder, subfolder);

	if (!error && names->count > limit)
		error = error_new(PMUKIT_LIMIT, "%s/%s has more than the limit of %zu files",
		                  pmu->folder, subfolder, limit);
	if (error)
		names->count = 0;
	return tolerate(pmu, error);
}

typedef struct pmukit_error *entry_reader(struct pmu *pmu, const char *name, const char *contents);

static struct pmukit_error *read_entries(struct pmu *pmu, const char *subfolder, entry_reader *add)
{
	AUTO_VECTOR struct string_vector names = { 0 };

	TRY(list_files(pmu, subfolder, MAX_FORMATS, &names));
	vector_for_each(name, &names) {
		const char *contents;

		TRY(tolerate(pmu, read_small_file(pmu->arena, &contents, "%s/%s/%s", pmu->folder,
		                                  subfolder, *name)));
		if (contents)
			TRY(tolerate(pmu, add(pmu, *name, contents)));
	}
	return NULL;
}

static struct pmukit_error *add_format(struct pmu *pmu, const char *name, const char *layout)
{
	struct pmu_format format;
	struct pmukit_error *error = pmu_format_parse(name, layout, &format);

	if (error)
		return error_wrap(error, "%s/format/%s", pmu->folder, name);
	return vector_push(&pmu->formats, format);
}

static struct pmukit_error *add_capability(struct pmu *pmu, const char *name, const char *value)
{
	return vector_push(&pmu->capabilities, (struct pmu_capability){ name, value });
}

struct pmukit_error *pmu_load(struct pmu *pmu)
{
	if (pmu->loaded || !pmu->folder)
		return NULL;
	pmu->formats.count = pmu->capabilities.count = 0;
	TRY(read_entries(pmu, "format", add_format));
	TRY(read_entries(pmu, "caps", add_capability));
	TRY(tolerate(pmu,
	             read_small_file(pmu->arena, &pmu->identifier, "%s/identifier", pmu->folder)));
	pmu->loaded = true;
	return NULL;
}

/* Reads events/<name><suffix> if the folder's listing has it, which saves a failed open for most.
 */
static struct pmukit_error *read_event_file(struct pmu *pmu, const struct string_vector *files,
                                            const char *name, const char *suffix,
                                            const char **contents)
{
	char file[NAME_MAX + sizeof(".snapshot")];
	const char *key = file;

	*contents = NULL;
	snprintf(file, sizeof(file), "%s%s", name, suffix);
	if (!bsearch(&key, files->items, files->count, sizeof(key), compare_file_names))
		return NULL;
	return read_small_file(pmu->arena, contents, "%s/events/%s", pmu->folder, file);
}

static struct pmukit_error *add_alias(struct pmu *pmu, const struct string_vector *files,
                                      const char *name)
{
	struct pmu_alias alias = { .name = name, .scale = 1 };
	const char *scale, *unit, *per_package, *snapshot, *end = "";

	TRY(read_event_file(pmu, files, name, "", &alias.terms));
	if (!alias.terms || !*alias.terms)
		return error_new(PMUKIT_INVALID, "%s/events/%s is empty", pmu->folder, name);
	if (strlen(alias.terms) > MAX_ALIAS_LENGTH)
		return error_new(PMUKIT_LIMIT, "%s/events/%s is longer than the limit of %d bytes",
		                 pmu->folder, name, MAX_ALIAS_LENGTH);
	TRY(read_event_file(pmu, files, name, ".scale", &scale));
	TRY(read_event_file(pmu, files, name, ".unit", &unit));
	TRY(read_event_file(pmu, files, name, ".per-pkg", &per_package));
	TRY(read_event_file(pmu, files, name, ".snapshot", &snapshot));
	if (scale)
		alias.scale = scan_double(scale, &end);
	if (*end || !isfinite(alias.scale) || alias.scale <= 0)
		return error_new(PMUKIT_INVALID,
		                 "%s/events/%s.scale: '%.40s' is not a positive number",
		                 pmu->folder, name, scale);
	alias.unit = unit ? unit : "";
	alias.per_package = per_package && strcmp(per_package, "0") != 0;
	alias.snapshot = snapshot && strcmp(snapshot, "0") != 0;
	return vector_push(&pmu->aliases, alias);
}

static bool describes_another_event(const char *file)
{
	array_for_each(suffix, alias_suffixes)
		if (has_suffix(file, *suffix))
			return true;
	return false;
}

struct pmukit_error *pmu_load_aliases(struct pmu *pmu)
{
	AUTO_VECTOR struct string_vector files = { 0 };

	if (pmu->aliases_loaded || !pmu->folder)
		return NULL;
	pmu->aliases.count = 0;
	TRY(list_files(pmu, "events", MAX_EVENT_FILES, &files));
	vector_for_each(file, &files)
		if (!describes_another_event(*file))
			TRY(tolerate(pmu, add_alias(pmu, &files, *file)));
	pmu_sort_aliases(pmu);
	pmu->aliases_loaded = true;
	return NULL;
}
