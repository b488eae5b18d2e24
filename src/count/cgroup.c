#include "count/cgroup.h"

#include "base/text.h"
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>

/* The controller is in version 2 unless a version 1 hierarchy has claimed it. */
static struct pmukit_error *find_hierarchy(struct text *path)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char line[8192];

	if (!mounts)
		return error_system(errno, "cannot read /proc/self/mounts");
	while (getmntent_r(mounts, &mount, line, sizeof(line))) {
		bool claimed = !strcmp(mount.mnt_type, "cgroup") && hasmntopt(&mount, "perf_event");

		if (claimed || (!path->length && !strcmp(mount.mnt_type, "cgroup2"))) {
			text_truncate(path, 0);
			text_add(path, mount.mnt_dir);
		}
	}
	endmntent(mounts);
	TRY(text_check(path));
	if (!path->length)
		return error_new(PMUKIT_UNSUPPORTED, "no cgroup file system is mounted; as root: "
		                                     "mount -t cgroup2 none /sys/fs/cgroup");
	return NULL;
}

struct pmukit_error *cgroup_open(const char *name, int *fd)
{
	AUTO_TEXT struct text path = { 0 };

	TRY(find_hierarchy(&path));
	text_printf(&path, "/%s", name + strspn(name, "/"));
	TRY(text_check(&path));
	*fd = open(path.data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *fd < 0 ? error_system(errno, "cannot open cgroup '%s' at %s", name, path.data)
	               : NULL;
}
