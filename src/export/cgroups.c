#include "export/cgroups.h"

#include "output/openmetrics.h"
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

static void match_free(struct cgroup_match *match)
{
	free(match->path);
	text_free(&match->label);
}

void cgroup_matches_free(struct cgroup_matches *matches)
{
	vector_for_each(match, matches)
		match_free(match);
	vector_free(matches);
}

/* Writes a pattern with one slash before each part, so that a cgroup has one name. */
static struct pmukit_error *add_pattern(struct text *path, const char *pattern)
{
	AUTO_FREE char *copy = strdup(pattern);
	char *rest = copy;

	TRY_ALLOC(copy);
	for (const char *part; (part = strsep(&rest, "/"));) {
		if (!strcmp(part, ".."))
			return error_new(PMUKIT_INVALID,
			                 "-G %s: name a cgroup from the root, without '..'",
			                 pattern);
		if (*part && strcmp(part, ".") != 0)
			text_printf(path, "/%s", part);
	}
	return text_check(path);
}

static struct pmukit_error *add_match(struct cgroup_matches *matches, const char *path,
                                      size_t root_length)
{
	const char *name = path + root_length;
	struct stat status;

	/* A pattern such as ".*" also matches the entries "." and "..". */
	for (const char *dot = name; (dot = strstr(dot, "/.")); dot++)
		if (strcspn(dot + 1, "/") == MIN(strspn(dot + 1, "."), 2))
			return NULL;
	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return NULL;
	TRY(vector_push(matches, (struct cgroup_match){ .inode = status.st_ino }));

	struct cgroup_match *match = vector_last(matches);

	TRY_ALLOC(match->path = strdup(path));
	openmetrics_add_label(&match->label, "cgroup", *name ? name : "/");
	return text_check(&match->label);
}

static struct pmukit_error *match_pattern(int root_fd, const char *pattern,
                                          struct cgroup_matches *matches)
{
	AUTO_TEXT struct text path = { 0 };
	AUTO(globfree) glob_t found = { 0 };

	text_printf(&path, "/proc/self/fd/%d", root_fd);

	size_t root_length = path.length;

	TRY(add_pattern(&path, pattern));
	/* Backslashes are common in systemd's names. */
	if (glob(path.data, GLOB_ONLYDIR | GLOB_NOESCAPE | GLOB_NOSORT, NULL, &found) ==
	    GLOB_NOSPACE)
		return error_no_memory();
	for (size_t i = 0; i < found.gl_pathc; i++)
		TRY(add_match(matches, found.gl_pathv[i], root_length));
	return NULL;
}

static int compare_inodes(const void *first, const void *second)
{
	const struct cgroup_match *a = first, *b = second;

	return COMPARE(a->inode, b->inode);
}

struct pmukit_error *cgroups_match(int root_fd, const struct string_vector *patterns,
                                   struct cgroup_matches *matches)
{
	size_t kept = 0;

	vector_for_each(pattern, patterns)
		TRY(match_pattern(root_fd, *pattern, matches));
	vector_sort(matches, compare_inodes);
	vector_for_each(match, matches) {
		if (kept && matches->items[kept - 1].inode == match->inode)
			match_free(match);
		else
			matches->items[kept++] = *match;
	}
	matches->count = kept;
	return NULL;
}

bool cgroup_matches_have(const struct cgroup_matches *matches, ino_t inode,
                         const struct text *label)
{
	if (!matches->count)
		return false;

	const struct cgroup_match *match =
		bsearch(&(struct cgroup_match){ .inode = inode }, matches->items, matches->count,
	                sizeof(*match), compare_inodes);

	/* Version 1 lets a cgroup be renamed. */
	return match && !strcmp(match->label.data, label->data);
}
