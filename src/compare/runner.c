#include "compare/runner.h"

#include "base/text.h"
#include "compare/pinning.h"
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <string.h>

#define DEFAULT_EVENTS "task-clock,page-faults,context-switches,cycles,instructions"
#define BLANKS " \t"
#define KIBIBYTE 1024
/* The floor varies by a few pages of the C library from one child to the next. */
#define FLOOR_SLACK_KIBIBYTES 128

static bool needs_shell(const char *command)
{
	static const char *const builtins[] = {
		":",    ".",      "cd",  "command", "eval",  "exec",
		"exit", "export", "set", "ulimit",  "umask", "wait"
	};
	const char *first = command + strspn(command, BLANKS);
	size_t length = strcspn(first, BLANKS);

	array_for_each(builtin, builtins)
		if (strlen(*builtin) == length && !strncmp(first, *builtin, length))
			return true;
	return strpbrk(command, "|&;<>()$`\\\"'*?[]#~{}!\n") || memchr(first, '=', length);
}

static bool take_name(const char *item, size_t length, const char *name, bool *is_named)
{
	bool matches = length == strlen(name) && !strncasecmp(item, name, length);

	*is_named |= matches;
	return matches;
}

/* Wall time and peak memory are no events, but may be named so as to gate on them. */
static struct pmukit_error *take_own_measures(struct runner *runner, const char *list,
                                              const char **rest)
{
	AUTO_TEXT struct text kept = { 0 };

	for (const char *item = list; *item; item += *item == ',') {
		size_t length = strcspn(item, ",");

		if (!take_name(item, length, WALL_TIME, &runner->names_time) &&
		    !take_name(item, length, PEAK_MEMORY, &runner->names_memory))
			text_printf(&kept, "%s%.*s", kept.length ? "," : "", (int)length, item);
		item += length;
	}
	TRY(text_check(&kept));
	TRY_ALLOC(*rest = arena_string(&runner->arena, text_string(&kept)));
	return NULL;
}

static struct pmukit_error *choose_events(struct runner *runner,
                                          const struct compare_options *options)
{
	struct measure_options *measure = &runner->measure;

	vector_for_each(list, &options->events) {
		const char *events;

		TRY(take_own_measures(runner, *list, &events));
		if (*events || !**list)
			TRY(vector_push(&measure->events, events));
	}
	runner->names_events = measure->events.count;
	vector_for_each(list, &options->metrics)
		TRY(vector_push(&measure->metrics, *list));
	if (runner->names_events || measure->metrics.count)
		return NULL;
	if (!options->simulates)
		return vector_push(&measure->events, DEFAULT_EVENTS);
	/* Caches and branches, which it would not judge, take as long again. */
	return options->is_gate ? vector_push(&measure->events, "instructions") : NULL;
}

static struct pmukit_error *choose_streams(struct runner *runner,
                                           const struct compare_options *options)
{
	int *streams = runner->job.supervisor.streams;

	runner->null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (runner->null_fd < 0)
		return error_system(errno, "cannot open /dev/null");
	/* Only the first run would find any input. */
	streams[STDIN_FILENO] = runner->null_fd;
	if (!options->show_output)
		streams[STDOUT_FILENO] = streams[STDERR_FILENO] = runner->null_fd;
	else if (options->keeps_stdout)
		streams[STDOUT_FILENO] = STDERR_FILENO;
	return NULL;
}

struct pmukit_error *runner_start(struct runner *runner, const struct sides *sides,
                                  const struct compare_options *options)
{
	vector_for_each(side, &sides->list)
		runner->uses_shell |= !side->path && needs_shell(side->label);
	runner->measure.inherit = true;
	runner->job.options.simulates = options->simulates;
	runner->job.options.simulated_regions = options->regions;
	runner->job.simulator.has_all_costs = compare_names_measures(options);
	runner->job.simulator.has_stacks = options->wants_stacks;
	runner->job.options.notify = runner->job.supervisor.notify = options->notify;
	TRY(choose_events(runner, options));
	if (options->simulates && (runner->names_time || runner->names_memory))
		return error_new(PMUKIT_INVALID,
		                 "time and memory are not simulated; drop --simulate");
	TRY(count_job_plan(&runner->job, &runner->measure));
	if (options->pin)
		TRY(pin_to_cpus(options->pin));
	TRY(supervisor_start(&runner->job.supervisor));
	TRY(orphans_start(&runner->orphans));
	return choose_streams(runner, options);
}

void runner_free(struct runner *runner)
{
	if (runner_is_interrupted(runner))
		orphans_end(&runner->orphans);
	orphans_free(&runner->orphans);
	close_at(&runner->null_fd);
	count_job_free(&runner->job);
	measure_options_free(&runner->measure);
	arena_free(&runner->arena);
}

