#include "machine/tracefs.h"

#include "base/file.h"
#include "machine/state.h"
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>

#define USUAL_MOUNT "/sys/kernel/tracing"
#define MOUNT_COMMAND "mount -t tracefs nodev " USUAL_MOUNT
/* Its files are closed to "others" whatever the mode, so a user needs the group. */
#define GROUP_OPTIONS "gid=$(id -g),mode=750"

DEFINE_AUTO_POINTER(endmntent, FILE)

struct search {
	struct machine *machine;
	struct arena *arena; /* For all but what is found: a machine may be searched many times. */
	const char *mount;   /* On the machine; NULL until one is found. */
	const char *events;  /* The events folder, with the sysroot. */
	const char *denied;  /* The first mount that could not be read. */
};

static struct pmukit_error *try_mount(struct search *search, const char *parent, const char *suffix)
{
	struct arena *arena = search->arena;
	const char *mount = arena_printf(arena, "%s%s", parent, suffix);

	TRY_ALLOC(mount);
	TRY_ALLOC(search->events =
	                  arena_printf(arena, "%s%s/events", search->machine->root, mount));

	AUTO_CLOSE int fd = open(search->events, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		search->mount = mount;
	else if ((errno == EACCES || errno == EPERM) && !search->denied)
		search->denied = mount;
	return NULL;
}

static struct pmukit_error *try_mount_table(struct search *search)
{
	const char *path = arena_printf(search->arena, "%s/proc/mounts", search->machine->root);
	char line[2 * PATH_MAX];
	struct mntent entry;

	TRY_ALLOC(path);

	AUTO_POINTER(endmntent) FILE *table = setmntent(path, "re");

	while (table && !search->mount && getmntent_r(table, &entry, line, sizeof(line))) {
		if (strcmp(entry.mnt_type, "tracefs") == 0)
			TRY(try_mount(search, entry.mnt_dir, ""));
		else if (strcmp(entry.mnt_type, "debugfs") == 0)
			TRY(try_mount(search, entry.mnt_dir, "/tracing"));
	}
	return NULL;
}

static struct pmukit_error *error_diagnosed(enum pmukit_cause cause,
                                            const struct diagnosis *diagnosis)
{
	AUTO_TEXT struct text message = { 0 };

	text_add_diagnosis(&message, diagnosis);
	TRY(text_check(&message));
	return error_new(cause, "%s", text_string(&message));
}

static struct pmukit_error *explain_denial(const struct machine *machine, const char *mount,
                                           struct diagnosis *diagnosis)
{
	if (!machine->live)
		return error_new(PMUKIT_DENIED, "no permission to read the copy of tracefs in %s%s",
		                 machine->root, mount);
	text_printf(&diagnosis->cause, "no permission to read tracefs (%s)", mount);
	/* Through debugfs, the obstacle is debugfs's own mode, which is better left closed. */
	if (strstr(mount, "/debug/"))
		text_add(&diagnosis->fix, "run as root, or mount it for your group: "
		                          "sudo " MOUNT_COMMAND " -o " GROUP_OPTIONS);
	else
		text_printf(&diagnosis->fix,
		            "run as root, or open it to your group: "
		            "sudo mount -o remount," GROUP_OPTIONS " %s",
		            mount);
	return error_diagnosed(PMUKIT_DENIED, diagnosis);
}

static struct pmukit_error *explain_absence(struct machine *machine, struct diagnosis *diagnosis)
{
	const char *filesystems = machine_peek(machine, "/proc/filesystems");

