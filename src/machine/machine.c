#include "base/file.h"
#include "base/scan.h"
#include "machine/state.h"
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define SMALL_FILE_LIMIT (1 << 20)

static bool has_folder(struct arena *arena, const char *root, const char *name)
{
	const char *path = arena_printf(arena, "%s/%s", root, name);
	struct stat status;

	return path && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static struct pmukit_error *set_sysroot(struct machine *machine, const char *sysroot)
{
	struct stat status;

	if (stat(sysroot, &status) < 0 || (S_ISDIR(status.st_mode) && access(sysroot, X_OK) < 0))
		return error_system(errno, "cannot open the sysroot '%s'", sysroot);
	if (!has_folder(&machine->arena, sysroot, "proc") &&
	    !has_folder(&machine->arena, sysroot, "sys"))
		return error_new(PMUKIT_INVALID,
		                 "'%s' is not a sysroot: expected a folder that holds a copy of a "
		                 "machine's proc/ or sys/",
		                 sysroot);

	size_t length = strlen(sysroot);

	while (length && sysroot[length - 1] == '/')
		length--;
	TRY_ALLOC(machine->root = arena_substring(&machine->arena, sysroot, length));
	return NULL;
}

struct pmukit_error *machine_open(const char *sysroot, struct machine **machine)
{
	AUTO_POINTER(machine_free) struct machine *opened = calloc(1, sizeof(*opened));

	TRY_ALLOC(opened);
	opened->root = "";
	opened->live = !sysroot;
	if (sysroot)
		TRY(set_sysroot(opened, sysroot));
	*machine = TAKE(opened);
	return NULL;
}

struct pmukit_error *machine_create(enum arch arch, const char *cpu_id, struct machine **machine)
{
	AUTO_POINTER(machine_free) struct machine *created = calloc(1, sizeof(*created));

	TRY_ALLOC(created);
	created->identity = (struct cpu_identity){ .arch = arch, .description = "", .flags = "" };
	created->topology.smt_active = true;
	created->identity_loaded = created->online_loaded = true;
	created->topology_loaded = created->pmus_loaded = true;
	if (cpu_id) {
		struct core_type type = { .cpu_id = arena_string(&created->arena, cpu_id) };

		TRY_ALLOC(type.cpu_id);
		TRY(vector_push(&created->identity.core_types, type));
	}
	*machine = TAKE(created);
	return NULL;
}

static void forget_pmus(struct machine *machine)
{
	vector_for_each(pmu, &machine->pmus)
		pmu_release(*pmu);
	vector_free(&machine->pmus);
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	forget_pmus(machine);
	vector_free(&machine->identity.core_types);
	arena_free(&machine->arena);
	free(machine);
}

bool machine_is_live(const struct machine *machine)
{
	return machine->live;
}

bool machine_has_files(const struct machine *machine)
{
	return machine->root != NULL;
}

struct arena *machine_arena(struct machine *machine)
{
	return &machine->arena;
}

struct pmukit_error *machine_pmus(struct machine *machine, const struct pmu_vector **pmus)
{
	if (!machine->pmus_loaded) {
		forget_pmus(machine);
		TRY(discover_pmus(machine));
		machine->pmus_loaded = true;
	}
	*pmus = &machine->pmus;
	return NULL;
}

struct pmukit_error *machine_add_pmu(struct machine *machine, const char *name, uint32_t type,
                                     struct pmu **pmu)
{
	const struct pmu_vector *existing;
	struct pmu *added = ARENA_NEW(&machine->arena, struct pmu, 1);

	TRY_ALLOC(added);
	TRY(machine_pmus(machine, &existing));
	*added = (struct pmu){
		.name = arena_string(&machine->arena, name),
		.type = type,
		.is_modelled = true,
		.loaded = true,
		.aliases_loaded = true,
		.arena = &machine->arena,
	};
	TRY_ALLOC(added->name);
	TRY(vector_push(&machine->pmus, added));
	*pmu = added;
	return NULL;
}

struct pmukit_error *ignore_missing_file(struct pmukit_error *error)
{
	if (!error_is_missing_file(error))
		return error;
	pmukit_error_free(error);
	return NULL;
}

static PRINTF_LIKE(4, 0) struct pmukit_error *read_under(const char *root, struct arena *arena,
                                                         const char **contents,
                                                         const char *path_format, va_list arguments)
{
	AUTO_TEXT struct text path = { 0 };
	AUTO_TEXT struct text bytes = { 0 };

	*contents = NULL;
	if (!root)
		return NULL;
	text_add(&path, root);
	text_vprintf(&path, path_format, arguments);
	TRY(text_check(&path));

	struct pmukit_error *error = file_read(text_string(&path), SMALL_FILE_LIMIT, &bytes);

	if (error)
		return ignore_missing_file(error);

	const char *text = text_string(&bytes);
	char *copy = arena_string(arena, text + byte_order_mark_length(text));

	TRY_ALLOC(copy);
	*contents = trim(copy);
	return NULL;
}

struct pmukit_error *read_small_file(struct arena *arena, const char **contents,
                                     const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);
	struct pmukit_error *error = read_under("", arena, contents, path_format, arguments);
	va_end(arguments);
	return error;
}

struct pmukit_error *machine_read(struct machine *machine, const char **contents,
                                  const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);
	struct pmukit_error *error =
		read_under(machine->root, &machine->arena, contents, path_format, arguments);
	va_end(arguments);
	return error;
}

const char *machine_peek(struct machine *machine, const char *path_format, ...)
{
	const char *contents;
	va_list arguments;

	va_start(arguments, path_format);
	pmukit_error_free(
		read_under(machine->root, &machine->arena, &contents, path_format, arguments));
	va_end(arguments);
	return contents;
}

struct pmukit_error *list_optional_folder(struct arena *arena, struct string_vector *names,
                                          const char *path_format, ...)
{
	AUTO_TEXT struct text path = { 0 };
	va_list arguments;

	va_start(arguments, path_format);
	text_vprintf(&path, path_format, arguments);
	va_end(arguments);
	TRY(text_check(&path));
	return ignore_missing_file(folder_list(text_string(&path), arena, names));
}

int machine_kernel_setting(struct machine *machine, const char *name, int fallback)
{
	const char *contents = machine_peek(machine, "/proc/sys/kernel/%s", name);
	int value;

	return contents && parse_int(contents, &value) ? value : fallback;
}