struct pmukit_error *runner_find_memory_floor(struct runner *runner)
{
	AUTO(workload_free) struct workload workload = WORKLOAD_INIT;
	struct supervisor *supervisor = &runner->job.supervisor;
	/* This child goes the way of any workload, but a folder cannot be executed. */
	char *argv[] = { "/", NULL };

	TRY(workload_hold(&workload, supervisor, argv));
	TRY(workload_release(&workload));
	while (workload.pid) {
		poll(&(struct pollfd){ supervisor->signal_fd, POLLIN, 0 }, 1, -1);
		TRY(supervisor_poll(supervisor, &workload));
	}
	runner->memory_floor =
		MAX(runner->memory_floor, (double)workload.usage.ru_maxrss + FLOOR_SLACK_KIBIBYTES);
	return NULL;
}

void command_words_free(struct command_words *command)
{
	free(command->copy);
	vector_free(&command->words);
}

struct pmukit_error *runner_split(const struct runner *runner, const struct compare_side *side,
                                  struct command_words *command)
{
	char *rest = command->copy = strdup(side->label);

	TRY_ALLOC(rest);
	if (runner->uses_shell) {
		TRY(vector_push(&command->words, "/bin/sh"));
		TRY(vector_push(&command->words, "-c"));
		TRY(vector_push(&command->words, rest));
	} else {
		for (char *word; (word = strsep(&rest, BLANKS));)
			if (*word)
				TRY(vector_push(&command->words, word));
	}
	return vector_push(&command->words, NULL);
}

struct pmukit_error *runner_run(struct runner *runner, struct compare_side *side,
                                struct results *results)
{
	const char *command = side->label;
	AUTO(command_words_free) struct command_words split = { 0 };
	struct run_outcome outcome;

	TRY(runner_split(runner, side, &split));
	runner->job.options.command = split.words.items;
	runner->job.simulator.costs = &side->costs;

	struct pmukit_error *error = count_job_run(&runner->job, results, &outcome);

	runner->job.options.command = NULL;
	if (error || runner_is_interrupted(runner))
		return error;
	if (!outcome.started)
		return error_new(PMUKIT_INVALID, "'%s' is neither a command nor a saved result",
		                 command);
	if (outcome.status)
		return error_new(PMUKIT_INVALID, "'%s' failed with status %d%s", command,
		                 outcome.status,
		                 runner->job.supervisor.streams[STDERR_FILENO]
		                         ? "; --show-output shows what it prints"
		                         : "");
	TRY(orphans_take_new(&runner->orphans, &side->leaves_processes));
	side->jumps = runner->job.simulator.jumps;
	return results_finish(results, &runner->job.measurement);
}

struct pmukit_error *runner_check_path(struct runner *runner, struct compare_side *side)
{
	AUTO(results_free) struct results results = { 0 };
	double first = (double)side->jumps;

	runner->job.simulator.mode = SIMULATE_JUMPS;
	TRY(runner_run(runner, side, &results));
	runner->job.simulator.mode = SIMULATE_COUNTS;

	double spread = fabs((double)side->jumps - first) / first;

	side->repeats_jumps = !runner_is_interrupted(runner) && spread <= SAME_COUNT;
	side->jump_spread = side->repeats_jumps ? spread : 0;
	return NULL;
}

static struct pmukit_error *record_row(const struct runner *runner, const struct count_row *row,
                                       struct compare_side *side, struct arena *arena)
{
	struct measure model = measure_of(&row->value, row->metric);

	model.reason = row->cause;
	model.is_named |= runner->names_events && row->event &&
	                  row->event->selector < runner->job.measurement.named_selectors;
	return side_record(side, arena, &model, row->value.value);
}

struct pmukit_error *runner_record(const struct runner *runner, const struct results *results,
                                   struct compare_side *side, struct arena *arena)
{
	const char *simulator = runner->job.measurement.backend->simulator;
	struct measure time = { .name = WALL_TIME,
		                .unit = "s",
		                .better = BETTER_LOWER,
		                .coverage = 1,
		                .is_named = runner->names_time };
	struct measure memory = { .name = PEAK_MEMORY,
		                  .unit = "bytes",
		                  .better = BETTER_LOWER,
		                  .coverage = 1,
		                  .step = getpagesize(),
		                  .is_named = runner->names_memory };

	if (results->peak_kibibytes.mean <= runner->memory_floor)
		memory.reason = "too small to tell from the memory of the process that starts the "
				"command";
	/* Under a simulator, these two would be its own. */
	if (!simulator) {
		TRY(side_record(side, arena, &time, results->elapsed.mean / 1e9));
		TRY(side_record(side, arena, &memory, results->peak_kibibytes.mean * KIBIBYTE));
	} else if (!side->simulator) {
		TRY_ALLOC(side->simulator = arena_string(arena, simulator));
	}
	vector_for_each(row, &results->rows)
		TRY(record_row(runner, row, side, arena));
	vector_for_each(costs, &side->costs)
		costs_end_run(costs);
	side->runs++;
	return NULL;
}
