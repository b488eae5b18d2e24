#include "run/simulator.h"

#include "base/file.h"
#include "base/scan.h"
#include <errno.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define MAX_LOG_SIZE ((size_t)16 << 20)
/* The arguments and the environment are padded to a multiple of this, so the stack stays put. */
#define STACK_STEP 16384
#define PADDING_VARIABLE "PMUKIT_PADDING="
#define COUNTS_PREFIX "counts."
#define LOG_PREFIX "log."
/* A sysroot needs one, and with nothing in it the machine has no PMU or model of its own. */
#define EMPTY_FOLDER "proc"

static const char *const valgrind_words[] = {
	"valgrind",
	"--quiet",
	"--tool=cachegrind",
	"--command-line-only=yes",
	"--vgdb=no",
	"--sigill-diagnostics=yes",
	"--cache-sim=yes",
	"--branch-sim=yes",
	"--I1=32768,8,64",
	"--D1=32768,8,64",
	"--LL=8388608,16,64",
	"--fair-sched=try",
	"--trace-children=yes",
	/* So a child has a log only if it executed a program, which starts its counts anew. */
	"--child-silent-after-fork=yes",
};
#define GEOMETRY "32 KiB 8-way L1 and 8 MiB 16-way LLC"

#define CACHE(cache, operation, result) \
	EVENT_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
			     PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct simulated_event {
	enum event_kind kind;
	uint64_t config, columns;
} simulated_events[] = {
	{ EVENT_GENERIC, PERF_COUNT_HW_INSTRUCTIONS, BIT(CG_INSTRUCTIONS) },
	{ EVENT_GENERIC, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	  BIT(CG_CONDITIONAL) | BIT(CG_INDIRECT) },
	{ EVENT_GENERIC, PERF_COUNT_HW_BRANCH_MISSES,
	  BIT(CG_CONDITIONAL_MISSES) | BIT(CG_INDIRECT_MISSES) },
	{ EVENT_GENERIC, PERF_COUNT_HW_CACHE_REFERENCES,
	  BIT(CG_INSTRUCTION_L1_MISSES) | BIT(CG_READ_L1_MISSES) | BIT(CG_WRITE_L1_MISSES) },
	{ EVENT_GENERIC, PERF_COUNT_HW_CACHE_MISSES,
	  BIT(CG_INSTRUCTION_LL_MISSES) | BIT(CG_READ_LL_MISSES) | BIT(CG_WRITE_LL_MISSES) },
	{ CACHE(L1I, READ, ACCESS), BIT(CG_INSTRUCTIONS) },
	{ CACHE(L1I, READ, MISS), BIT(CG_INSTRUCTION_L1_MISSES) },
	{ CACHE(L1D, READ, ACCESS), BIT(CG_READS) },
	{ CACHE(L1D, READ, MISS), BIT(CG_READ_L1_MISSES) },
	{ CACHE(L1D, WRITE, ACCESS), BIT(CG_WRITES) },
	{ CACHE(L1D, WRITE, MISS), BIT(CG_WRITE_L1_MISSES) },
	{ CACHE(LL, READ, ACCESS), BIT(CG_READ_L1_MISSES) },
	{ CACHE(LL, READ, MISS), BIT(CG_READ_LL_MISSES) },
	{ CACHE(LL, WRITE, ACCESS), BIT(CG_WRITE_L1_MISSES) },
	{ CACHE(LL, WRITE, MISS), BIT(CG_WRITE_LL_MISSES) },
};

/* 0 if it cannot be simulated. */
static uint64_t columns_of(const struct event *event)
{
	array_for_each(known, simulated_events)
		if (event->kind == known->kind && event->attr.config == known->config)
			return known->columns;
	return 0;
}

static struct pmukit_error *open_events(struct counter_set *set, const struct target *target,
                                        struct counter_options options)
{
	(void)target;
	(void)options;
	vector_for_each(counter, &set->counters)
		counter->obstacle =
			!columns_of(counter->event)  ? "only instructions, branches and the L1 and "
						       "last-level caches are "
						       "simulated; drop --simulate"
			: counter->attr.exclude_user ? "only user code is simulated; drop :k"
						     : NULL;
	return NULL;
}

static struct pmukit_error *add_word(struct simulator *simulator, struct string_vector *words,
                                     const char *front, const char *back)
{
	const char *word = arena_printf(&simulator->arena, "%s%s", front, back);

	TRY_ALLOC(word);
	return vector_push(words, word);
}

