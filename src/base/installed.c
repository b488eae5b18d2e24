#include "base/installed.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* The configured prefix is the folder that holds both of ours. */
static size_t prefix_length(void)
{
	const char *catalog = PMUKIT_CATALOG_DIR, *libexec = PMUKIT_LIBEXEC_DIR;
	size_t length = 0;

	for (size_t i = 0; catalog[i] && catalog[i] == libexec[i]; i++)
		if (catalog[i] == '/')
			length = i;
	return length;
}

static bool remove_suffix(char *string, const char *suffix)
{
	size_t length = strlen(string), suffix_length = strlen(suffix);

	if (length < suffix_length || strcmp(string + length - suffix_length, suffix) != 0)
		return false;
	string[length - suffix_length] = '\0';
	return true;
}

static bool try_path(struct text *path, const char *root, const char *folder, const char *name)
{
	text_truncate(path, 0);
	text_printf(path, "%s%s/%s", root, folder, name);
	return access(text_string(path), F_OK) == 0;
}

static bool find_near_executable(const char *folder, const char *name, struct text *path)
{
	/* Not allocated: a failure there would pass for a file that is not installed. */
	char place[PATH_MAX];
	char *slash = realpath("/proc/self/exe", place) ? strrchr(place, '/') : NULL;
	size_t prefix = prefix_length();

	if (!slash)
		return false;
	*slash = '\0';
	if (try_path(path, place, "", name))
		return true;
	/* Above any other folder lies no tree of ours, but perhaps one that anyone can write to. */
	if (!remove_suffix(place, &PMUKIT_LIBEXEC_DIR[prefix]) && !remove_suffix(place, "/bin"))
		return false;
	return try_path(path, place, folder + prefix, name);
}

struct pmukit_error *installed_path(const char *folder, const char *name, struct text *path)
{
	if (!find_near_executable(folder, name, path))
		try_path(path, "", folder, name);
	return text_check(path);
}

char *find_program(const char *command)
{
	const char *folders = getenv("PATH") ?: "/bin:/usr/bin";
	AUTO_TEXT struct text path = { 0 };

	if (strchr(command, '/'))
		return realpath(command, NULL);
	for (size_t length;; folders += length + 1) {
		length = strcspn(folders, ":");
		text_truncate(&path, 0);
		text_printf(&path, "%.*s%s%s", (int)length, folders, length ? "/" : "", command);
		if (access(text_string(&path), X_OK) == 0)
			return realpath(text_string(&path), NULL);
		if (!folders[length])
			return NULL;
	}
}