	if (!machine->live) {
		text_add(&diagnosis->cause, "the sysroot has no copy of tracefs");
		text_printf(&diagnosis->fix, "tracepoints need %s" USUAL_MOUNT "/events",
		            machine->root);
	} else if (filesystems && !strstr(filesystems, "tracefs") &&
	           !strstr(filesystems, "debugfs")) {
		text_add(&diagnosis->cause, "this kernel has no tracefs");
		text_add(&diagnosis->fix, "tracepoints need one built with CONFIG_EVENT_TRACING");
	} else if (geteuid() == 0) {
		text_add(&diagnosis->cause, "tracefs is not mounted");
		text_add(&diagnosis->fix, "run: " MOUNT_COMMAND);
	} else {
		text_add(&diagnosis->cause, "tracefs is not mounted, and only root can mount it");
		text_add(&diagnosis->fix, "run: sudo " MOUNT_COMMAND " -o " GROUP_OPTIONS);
	}
	return error_diagnosed(PMUKIT_UNSUPPORTED, diagnosis);
}

static struct pmukit_error *locate(struct search *search, struct diagnosis *diagnosis)
{
	if (!search->machine->root)
		return error_new(
			PMUKIT_UNSUPPORTED,
			"a CPU model has no tracepoints: they come from a kernel's tracefs");
	TRY(try_mount(search, USUAL_MOUNT, ""));
	if (!search->mount)
		TRY(try_mount(search, "/sys/kernel/debug", "/tracing"));
	if (!search->mount && search->machine->live)
		TRY(try_mount_table(search));
	if (search->mount)
		return NULL;
	return search->denied ? explain_denial(search->machine, search->denied, diagnosis)
	                      : explain_absence(search->machine, diagnosis);
}

struct pmukit_error *tracefs_path(struct machine *machine, const char *name, struct text *path)
{
	AUTO_DIAGNOSIS struct diagnosis unused = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	struct search search = { .machine = machine, .arena = &arena };

	TRY(locate(&search, &unused));
	text_printf(path, "%s%s/%s", machine->root, search.mount, name);
	return text_check(path);
}

static struct pmukit_error *find_in_system(const struct search *search, const char *system,
                                           const char *name_glob, struct tracepoint_vector *found)
{
	AUTO_VECTOR struct string_vector names = { 0 };
	struct arena *arena = search->arena;

	TRY(list_optional_folder(arena, &names, "%s/%s", search->events, system));
	vector_for_each(name, &names) {
		struct tracepoint tracepoint;
		const char *id;

		if (fnmatch(name_glob, *name, FNM_CASEFOLD) != 0)
			continue;
		/* Control files such as "enable", and some of ftrace's own events, have no id. */
		TRY(read_small_file(arena, &id, "%s/%s/%s/id", search->events, system, *name));
		if (!id || !parse_u64(id, &tracepoint.id))
			continue;
		TRY_ALLOC(tracepoint.system = arena_string(&search->machine->arena, system));
		TRY_ALLOC(tracepoint.name = arena_string(&search->machine->arena, *name));
		TRY(vector_push(found, tracepoint));
	}
	return NULL;
}

struct pmukit_error *tracefs_find_or_diagnose(struct machine *machine, const char *system_glob,
                                              const char *name_glob,
                                              struct tracepoint_vector *found,
                                              struct diagnosis *diagnosis)
{
	AUTO_VECTOR struct string_vector systems = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	struct search search = { .machine = machine, .arena = &arena };

	TRY(locate(&search, diagnosis));
	TRY(folder_list(search.events, &arena, &systems));
	vector_for_each(system, &systems) {
		if (fnmatch(system_glob, *system, FNM_CASEFOLD) != 0)
			continue;

		struct pmukit_error *error = find_in_system(&search, *system, name_glob, found);

		if (error && pmukit_error_errno(error) == EACCES) {
			pmukit_error_free(error);
			return explain_denial(machine, search.mount, diagnosis);
		}
		TRY(error);
	}
	return NULL;
}

struct pmukit_error *tracefs_find(struct machine *machine, const char *system_glob,
                                  const char *name_glob, struct tracepoint_vector *found)
{
	AUTO_DIAGNOSIS struct diagnosis unused = { 0 };

	return tracefs_find_or_diagnose(machine, system_glob, name_glob, found, &unused);
}
