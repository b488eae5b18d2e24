#include "record/pin.h"

#include "base/clock.h"
#include "base/scan.h"
#include "base/text.h"
#include "symbol/build_id.h"
#include "symbol/live_process.h"
#include "symbol/search.h"
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#define MOST_ANCESTORS 4

/* The ways to a mapped file, the surest first. */
enum route {
	BY_MAPPING,
	BY_ROOT,
	BY_THREAD_ROOT,
	BY_PROGRAM,
	BY_FIRST_ANCESTOR, /* A short command often has a parent that stays in its container. */
	BY_OWN_ROOT = BY_FIRST_ANCESTOR + MOST_ANCESTORS,
	ROUTE_COUNT
};

void known_parents_add(struct known_parents *parents, int32_t pid, int32_t parent)
{
	if (pid != parent)
		parents->links[(uint32_t)pid % KNOWN_PARENTS] = (struct parent_link){ pid, parent };
}

static int pin_by(const struct known_parents *parents, const struct task_record *mapping, int route)
{
	int32_t pid = route == BY_THREAD_ROOT ? mapping->tid : mapping->pid;

	if (route == BY_MAPPING)
		return process_pin_mapping(pid, mapping->start, mapping->length);
	if (route == BY_PROGRAM)
		return process_pin_program(pid);
	if (route == BY_OWN_ROOT)
		return open(mapping->name, O_PATH | O_CLOEXEC);
	for (int step = BY_FIRST_ANCESTOR; step <= route; step++) {
		const struct parent_link *link = &parents->links[(uint32_t)pid % KNOWN_PARENTS];

		if (link->pid != pid)
			return -1;
		pid = link->parent;
	}
	return process_pin_path(pid, mapping->name);
}

bool identify_pinned(int pinned, struct build_id *id)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = elf_file_open(descriptor_path(pinned).text, &file);

	*id = (struct build_id){ 0 };
	if (!error)
		elf_file_identify(&file, id);
	return id->size;
}

static bool has_mapped_inode(int pinned, const struct stat *status, const struct inode_id *inode,
                             bool is_in_process)
{
	struct statfs system;

	if (status->st_ino == inode->number &&
	    status->st_dev == makedev(inode->major, inode->minor))
		return true;
	if (fstatfs(pinned, &system) < 0)
		return false;

	/* These show another device than the kernel records, and an overlay maybe another inode. */
	bool is_overlay = system.f_type == OVERLAYFS_SUPER_MAGIC;

	return (is_overlay && is_in_process) ||
	       ((is_overlay || (uint32_t)system.f_type == BTRFS_SUPER_MAGIC) &&
	        (uint32_t)status->st_ino == (uint32_t)inode->number);
}

static bool is_mapped_file(int pinned, const struct task_record *mapping, int route,
                           bool is_appended_to)
{
	struct stat status;

	if (pinned < 0 || fstat(pinned, &status) < 0 || !S_ISREG(status.st_mode))
		return false;

	uint64_t modified = nanoseconds_of(status.st_mtim);
	bool is_unchanged = nanoseconds_of(status.st_ctim) <= mapping->time;

	if (!has_mapped_inode(pinned, &status, &mapping->inode,
	                      route == BY_ROOT && (is_unchanged || is_appended_to)))
		return false;
	if (is_appended_to || is_unchanged)
		return true;
	/* Once the process has gone, its inode may have been given to another file. */
	return route < BY_FIRST_ANCESTOR &&
	       (modified <= mapping->time || modified > clock_time(CLOCK_REALTIME));
}

int pin_by_inode(const struct known_parents *parents, const struct task_record *mapping,
                 bool is_appended_to)
{
	for (int route = 0; route < ROUTE_COUNT; route++) {
		int pinned = pin_by(parents, mapping, route);

		if (is_mapped_file(pinned, mapping, route, is_appended_to))
			return pinned;
		close_at(&pinned);
	}
	return -1;
}

int pin_by_id(const struct known_parents *parents, const struct task_record *mapping,
              const struct build_id *wanted)
{
	for (int route = 0; route < ROUTE_COUNT; route++) {
		int pinned = pin_by(parents, mapping, route);
		struct build_id id;

		if (pinned >= 0 && identify_pinned(pinned, &id) && build_id_equal(&id, wanted))
			return pinned;
		close_at(&pinned);
	}
	return -1;
}

PRINTF_LIKE(3, 4)
static int pin_with_id(int32_t pid, const struct build_id *id, const char *format, ...)
{
	AUTO_TEXT struct text path = { 0 };
	struct build_id found;
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&path, format, arguments);
	va_end(arguments);

	int pinned = process_pin_path(pid, text_string(&path));

	/* The host's debug packages are large, and can be installed again. */
	if (pinned >= 0 &&
	    !(skip_prefix(path.data, DEBUG_ROOT) && descriptor_is_at(pinned, path.data)) &&
	    identify_pinned(pinned, &found) && build_id_equal(&found, id))
		return pinned;
	close_at(&pinned);
	return -1;
}

int pin_debug_file(const struct task_record *mapping, int pinned, const struct build_id *id)
{
	static const char *const places[][2] = { { "", "" },
		                                 { "", ".debug/" },
		                                 { DEBUG_ROOT, "" } };
	AUTO_ELF_FILE struct elf_file file = { 0 };
	char text[BUILD_ID_TEXT_SIZE];

	build_id_format(id, text);
	pmukit_error_free(elf_file_open(descriptor_path(pinned).text, &file));

	const char *name = basename(mapping->name);
	const char *link = file.elf ? dwelf_elf_gnu_debuglink(file.elf, &(GElf_Word){ 0 }) : NULL;
	int debug = pin_with_id(mapping->pid, id, DEBUG_ROOT "/.build-id/%.2s/%s.debug", text,
	                        text + 2);

	array_for_each(place, places)
		if (debug < 0 && link && (strcmp(link, name) != 0 || place != places))
			debug = pin_with_id(mapping->pid, id, "%s%.*s%s%s", (*place)[0],
			                    (int)(name - mapping->name), mapping->name, (*place)[1],
			                    link);
	return debug;
}
