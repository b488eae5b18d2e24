#include "compare/runner.h"

#include "base/text.h"
#include "count/trial.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>

#define DEFAULT_EVENTS "task-clock,page-faults,context-switches,cycles,instructions"
#define BLANKS " \t"
#define KIBIBYTE 1024
/* The floor varies by a few pages of the C library from one child to the next. */
#define FLOOR_SLACK_KIBIBYTES 128

struct word_vector VECTOR_OF(char *);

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
                                          const struct compare_settings *settings)
{
	AUTO(event_list_free) struct event_list named = { 0 };

	vector_for_each(list, &settings->events) {
		const char *events;

		TRY(take_own_measures(runner, *list, &events));
		if (!*events && **list)
			continue;
		TRY(event_list_parse(&named, runner->context.platform, events));
		TRY(vector_push(&runner->settings.events, events));
	}
	runner->named_selectors = named.selector_count;
	vector_for_each(list, &settings->metrics)
		TRY(vector_push(&runner->settings.metrics, *list));
	return runner->settings.events.count || runner->settings.metrics.count
	               ? NULL
	               : vector_push(&runner->settings.events, DEFAULT_EVENTS);
}

static struct pmukit_error *choose_streams(struct runner *runner,
                                           const struct compare_settings *settings)
{
	int *streams = runner->context.supervisor.streams;

	runner->null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (runner->null_fd < 0)
		return error_system(errno, "cannot open /dev/null");
	/* Only the first run would find any input. */
	streams[STDIN_FILENO] = runner->null_fd;
	if (!settings->show_output)
		streams[STDOUT_FILENO] = streams[STDERR_FILENO] = runner->null_fd;
	else if (settings->format != COMPARE_TABLE && !settings->output_path)
		streams[STDOUT_FILENO] = STDERR_FILENO;
	return NULL;
}

struct pmukit_error *runner_start(struct runner *runner, const struct sides *sides,
                                  const struct compare_settings *settings)
{
	struct stat_context *context = &runner->context;

	vector_for_each(side, &sides->list)
		runner->uses_shell |= !side->path && needs_shell(side->label);
	context->is_forbidden = trial_is_killed_by_seccomp();
	runner->settings = (struct stat_settings){
		.inherit = true, .merge = true, .plan = !context->is_forbidden, .log_fd = -1
	};
	context->settings = &runner->settings;
	TRY(platform_open(&(struct platform_options){ 0 }, &context->platform));
	TRY(choose_events(runner, settings));
	context->supervisor.notify = print_notice;
	TRY(supervisor_start(&context->supervisor));
	TRY(orphans_start(&runner->orphans));
	TRY(choose_streams(runner, settings));
	TRY(target_resolve(&context->target, &runner->settings.target,
	                   platform_machine(context->platform)));
	return selection_make(&context->selection, &runner->settings, context->platform,
	                      &context->target);
}

void runner_free(struct runner *runner)
{
	if (runner_is_interrupted(runner))
		orphans_end(&runner->orphans);
	orphans_free(&runner->orphans);
	close_at(&runner->null_fd);
	supervisor_free(&runner->context.supervisor);
	selection_free(&runner->context.selection);
	target_free(&runner->context.target);
	platform_free_at(&runner->context.platform);
	stat_settings_free(&runner->settings);
	arena_free(&runner->arena);
}

struct pmukit_error *runner_find_memory_floor(struct runner *runner)
{
	AUTO(workload_free) struct workload workload = WORKLOAD_INIT;
	struct supervisor *supervisor = &runner->context.supervisor;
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

static struct pmukit_error *split_command(char *command, bool uses_shell, struct word_vector *words)
{
	if (uses_shell) {
		TRY(vector_push(words, "/bin/sh"));
		TRY(vector_push(words, "-c"));
		TRY(vector_push(words, command));
	} else {
		for (char *word; (word = strsep(&command, BLANKS));)
			if (*word)
				TRY(vector_push(words, word));
	}
	return vector_push(words, NULL);
}

struct pmukit_error *runner_run(struct runner *runner, struct compare_side *side,
                                struct results *results)
{
	const char *command = side->label;
	AUTO_VECTOR struct word_vector words = { 0 };
	AUTO_FREE char *copy = strdup(command);
	struct run_outcome outcome;

	TRY_ALLOC(copy);
	TRY(split_command(copy, runner->uses_shell, &words));
	runner->settings.command = words.items;

	struct pmukit_error *error = stat_run(&runner->context, results, &outcome);

	runner->settings.command = NULL;
	if (error || runner_is_interrupted(runner))
		return error;
	if (!outcome.started)
		return error_new(PMUKIT_INVALID, "'%s' is neither a command nor a saved result",
		                 command);
	if (outcome.status)
		return error_new(PMUKIT_INVALID, "'%s' failed with status %d%s", command,
		                 outcome.status,
		                 runner->context.supervisor.streams[STDERR_FILENO]
		                         ? "; --show-output shows what it prints"
		                         : "");
	TRY(orphans_take_new(&runner->orphans, &side->leaves_processes));
	return results_evaluate(results, &runner->context.selection, &runner->settings);
}

static struct pmukit_error *record_row(const struct runner *runner, const struct count_row *row,
                                       struct compare_side *side, struct arena *arena)
{
	struct measure model = { .name = row->name, .note = row->note, .is_named = true };

	if (row->metric) {
		model.unit = row->metric->metric->unit;
		model.coverage = row->metric->coverage;
		model.reason = row->metric->result.status == METRIC_OK ? NULL : row->reason;
		return side_record(side, arena, &model, row->metric->result.value);
	}
	model.is_named = row->event->selector < runner->named_selectors;
	model.unit = row->scale_unit;
	model.step = row->scale;
	model.coverage = row->count.status == COUNT_SCALED ? count_coverage(&row->count) : 1;
	model.reason = count_has_value(&row->count) ? NULL : row->reason ?: "never ran";
	return side_record(side, arena, &model, row->values.mean * row->scale);
}

struct pmukit_error *runner_record(const struct runner *runner, const struct results *results,
                                   struct compare_side *side, struct arena *arena)
{
	struct measure time = {
		.name = WALL_TIME, .unit = "s", .coverage = 1, .is_named = runner->names_time
	};
	struct measure memory = { .name = PEAK_MEMORY,
		                  .unit = "bytes",
		                  .coverage = 1,
		                  .step = getpagesize(),
		                  .is_named = runner->names_memory };

	if (results->peak_kibibytes.mean <= runner->memory_floor)
		memory.reason = "too small to tell from the memory of the process that starts the "
				"command";
	TRY(side_record(side, arena, &time, results->elapsed.mean / 1e9));
	TRY(side_record(side, arena, &memory, results->peak_kibibytes.mean * KIBIBYTE));
	vector_for_each(row, &results->rows)
		TRY(record_row(runner, row, side, arena));
	side->runs++;
	return NULL;
}
