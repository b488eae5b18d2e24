#include "run/simulator.h"

#include "base/scan.h"
#include "regions/simulated.h"
#include <errno.h>
#include <stdio.h>
#include <sys/utsname.h>

/* The arguments and the environment are padded to a multiple of this, so the stack stays put. */
#define STACK_STEP 16384
#define PADDING_VARIABLE "PMUKIT_PADDING="
#define MOST_CALLERS "48"
#define GEOMETRY "32 KiB 8-way L1 and 8 MiB 16-way LLC"

static const char *const valgrind_words[] = {
	"valgrind",
	"--command-line-only=yes",
	"--vgdb=no",
	"--sigill-diagnostics=yes",
	"--stats=yes",
	"--fair-sched=try",
	"--trace-children=yes",
};

static const char *const counting_words[] = {
	"--tool=callgrind",
	"--compress-pos=no",
	"--separate-recs=1",
	"--I1=32768,8,64",
	"--D1=32768,8,64",
	"--LL=8388608,16,64",
	/* A dump resets the counts, which a child would otherwise inherit. */
	"--dump-before=fork",
	"--dump-before=_Fork",
	"--dump-before=vfork",
	"--dump-before=clone",
	"--dump-before=__clone",
	/* And an exec would lose them. */
	"--dump-before=execve",
	"--dump-before=execveat",
	"--dump-before=fexecve",
};

/* Callgrind translates code with these settings, and the number of jumps depends on them. */
static const char *const jump_words[] = {
	"--tool=none",
	"--vex-guest-chase=no",
	"--vex-iropt-unroll-thresh=0",
};

/* They say which code runs. */
static const char *const kept_variables[] = {
	"PATH=",       "HOME=",       "VALGRIND_LIB=", "LD_LIBRARY_PATH=",
	"LD_PRELOAD=", "PYTHONPATH=", "PYTHONHOME=",   "PERL5LIB=",
	"RUBYLIB=",    "NODE_PATH=",  "CLASSPATH=",
};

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
	AUTO_VECTOR struct string_vector words = { 0 };
	AUTO_FREE char *folder = getcwd(NULL, 0);
	/* The stack has the program's path twice. */
	size_t used = strlen(command[0]);

	for (char **variable = environ; *variable; variable++)
		array_for_each(name, kept_variables)
			if (skip_prefix(*variable, *name))
				TRY(vector_push(&words, *variable));
	TRY(add_word(simulator, &words, "PWD=", folder ?: "/"));
	TRY(vector_push(&words, "PYTHONHASHSEED=0"));
	TRY(vector_push(&words, "PERL_HASH_SEED=0"));
	/* Go would preempt with signals on another stack, on which Callgrind can crash. */
	TRY(vector_push(&words, "GODEBUG=asyncpreemptoff=1"));
	if (simulator->regions)
		TRY(add_word(simulator, &words, SIMULATED_REGIONS_VARIABLE "=",
		             simulator->regions));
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

static struct pmukit_error *add_path(struct simulator *simulator, struct string_vector *words,
                                     const char *option, const char *pattern)
{
	const char *word = arena_printf(&simulator->arena, "%s=%s/%s", option,
	                                simulator->files.folder, pattern);

	TRY_ALLOC(word);
	return vector_push(words, word);
}

static struct pmukit_error *add_counting_words(struct simulator *simulator,
                                               const struct event_list *events,
                                               struct string_vector *words)
{
	uint64_t columns = 0;

	vector_for_each(event, &events->events)
		columns |= columns_of(event);
	array_for_each(word, counting_words)
		TRY(vector_push(words, *word));
	/* Together, these two double the time. */
	TRY(add_word(simulator, words, "--cache-sim=", columns & CG_CACHE_COLUMNS ? "yes" : "no"));
	TRY(add_word(simulator, words,
	             "--branch-sim=", columns & CG_BRANCH_COLUMNS ? "yes" : "no"));
	if (simulator->regions)
		TRY(vector_push(words, "--collect-atstart=no"));
	if (simulator->has_stacks)
		TRY(vector_push(words, "--separate-callers=" MOST_CALLERS));
	return add_path(simulator, words, "--callgrind-out-file", VALGRIND_DUMP_PATTERN);
}

static struct pmukit_error *wrap(const struct backend *backend, const struct event_list *events,
                                 char ***command, char ***environment)
{
	struct simulator *simulator = (struct simulator *)backend;
	AUTO_VECTOR struct string_vector words = { 0 };

	arena_free(&simulator->arena);
	TRY(valgrind_files_clear(&simulator->files));
	TRY(make_environment(simulator, *command, environment));
	if (simulator->mode == SIMULATE_NOTHING)
		return NULL;
	array_for_each(word, valgrind_words)
		TRY(vector_push(&words, *word));
	if (simulator->mode == SIMULATE_COUNTS)
		TRY(add_counting_words(simulator, events, &words));
	else
		array_for_each(word, jump_words)
			TRY(vector_push(&words, *word));
	TRY(add_path(simulator, &words, "--log-file", VALGRIND_LOG_PATTERN));
	TRY(vector_push(&words, "--"));
	for (char **word = *command; *word; word++)
		TRY(vector_push(&words, *word));
	return keep_words(simulator, &words, command);
}