static struct pmukit_error *keep_words(struct simulator *simulator, struct string_vector *words,
                                       char ***kept)
{
	TRY(vector_push(words, NULL));
	TRY_ALLOC(*kept = arena_copy(&simulator->arena, words->items,
	                             words->count * sizeof(char *)));
	return NULL;
}

/* Reading each variable takes instructions, and their length moves the stack. */
static struct pmukit_error *make_environment(struct simulator *simulator, char **command,
                                             char ***environment)
{
	static const char *const kept[] = { "PATH=", "HOME=", "LD_LIBRARY_PATH=", "VALGRIND_LIB=" };
	AUTO_VECTOR struct string_vector words = { 0 };
	AUTO_FREE char *folder = getcwd(NULL, 0);
	/* The stack has the program's path twice. */
	size_t used = strlen(command[0]);

	for (char **variable = environ; *variable; variable++)
		array_for_each(name, kept)
			if (skip_prefix(*variable, *name))
				TRY(vector_push(&words, *variable));
	TRY(add_word(simulator, &words, "PWD=", folder ?: "/"));
	TRY(vector_push(&words, "PYTHONHASHSEED=0"));
	TRY(vector_push(&words, "PERL_HASH_SEED=0"));
	vector_for_each(word, &words)
		used += strlen(*word) + 1 + sizeof(char *);
	for (char **word = command; *word; word++)
		used += strlen(*word) + 1 + sizeof(char *);

	const char *padding = arena_printf(&simulator->arena, PADDING_VARIABLE "%0*d",
	                                   (int)(STACK_STEP - used % STACK_STEP), 0);

	TRY_ALLOC(padding);
	TRY(vector_push(&words, padding));
	return keep_words(simulator, &words, environment);
}

static struct pmukit_error *remove_files(const struct simulator *simulator)
{
	AUTO_VECTOR struct string_vector names = { 0 };
	AUTO_ARENA struct arena arena = { 0 };

	TRY(folder_list(simulator->folder, &arena, &names));
	vector_for_each(name, &names) {
		const char *path = arena_printf(&arena, "%s/%s", simulator->folder, *name);

		TRY_ALLOC(path);
		unlink(path);
	}
	return NULL;
}

static struct pmukit_error *wrap(const struct backend *backend, char ***command,
                                 char ***environment)
{
	struct simulator *simulator = (struct simulator *)backend;
	AUTO_VECTOR struct string_vector words = { 0 };
	AUTO_TEXT struct text counts = { 0 }, log = { 0 };

	arena_free(&simulator->arena);
	TRY(remove_files(simulator));
	TRY(make_environment(simulator, *command, environment));
	array_for_each(word, valgrind_words)
		TRY(vector_push(&words, *word));
	text_printf(&counts, "%s/" COUNTS_PREFIX "%%p", simulator->folder);
	text_printf(&log, "%s/" LOG_PREFIX "%%p", simulator->folder);
	TRY(text_check(&counts) ?: text_check(&log));
	TRY(add_word(simulator, &words, "--cachegrind-out-file=", counts.data));
	TRY(add_word(simulator, &words, "--log-file=", log.data));
	TRY(vector_push(&words, "--"));
	for (char **word = *command; *word; word++)
		TRY(vector_push(&words, *word));
	return keep_words(simulator, &words, command);
}

static struct pmukit_error *check_log(const char *path)
{
	AUTO_TEXT struct text log = { 0 };

	TRY(file_read(path, MAX_LOG_SIZE, &log));

	const char *line = strstr(text_string(&log), "unhandled instruction");

	if (!line)
		return NULL;
	return error_new(
		PMUKIT_UNSUPPORTED,
		"the command uses an instruction that Valgrind cannot simulate (%.*s); build "
		"it for an older CPU, as without -march=native, or use a newer Valgrind",
		(int)strcspn(line, "\n"), line);
}

struct simulated_run {
	uint64_t totals[CG_COLUMNS];
	size_t finished, unfinished, forked;
};

static bool has_file(const struct string_vector *names, const char *prefix, const char *pid)
{
	char name[64];
	const char *key = name;

	snprintf(name, sizeof(name), "%s%s", prefix, pid);
	return bsearch(&key, names->items, names->count, sizeof(key), compare_file_names);
}

static struct pmukit_error *read_files(struct simulator *simulator, uint64_t columns,
                                       struct simulated_run *run)
{
	AUTO_VECTOR struct string_vector names = { 0 };

