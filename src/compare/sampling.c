#include "compare/sampling.h"

#include "base/clock.h"
#include "base/scan.h"
#include "count/trial.h"
#include "output/progress.h"
#include "profile/named_stacks.h"
#include "record/recorder.h"
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

/* A batch is one recording of several runs. The spread between batches gives the margins. */
#define BATCH_SECONDS 0.15
#define FEWEST_BATCHES 3
#define MOST_BATCHES 8
#define CLOCK_EVENT "cpu-clock"
/* In a batch. A sample with a stack takes over 8 KiB. */
#define MOST_SAMPLES 20000
#define MOST_SAMPLES_WITH_STACKS 1500
/* An event that is no more frequent than this in a batch gets as many samples as it may. */
#define RARE_EVENTS 200000.0
#define FEWEST_SAMPLES_IN_RUN 20
/* A recording follows one process and its children. This one's own samples go by its name. */
#define REPEATER_NAME "pmukit-repeat"
#define REPEATER_SCRIPT \
	"printf " REPEATER_NAME " > /proc/self/comm; left=$1; shift; " \
	"while [ $((left -= 1)) -ge 0 ]; do (exec \"$@\") || exit; done"

struct sampling {
	struct runner *runner;
	const struct compare_options *options;
	struct sampling_limits limits;
	struct notices *notices;
	VECTOR(struct compare_side *) sides;
	struct record_settings settings;
	const char *event;
	double period;
	size_t runs;  /* In a batch. */
	size_t turns; /* Done. Each is a batch of every side. */
	struct text stack;
	struct progress progress;
};

static void sampling_free(struct sampling *sampling)
{
	progress_finish(&sampling->progress);
	vector_free(&sampling->sides);
	record_settings_free(&sampling->settings);
	text_free(&sampling->stack);
}

struct batch {
	int fd;
	struct workload workload;
	struct target target;
	struct recorder recorder;
	struct analysis analysis;
	struct filter filter;
	struct named_stacks named;
};

static void batch_free(struct batch *batch)
{
	named_stacks_free(&batch->named);
	filter_free(&batch->filter);
	analysis_free(&batch->analysis);
	recorder_free(&batch->recorder);
	target_free(&batch->target);
	workload_free(&batch->workload);
	close_at(&batch->fd);
}

static struct pmukit_error *hold_runs(struct sampling *sampling, const struct compare_side *side,
                                      struct workload *workload)
{
	AUTO(command_words_free) struct command_words command = { 0 };
	char runs[32];
	char script[] = REPEATER_SCRIPT;
	char *repeater[] = { "/bin/sh", "-c", script, "sh", runs };

	snprintf(runs, sizeof(runs), "%zu", sampling->runs);
	if (sampling->runs > 1)
		array_for_each(word, repeater)
			TRY(vector_push(&command.words, *word));
	TRY(runner_split(sampling->runner, side, &command));
	TRY(workload_hold(workload, &sampling->runner->job.supervisor, command.words.items));
	workload->name = side->label;
	return NULL;
}

static struct pmukit_error *await_runs(struct runner *runner, struct batch *batch)
{
	struct supervisor *supervisor = &runner->job.supervisor;
	struct workload *workload = &batch->workload;

	while (workload->pid && !runner_is_interrupted(runner)) {
		TRY(recorder_step(&batch->recorder, supervisor->signal_fd, INT32_MAX));
		TRY(supervisor_poll(supervisor, workload));
	}
	TRY(workload_terminate(workload, supervisor));
	if (runner_is_interrupted(runner))
		return error_new(PMUKIT_INVALID, "interrupted");
	return workload->status ? error_new(PMUKIT_INVALID, "'%s' failed with status %d",
	                                    workload->name, workload->status)
	                        : NULL;
}

static struct pmukit_error *record_batch(struct sampling *sampling, const struct compare_side *side,
                                         struct batch *batch)
{
	struct platform *platform = sampling->runner->job.measurement.platform;
	struct recorder *recorder = &batch->recorder;

	TRY(target_resolve(&batch->target, &sampling->settings.target, platform_machine(platform)));
	TRY(hold_runs(sampling, side, &batch->workload));
	batch->target.workload_pid = batch->workload.pid;
	recorder->settings = &sampling->settings;
	recorder->target = &batch->target;
	recorder->writer.fd = batch->fd;
	recorder->writer.name = "the samples";
	TRY(recorder_open(recorder, platform));
	TRY(recorder_start(recorder));
	TRY(recorder_enable(recorder));
	TRY(workload_release(&batch->workload));
	TRY(await_runs(sampling->runner, batch));
	TRY(recorder_finish(recorder));
	return notices_have(&recorder->notices, NOTICE_LOST_DATA)
	               ? notices_add(sampling->notices, NOTICE_LOST_DATA, NULL,
	                             "samples were lost, so the functions' counts are too low")
	               : NULL;
}

