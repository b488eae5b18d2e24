#include "run/valgrind_files.h"

#include "base/file.h"
#include "base/scan.h"
#include "regions/simulated.h"
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#define MAX_LOG_SIZE ((size_t)16 << 20)
#define NEW "new"
#define KEPT "kept"

/* A sysroot needs a folder "proc". */
static const char *const subfolders[] = { NEW, KEPT, "proc" };

struct listing {
	struct string_vector names;
	const char *folder;
	struct arena arena;
};

static void listing_free(struct listing *listing)
{
	vector_free(&listing->names);
	arena_free(&listing->arena);
}

static struct pmukit_error *list(const struct valgrind_files *files, const char *subfolder,
                                 struct listing *listing)
{
	TRY_ALLOC(listing->folder =
	                  arena_printf(&listing->arena, "%s/%s", files->folder, subfolder));
	return folder_list(listing->folder, &listing->arena, &listing->names);
}

static struct pmukit_error *path_of(struct listing *listing, const char *name, const char **path)
{
	TRY_ALLOC(*path = arena_printf(&listing->arena, "%s/%s", listing->folder, name));
	return NULL;
}

struct pmukit_error *valgrind_files_create(struct valgrind_files *files)
{
	const char *parent = secure_getenv("TMPDIR");
	char path[PATH_MAX];

	/* The workload may change its folder, and Valgrind gives % a meaning. */
	if (!parent || *parent != '/' || strchr(parent, '%') || strlen(parent) > PATH_MAX / 2)
		parent = "/tmp";
	snprintf(path, sizeof(path), "%s/pmukit-XXXXXX", parent);
	if (!mkdtemp(path))
		return error_system(errno, "cannot make a folder in %s", parent);
	TRY_ALLOC(files->folder = strdup(path));
	array_for_each(subfolder, subfolders) {
		snprintf(path, sizeof(path), "%s/%s", files->folder, *subfolder);
		if (mkdir(path, 0700))
			return error_system(errno, "cannot make %s", path);
	}
	return NULL;
}

struct pmukit_error *valgrind_files_clear(struct valgrind_files *files)
{
	array_for_each(subfolder, subfolders) {
		AUTO(listing_free) struct listing listing = { 0 };
		const char *path;

		TRY(list(files, *subfolder, &listing));
		vector_for_each(name, &listing.names) {
			TRY(path_of(&listing, *name, &path));
			unlink(path);
		}
	}
	return NULL;
}

void valgrind_files_free(struct valgrind_files *files)
{
	char path[PATH_MAX];

	if (!files->folder)
		return;
	pmukit_error_free(valgrind_files_clear(files));
	array_for_each(subfolder, subfolders) {
		snprintf(path, sizeof(path), "%s/%s", files->folder, *subfolder);
		rmdir(path);
	}
	rmdir(files->folder);
	free(TAKE(files->folder));
}

struct pmukit_error *valgrind_files_keep(struct valgrind_files *files)
{
	AUTO(listing_free) struct listing listing = { 0 };
	char kept[PATH_MAX];
	const char *path;

	TRY(list(files, NEW, &listing));
	vector_for_each(name, &listing.names) {
		/* A process's last dump is counts.PID, and the others are counts.PID.NUMBER. */
		if (strchr(*name, '.') == strrchr(*name, '.'))
			continue;
		TRY(path_of(&listing, *name, &path));
		snprintf(kept, sizeof(kept), "%s/" KEPT "/%s.%zu", files->folder, *name,
		         files->kept++);
		if (rename(path, kept))
			return error_system(errno, "cannot rename %s", path);
	}
	return NULL;
}

static int line_length(const char *line)
{
	return (int)strcspn(line, "\n");
}

static struct pmukit_error *check_log(const char *log, bool has_failed)
{
	const char *lacking =
		strstr(log, "unhandled instruction") ?: strstr(log, "unimplemented insn");
	const char *place = lacking ? strstr(lacking, "   at 0x") : NULL;

