#include "record/cgroups.h"

#include "count/cgroup.h"
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

struct pmukit_error *record_assign_cgroups(const struct string_vector *lists,
                                           const struct event_list *events, struct target *target)
{
	AUTO_VECTOR struct string_vector names = { 0 };
	AUTO_ARENA struct arena arena = { 0 };

	vector_for_each(list, lists) {
		char *rest = arena_string(&arena, *list);

		TRY_ALLOC(rest);
		while (rest)
			TRY(vector_push(&names, strsep(&rest, ",")));
	}
	if (names.count > 1 && names.count != events->selector_count)
		return error_new(
			PMUKIT_INVALID,
			"-G names %zu cgroups for %zu event%s; give one name, or one for each "
			"event, or tell cgroups apart with --all-cgroups",
			names.count, events->selector_count,
			events->selector_count == 1 ? "" : "s");
	for (size_t i = 0; names.count && i < events->selector_count; i++) {
		const char *name = names.items[names.count > 1 ? i : 0];

		if (*name)
			TRY(target_set_cgroup(target, i, name));
	}
	return NULL;
}

/* A cgroup's file handle is the id that samples have. */
static void add_cgroup(struct synthesis *synthesis, int folder, const char *path)
{
	union {
		struct file_handle head;
		char room[sizeof(struct file_handle) + sizeof(uint64_t)];
	} handle = { .head.handle_bytes = sizeof(uint64_t) };
	int mount;

	if (name_to_handle_at(folder, "", &handle.head, &mount, AT_EMPTY_PATH) < 0)
		return;

	size_t start = put_record_start(&synthesis->records, PERF_RECORD_CGROUP, 0);

	text_add_bytes(&synthesis->records, handle.room + sizeof(handle.head), sizeof(uint64_t));
	put_padded(&synthesis->records, path, sizeof(uint64_t));
	synthesis_end_record(synthesis, start);
}

static struct pmukit_error *add_children(int fd, const char *path, struct arena *arena,
                                         struct string_vector *paths)
{
	DIR *folder = fdopendir(dup(fd));
	struct pmukit_error *error = NULL;

	for (const struct dirent *entry; folder && !error && (entry = readdir(folder));) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;

		const char *child =
			arena_printf(arena, "%s/%s", path[1] ? path : "", entry->d_name);

		error = child ? vector_push(paths, child) : error_no_memory();
	}
	if (folder)
		closedir(folder);
	return error;
}

struct pmukit_error *synthesize_cgroups(struct synthesis *synthesis, struct notices *notices)
{
	AUTO_VECTOR struct string_vector paths = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_CLOSE int root = -1;
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = cgroup_open("/", &root);

	if (error)
		return notices_add(notices, NOTICE_MISSING_NAMES, NULL,
		                   "cgroups that exist already will have no names: %s",
		                   pmukit_error_message(error));
	TRY(vector_push(&paths, "/"));
	/* One that is removed meanwhile, or whose path is past PATH_MAX, fails to open. */
	for (size_t i = 0; i < paths.count; i++) {
		const char *path = paths.items[i];
		AUTO_CLOSE int fd =
			openat(root, path[1] ? path + 1 : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (fd < 0)
			continue;
		add_cgroup(synthesis, fd, path);
		TRY(add_children(fd, path, &arena, &paths));
	}
	return text_check(&synthesis->records);
}
