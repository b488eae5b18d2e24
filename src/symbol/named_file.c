#include "symbol/named_file.h"

#include "base/file.h"
#include "base/scan.h"
#include <errno.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#define MOST_HOLE_BYTES (256 << 20)

/* Their files look regular, but opening one may have effects, and reading may take or never end. */
static bool is_kernel_file(const char *path)
{
	static const uint32_t kinds[] = { PROC_SUPER_MAGIC,   SYSFS_MAGIC,         DEBUGFS_MAGIC,
		                          TRACEFS_MAGIC,      SECURITYFS_MAGIC,    SELINUX_MAGIC,
		                          CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC, BPF_FS_MAGIC,
		                          EFIVARFS_MAGIC,     XENFS_SUPER_MAGIC,   NSFS_MAGIC };
	struct statfs system;

	if (statfs(path, &system) < 0)
		return false;
	array_for_each(kind, kinds)
		if ((uint32_t)system.f_type == *kind)
			return true;
	return false;
}

struct pmukit_error *named_file_open(const char *path, int *fd, struct stat *status)
{
	if (is_kernel_file(path))
		return error_new(PMUKIT_INVALID,
		                 "%s is an interface of the kernel, not a stored file", path);
	TRY(file_open_regular(path, fd));
	if (fstat(*fd, status) < 0)
		return error_system(errno, "cannot read %s", path);
	/* It may have been swapped since it was checked. */
	return S_ISREG(status->st_mode)
	               ? NULL
	               : error_new(PMUKIT_INVALID, "%s is not a regular file", path);
}

struct pmukit_error *named_file_check_holes(int fd, const struct stat *status, const char *path)
{
	off_t holes = 0;

	/* A file system that compresses also uses few blocks, so this alone proves nothing. */
	if (status->st_size / 512 - status->st_blocks <= MOST_HOLE_BYTES / 512)
		return NULL;
	for (off_t at = 0; (at = lseek(fd, at, SEEK_HOLE)) >= 0 && at < status->st_size;) {
		off_t data = lseek(fd, at, SEEK_DATA), end = data > at ? data : status->st_size;

		holes += end - at;
		at = end;
	}
	if (holes <= MOST_HOLE_BYTES)
		return NULL;
	return error_new(PMUKIT_LIMIT,
	                 "%s is a sparse file with more than the limit of %d MiB of holes", path,
	                 MOST_HOLE_BYTES >> 20);
}

static bool ran_sudo(uid_t user)
{
	uint64_t caller;

	return geteuid() == 0 && parse_u64(secure_getenv("SUDO_UID") ?: "", &caller) &&
	       caller == user;
}

bool named_file_has_trusted_owner(const struct stat *status, const char *recording_path)
{
	struct stat recording;

	return status->st_uid == 0 || status->st_uid == geteuid() || ran_sudo(status->st_uid) ||
	       (stat(recording_path, &recording) == 0 && status->st_uid == recording.st_uid);
}