static struct pmukit_error *tend(const struct backend *backend)
{
	return valgrind_files_keep(&((struct simulator *)backend)->files);
}

static void sums_free(struct callgrind_sums *sums)
{
	vector_free(&sums->events);
}

static struct pmukit_error *choose_costs(struct simulator *simulator, const struct counter_set *set,
                                         struct callgrind_sums *sums)
{
	/* So that they stay in place. */
	TRY(vector_reserve(simulator->costs, simulator->costs->count + set->counters.count));
	vector_for_each(counter, &set->counters) {
		struct callgrind_event event = { .columns = columns_of(counter->event) };
		bool is_new = simulator->has_all_costs || !sums->events.count;

		if (counter->obstacle || !is_new)
			continue;
		TRY(costs_obtain(simulator->costs, counter->event->name, &event.costs));
		vector_for_each(earlier, &sums->events)
			is_new &= earlier->costs != event.costs;
		if (is_new)
			TRY(vector_push(&sums->events, event));
	}
	return NULL;
}

static const char *obstacle_of(const struct simulator *simulator, const struct valgrind_run *run,
                               const struct callgrind_sums *sums)
{
	if (run->lacks_counts)
		return "a process left no counts: it did not start, was killed, or outlived the "
		       "command";
	if (run->has_all_threads)
		return "a simulated region counts only its own thread; drop "
		       "PMUKIT_REGIONS_ALL_THREADS and begin it in each thread, or drop --regions";
	if (simulator->regions && !sums->totals[CG_INSTRUCTIONS])
		return "the command began no such region, or its libpmukit is older or was built "
		       "without Valgrind's headers; check the names, or drop --regions";
	return NULL;
}

static struct pmukit_error *collect(const struct backend *backend, struct counter_set *set,
                                    bool has_failed)
{
	struct simulator *simulator = (struct simulator *)backend;
	AUTO(sums_free) struct callgrind_sums sums = { .has_callers = simulator->has_stacks };
	struct valgrind_run run;

	if (simulator->costs && simulator->mode == SIMULATE_COUNTS)
		TRY(choose_costs(simulator, set, &sums));
	TRY(valgrind_files_read(&simulator->files, has_failed, &sums, &run));
	simulator->jumps = run.jumps;
	vector_for_each(counter, &set->counters) {
		counter->obstacle = counter->obstacle ?: obstacle_of(simulator, &run, &sums);
		if (run.has_fork_twice)
			counter->note = "too high: a child that was forked without the C library's "
					"symbols also has its parent's counts from before the fork";
		else if (sums.has_regions && !simulator->regions && counter == set->counters.items)
			counter->note = "of the whole program; --regions counts only its regions";
		/* There is no time in a simulation, but the count is whole. */
		vector_for_each(slot, &counter->slots)
			slot->latest = (struct reading){
				callgrind_sum(sums.totals, columns_of(counter->event)), 1, 1
			};
	}
	return NULL;
}

/* Valgrind shows one of a few fixed CPUs, by the host's features, and libraries pick code by it. */
static const char *describe_features(void)
{
#ifdef __x86_64__
	return __builtin_cpu_supports("avx2")  ? " (AVX2)"
	       : __builtin_cpu_supports("avx") ? " (AVX)"
	                                       : " (SSE)";
#else
	return "";
#endif
}

static struct pmukit_error *find_identity(struct text *identity, const char *regions)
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
	text_printf(identity, "%s (Callgrind) on %s%s with a " GEOMETRY, trim(version),
	            system.machine, describe_features());
	if (regions)
		text_printf(identity, ", only in %s%s", *regions ? "the regions " : "regions",
		            regions);
	return text_check(identity);
}

struct pmukit_error *simulator_open(struct simulator *simulator, const char *regions)
{
	TRY(find_identity(&simulator->identity, regions));
	TRY(valgrind_files_create(&simulator->files));
	simulator->regions = regions;
	simulator->backend = kernel_backend;
	simulator->backend.has_pmu = false;
	simulator->backend.open = open_events;
	simulator->backend.simulator = simulator->identity.data;
	simulator->backend.sysroot = simulator->files.folder;
	simulator->backend.default_events =
		"instructions,branches,branch-misses,L1-dcache-loads,L1-dcache-load-misses,"
		"cache-references,cache-misses";
	simulator->backend.wrap = wrap;
	simulator->backend.tend = tend;
	simulator->backend.collect = collect;
	return NULL;
}

void simulator_free(struct simulator *simulator)
{
	valgrind_files_free(&simulator->files);
	text_free(&simulator->identity);
	arena_free(&simulator->arena);
}