	TRY(folder_list(simulator->folder, &simulator->arena, &names));
	vector_for_each(name, &names) {
		const char *path =
			arena_printf(&simulator->arena, "%s/%s", simulator->folder, *name);
		const char *counted = skip_prefix(*name, COUNTS_PREFIX);
		const char *logged = skip_prefix(*name, LOG_PREFIX);

		TRY_ALLOC(path);
		if (counted) {
			TRY(cachegrind_read(path, run->totals, columns, &simulator->costs));
			run->finished++;
			run->forked += !has_file(&names, LOG_PREFIX, counted);
		} else if (logged) {
			TRY(check_log(path));
			run->unfinished += !has_file(&names, COUNTS_PREFIX, logged);
		}
	}
	return NULL;
}

static struct pmukit_error *collect(const struct backend *backend, struct counter_set *set)
{
	struct simulator *simulator = (struct simulator *)backend;
	const struct event *first = NULL;
	struct simulated_run run = { 0 };

	vector_for_each(counter, &set->counters)
		if (!first && !counter->obstacle)
			first = counter->event;
	function_costs_free(&simulator->costs);
	if (first)
		TRY_ALLOC(simulator->costs.event =
		                  arena_string(&simulator->costs.arena, first->name));
	TRY(read_files(simulator, first ? columns_of(first) : 0, &run));
	vector_for_each(counter, &set->counters) {
		if (!counter->obstacle && (!run.finished || run.unfinished))
			counter->obstacle =
				"a process left no counts: it did not start, was killed, or "
				"outlived the command";
		if (run.forked)
			counter->note = "too high: a child that is forked and executes no program "
					"also has its parent's counts from before the fork";
		/* There is no time in a simulation, but the count is whole. */
		vector_for_each(slot, &counter->slots)
			slot->latest = (struct reading){
				cachegrind_sum(run.totals, columns_of(counter->event)), 1, 1
			};
	}
	return NULL;
}

static struct pmukit_error *find_identity(struct text *identity)
{
	// NOLINTNEXTLINE(cert-env33-c): the command is fixed.
	FILE *answer = popen("valgrind --version 2>/dev/null", "re");
	char version[64] = "";
	struct utsname system;

	if (!answer)
		return error_system(errno, "cannot run valgrind");

	bool has_answer = fgets(version, sizeof(version), answer);

	pclose(answer);
	if (!has_answer || !skip_prefix(version, "valgrind-"))
		return error_new(PMUKIT_UNSUPPORTED,
		                 "--simulate needs Valgrind; install it, as with: "
		                 "sudo apt install valgrind");
	uname(&system);
	text_printf(identity, "%s on %s with a " GEOMETRY, trim(version), system.machine);
	return text_check(identity);
}

static struct pmukit_error *make_folder(struct simulator *simulator)
{
	const char *parent = secure_getenv("TMPDIR");
	AUTO_TEXT struct text path = { 0 };

	/* The workload may change its folder, and Valgrind gives % a meaning. */
	if (!parent || *parent != '/' || strchr(parent, '%'))
		parent = "/tmp";
	text_printf(&path, "%s/pmukit-XXXXXX", parent);
	TRY(text_check(&path));
	if (!mkdtemp(path.data))
		return error_system(errno, "cannot make a folder in %s", parent);
	TRY_ALLOC(simulator->folder = strdup(path.data));
	text_add(&path, "/" EMPTY_FOLDER);
	TRY(text_check(&path));
	return mkdir(path.data, 0700) ? error_system(errno, "cannot make %s", path.data) : NULL;
}

struct pmukit_error *simulator_open(struct simulator *simulator)
{
	TRY(find_identity(&simulator->identity));
	TRY(make_folder(simulator));
	simulator->backend = kernel_backend;
	simulator->backend.has_pmu = false;
	simulator->backend.open = open_events;
	simulator->backend.simulator = simulator->identity.data;
	simulator->backend.sysroot = simulator->folder;
	simulator->backend.default_events =
		"instructions,branches,branch-misses,L1-dcache-loads,L1-dcache-load-misses,"
		"cache-references,cache-misses";
	simulator->backend.wrap = wrap;
	simulator->backend.collect = collect;
	return NULL;
}

void simulator_free(struct simulator *simulator)
{
	if (simulator->folder) {
		const char *empty =
			arena_printf(&simulator->arena, "%s/" EMPTY_FOLDER, simulator->folder);

		pmukit_error_free(remove_files(simulator));
		rmdir(empty ?: simulator->folder);
		rmdir(simulator->folder);
	}
	free(simulator->folder);
	text_free(&simulator->identity);
	function_costs_free(&simulator->costs);
	arena_free(&simulator->arena);
}