	place = place ? strchr(place, ':') : NULL;
	/* A program may try an instruction to learn whether the CPU has it. */
	if (lacking && (has_failed || strstr(lacking, "default action of signal 4")))
		return error_new(
			PMUKIT_UNSUPPORTED,
			"the command uses an instruction that Valgrind cannot simulate, in%.*s "
			"(%.*s); build it for an older CPU, as without -march=native, or use a "
			"newer Valgrind",
			place ? line_length(place + 1) : INT_MAX,
			place ? place + 1 : " an unknown place", line_length(lacking), lacking);
	if (strstr(log, "debuginfo reader:") && strstr(log, "Giving up"))
		return error_new(PMUKIT_UNSUPPORTED,
		                 "Valgrind cannot read the command's debug information; build it "
		                 "with -gdwarf-4, or use a newer Valgrind");
	if (strstr(log, "post_signal): Assertion"))
		return error_new(PMUKIT_UNSUPPORTED,
		                 "Valgrind crashed on a signal that the command handled on another "
		                 "stack; keep it from getting the signal, or drop --simulate");
	if (strstr(log, "please report this bug to") && strstr(log, "host stacktrace:"))
		return error_new(PMUKIT_UNSUPPORTED,
		                 "Valgrind itself crashed on the command; use a newer Valgrind");
	return NULL;
}

/* From "scheduler: 1,012,027 event checks." */
static uint64_t find_jumps(const char *log)
{
	const char *end = strstr(log, " event checks");
	const char *at = end ? memrchr(log, ' ', (size_t)(end - log)) : NULL;
	uint64_t number = 0;

	for (; at && at < end; at++)
		if (ascii_is_digit(*at))
			number = 10 * number + (uint64_t)(*at - '0');
	return number;
}

struct run_reader {
	struct callgrind_sums *sums;
	struct valgrind_run *run;
	struct intern_table forked; /* The pids of children that executed no program. */
	size_t last_dumps;
};

static void run_reader_free(struct run_reader *reader)
{
	intern_table_free(&reader->forked);
}

static struct pmukit_error *read_log(struct run_reader *reader, const char *path, const char *pid,
                                     bool has_failed)
{
	AUTO_TEXT struct text contents = { 0 };
	uint32_t id;

	TRY(file_read(path, MAX_LOG_SIZE, &contents));

	const char *log = text_string(&contents);

	TRY(check_log(log, has_failed));
	reader->run->processes++;
	reader->run->jumps += find_jumps(log);
	reader->run->has_all_threads |= strstr(log, SIMULATED_ALL_THREADS_MARK) != NULL;
	/* Callgrind offers that tool whenever it starts a program. */
	return strstr(log, "callgrind_control")
	               ? NULL
	               : intern_add(&reader->forked, pid, strlen(pid), &id);
}

static struct pmukit_error *read_dumps(struct run_reader *reader, struct listing *listing)
{
	vector_for_each(name, &listing->names) {
		const char *pid = skip_prefix(*name, "counts."), *path;
		struct callgrind_dump dump;
		uint32_t id;

		if (!pid)
			continue;
		TRY(path_of(listing, *name, &path));
		TRY(callgrind_read(path, reader->sums, &dump));
		reader->last_dumps += !strchr(pid, '.');
		reader->run->lacks_counts |= !dump.is_whole;
		reader->run->has_fork_twice |=
			dump.is_first && intern_find(&reader->forked, pid, strcspn(pid, "."), &id);
	}
	return NULL;
}

struct pmukit_error *valgrind_files_read(struct valgrind_files *files, bool has_failed,
                                         struct callgrind_sums *sums, struct valgrind_run *run)
{
	AUTO(run_reader_free) struct run_reader reader = { sums, .run = run };
	AUTO(listing_free) struct listing new = { 0 };
	AUTO(listing_free) struct listing kept = { 0 };
	const char *path;

	*run = (struct valgrind_run){ 0 };
	TRY(list(files, NEW, &new));
	TRY(list(files, KEPT, &kept));
	vector_for_each(name, &new.names)
		if (skip_prefix(*name, "log.")) {
			TRY(path_of(&new, *name, &path));
			TRY(read_log(&reader, path, skip_prefix(*name, "log."), has_failed));
		}
	TRY(read_dumps(&reader, &new));
	TRY(read_dumps(&reader, &kept));
	run->lacks_counts |= !run->processes || reader.last_dumps != run->processes;
	return NULL;
}
