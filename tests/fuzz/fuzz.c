#include "fuzz.h"

#include "base/file.h"
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

void fuzz_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
	abort();
}

bool succeeded(struct pmukit_error *error)
{
	if (!error)
		return true;
	REQUIRE(*pmukit_error_message(error));
	pmukit_error_free(error);
	return false;
}

char *fuzz_string(const uint8_t *data, size_t size)
{
	char *string = calloc(size + 1, 1);

	REQUIRE(string);
	return size ? memcpy(string, data, size) : string;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

static void remove_folder(void)
{
	nftw(fuzz_folder(), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_folder(void)
{
	static char folder[PATH_MAX];

	if (!*folder) {
		snprintf(folder, sizeof(folder), "%s/pmukit-fuzz-XXXXXX",
		         getenv("TMPDIR") ?: "/tmp");
		REQUIRE(mkdtemp(folder));
		atexit(remove_folder);
	}
	return folder;
}

const char *fuzz_file(const char *name, const void *data, size_t size)
{
	static char path[PATH_MAX];

	REQUIRE(snprintf(path, sizeof(path), "%s/%s", fuzz_folder(), name) < (int)sizeof(path));
	for (char *slash = path + strlen(fuzz_folder()); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}

	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	REQUIRE(fd >= 0 && succeeded(file_write_all(fd, data, size, path)));
	return path;
}