/* It also adds the function's name to the stack. */
static struct pmukit_error *find_function(const struct place_table *table, uint32_t site,
                                          struct text *stack, struct costs *costs, uint32_t *id)
{
	const struct place *place = &table->places.items[table->sites.items[site].place];
	struct function_cost function = { place_name(place), place->dso, .is_named = true };
	char address[sizeof("0x") + 16];

	if (!function.name && *place->dso != '[') {
		snprintf(address, sizeof(address), "0x%" PRIx64, place->address);
		function.name = address;
		function.is_named = false;
	}
	function.name = function.name ?: UNKNOWN_NAME;
	text_add_bytes(stack, function.name, strlen(function.name) + 1);
	return costs_find_function(costs, function, id);
}

static struct pmukit_error *add_stack(struct sampling *sampling, const struct named_stacks *named,
                                      const struct named_stack *stack, struct costs *costs)
{
	const struct place_table *table = &named->places;
	const struct site *own = &table->sites.items[stack->own_site];
	struct line_cost line = { .line = own->line_number,
		                  .file = name_of_id(table, own->source_file) };
	double count = (double)stack->period / (double)sampling->runs;
	struct text *names = &sampling->stack;
	struct cost *cost;
	uint32_t caller;

	text_truncate(names, 0);
	TRY(find_function(table, stack->own_site, names, costs, &line.function));
	costs->functions.items[line.function].cost.pending += count;
	costs->samples += stack->samples;
	if (line.line) {
		TRY(costs_find_line(costs, line, &cost));
		cost->pending += count;
	}
	if (!sampling->options->wants_stacks)
		return NULL;
	for (uint32_t i = 1; i < stack->depth; i++)
		TRY(find_function(table, named->sites.items[stack->first + i], names, costs,
		                  &caller));
	TRY(text_check(names));
	TRY(costs_find_stack(costs, names->data, names->length, &cost));
	cost->pending += count;
	return NULL;
}

static struct pmukit_error *sample_batch(struct sampling *sampling, struct compare_side *side)
{
	AUTO(batch_free)
	struct batch batch = { .fd = memfd_create("samples", MFD_CLOEXEC),
		               .workload = WORKLOAD_INIT };
	const struct stack_options options = {
		.counting = { sampling->options->wants_stacks ? PROFILE_STACKS : PROFILE_FLAT,
		              .merges_threads = true },
		.naming = { .source_lines = true }
	};
	struct costs *costs;
	char path[32];

	if (batch.fd < 0)
		return error_system(errno, "cannot make a file for the samples");
	TRY(record_batch(sampling, side, &batch));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", batch.fd);
	TRY(analysis_open(&batch.analysis, path, &(struct symbol_options){ 0 }));
	TRY(named_stacks_read(&batch.named, &batch.analysis, &batch.filter, &options));
	TRY(costs_obtain(&side->costs, sampling->event, &costs));
	vector_for_each(stack, &batch.named.stacks)
		if (strcmp(name_of_id(&batch.named.places, stack->comm), REPEATER_NAME) != 0)
			TRY(add_stack(sampling, &batch.named, stack, costs));
	costs_end_run(costs);
	return NULL;
}

static double mean_of(const struct compare_side *side, const char *name)
{
	const struct measure *measure = side_find(side, name);
	double mean = 0;

	if (measure)
		vector_for_each(value, &measure->values)
			mean += *value / (double)measure->values.count;
	return mean;
}

/* The failed measure itself if it is a count, and otherwise what is nearest to it. */
static void choose_event(struct sampling *sampling, const struct measured_change *culprit)
{
	double seconds = 1e-4, cpu_seconds = 0, count = 0;
	bool is_memory = culprit && name_equal(culprit->name, PEAK_MEMORY);
	bool is_count = culprit && !*culprit->unit && !culprit->candidate->is_metric;

	sampling->event = is_memory ? "page-faults" : is_count ? culprit->name : CLOCK_EVENT;
	vector_for_each(side, &sampling->sides) {
		seconds = fmax(seconds, mean_of(*side, WALL_TIME));
		cpu_seconds = fmax(cpu_seconds, mean_of(*side, "task-clock") / 1e3);
		count = fmax(count, is_memory ? mean_of(*side, PEAK_MEMORY) / getpagesize()
		                              : mean_of(*side, sampling->event));
	}
	sampling->runs = (size_t)fmax(
		fmin(ceil(BATCH_SECONDS / seconds), sampling->limits.runs / MOST_BATCHES), 1);

	bool is_clock = !is_memory && !is_count;
	double in_run = is_clock ? fmax(seconds, cpu_seconds) * SECOND : count;
	double in_batch = in_run * (double)sampling->runs;

	sampling->period = in_batch / (sampling->options->wants_stacks ? MOST_SAMPLES_WITH_STACKS
	                                                               : MOST_SAMPLES);
	if (is_clock)
		sampling->period = fmax(sampling->period, (double)SECOND / DEFAULT_FREQUENCY);
	else if (in_batch > RARE_EVENTS)
		sampling->period = fmax(sampling->period, in_run / fmax(seconds * DEFAULT_FREQUENCY,
		                                                        FEWEST_SAMPLES_IN_RUN));
}

/* Whether the limits let the last of that many turns start, if none is slower than measured. */
static bool has_room(const struct sampling *sampling, size_t turns, double seconds_spent)
{
	double round_seconds = 0, runs = (double)sampling->runs;

	vector_for_each(side, &sampling->sides)
		round_seconds += mean_of(*side, WALL_TIME);
	return (double)turns * runs <= sampling->limits.runs &&
	       seconds_spent + (double)(turns - sampling->turns - 1) * runs * round_seconds <
	               sampling->limits.seconds;
}

static struct pmukit_error *sample_in_turns(struct sampling *sampling)
{
	struct record_settings *settings = &sampling->settings;
	size_t count = sampling->sides.count;
	uint64_t start = monotonic_time();

	if (trial_is_killed_by_seccomp())
		return error_new(PMUKIT_DENIED, SECCOMP_KILLS);
	TRY(vector_push(&settings->event_lists, sampling->event));
	settings->no_cache = true;
	if (sampling->options->wants_stacks)
		settings->call_graph.method = CALL_GRAPH_DWARF;
	if (!sampling->options->show_output)
		progress_start(&sampling->progress, "Sampling");
	for (size_t batch = 0; batch < MOST_BATCHES; batch++) {
		double spent = (double)(monotonic_time() - start) / SECOND;

		if (!has_room(sampling, MAX(batch + 1, (size_t)FEWEST_BATCHES), spent) ||
		    (batch >= FEWEST_BATCHES && spent >= sampling->options->budget_seconds))
			break;
		progress_show(&sampling->progress, (double)batch / MOST_BATCHES);
		/* With one period, every run would be sampled at the same few points. */
		settings->period = (uint64_t)fmax(sampling->period * (1 + (double)batch / 23), 1);
		for (size_t i = 0; i < count; i++)
			TRY(sample_batch(sampling, sampling->sides.items[(i + batch) % count]));
		sampling->turns++;
	}
	return NULL;
}

static struct pmukit_error *note_waiting(const struct sampling *sampling,
                                         const struct measured_change *culprit)
{
	if (!culprit || !name_equal(culprit->name, WALL_TIME))
		return NULL;

	double wall = culprit->change.candidate - culprit->change.baseline;
	double running = (costs_total(culprit->side->costs.items) -
	                  costs_total(sampling->sides.items[0]->costs.items)) /
	                 SECOND;

	if (running / wall >= 0.5)
		return NULL;
	return notices_add(sampling->notices, NOTICE_HINT,
	                   "record --off-cpu and diff --wall show where a command waits",
	                   "time on a CPU changed by %+.3g ms, and wall time by %+.3g ms, so the "
	                   "functions explain little of it",
	                   running * 1e3, wall * 1e3);
}

struct pmukit_error *sides_sample(struct sides *sides, struct runner *runner,
                                  const struct compare_options *options,
                                  struct sampling_limits limits, struct notices *notices)
{
	AUTO(sampling_free)
	struct sampling sampling = { runner, options, limits, .notices = notices };
	AUTO(judgement_free) struct judgement judgement = { 0 };
	const struct measured_change *first = NULL;

	TRY(judge(sides, options, &judgement));
	vector_for_each(side, &sides->list) {
		const struct measured_change *culprit = judgement_find_culprit(&judgement, side);

		if (side->path || (side > sides->list.items && !culprit && !options->wants_stacks))
			continue;
		first = first ?: culprit;
		TRY(vector_push(&sampling.sides, side));
	}
	if (sides->list.items->path || sampling.sides.count < 2)
		return NULL;
	choose_event(&sampling, first);

	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = sample_in_turns(&sampling);

	if (!error && sampling.turns >= FEWEST_BATCHES)
		return note_waiting(&sampling, first);
	vector_for_each(side, &sides->list)
		costs_vector_free(&side->costs);
	if (!error)
		return notices_add(notices, NOTICE_HINT, "add --causes to sample beyond it",
		                   "no causes are shown, since %s leaves too little for sampling",
		                   limits.runs < FEWEST_BATCHES ? "--max-runs" : "--time-budget");
	return notices_add(notices, NOTICE_NO_SAMPLES, "--simulate needs no samples",
	                   "no causes are shown, since sampling %s stopped: %s", sampling.event,
	                   pmukit_error_message(error));
}
