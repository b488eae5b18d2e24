#include "compare/rounds.h"

#include "base/clock.h"
#include "compare/judge.h"
#include "compare/runner.h"
#include "compare/sampling.h"
#include "output/progress.h"
#include <math.h>
#include <time.h>

#define RUNS_BEFORE_CLEAR 10
#define RUNS_DESPITE_BUDGET 5
/* Judging takes time in proportion to the runs, so it waits until they have grown by this part. */
#define LOOK_SPACING 32

struct turn {
	struct compare_side *side;
	struct results results;
};

struct rounds {
	struct sides *sides;
	const struct compare_options *options;
	struct runner runner;
	VECTOR(struct turn) turns;
	size_t done, next_look;
	size_t quick_runs; /* The most that any command had. */
	unsigned short random_state[3];
	double start;
	struct progress progress;
};

static void rounds_free(struct rounds *rounds)
{
	progress_finish(&rounds->progress);
	vector_for_each(turn, &rounds->turns)
		results_free(&turn->results);
	vector_free(&rounds->turns);
	runner_free(&rounds->runner);
}

static double seconds_now(void)
{
	return (double)monotonic_time() / SECOND;
}

static double runs_at_least(const struct rounds *rounds, int otherwise)
{
	return rounds->options->min_runs ?: otherwise;
}

static void draw_bar(struct rounds *rounds)
{
	double now = seconds_now(), done = (double)rounds->done;
	double of_time = (now - rounds->start) / MAX(rounds->options->budget_seconds, 1e-9);
	double of_least = done / runs_at_least(rounds, RUNS_DESPITE_BUDGET);

	progress_show(&rounds->progress,
	              MAX(MIN(of_time, of_least), done / rounds->options->max_runs));
}

/* In a random order, so that going first is noise and not a bias. */
static struct pmukit_error *run_round(struct rounds *rounds)
{
	struct turn *turns = rounds->turns.items;

	draw_bar(rounds);
	for (size_t i = 0; i < rounds->turns.count && !runner_is_interrupted(&rounds->runner);
	     i++) {
		size_t pick = i + (size_t)nrand48(rounds->random_state) % (rounds->turns.count - i);
		struct turn turn = turns[pick];

		turns[pick] = turns[i];
		turns[i] = (struct turn){ .side = turn.side };
		results_free(&turn.results);
		TRY(runner_run(&rounds->runner, turn.side, &turns[i].results));
	}
	/* Last, since this process only grows. It also takes in any signal of this round. */
	return runner_find_memory_floor(&rounds->runner);
}

/* For a baseline that is only saved. */
static bool lone_side_repeats(const struct rounds *rounds)
{
	const struct compare_side *side = rounds->sides->list.items;
	double spread;

	if (rounds->sides->list.count > 1 || !side->simulator ||
	    side->runs < side_runs_to_repeat(side))
		return false;
	vector_for_each(measure, &side->measures)
		if ((measure->is_named || measure == side->measures.items) &&
		    !measure_repeats(measure, &spread))
			return false;
	return true;
}

/*
 * After one simulated round, a difference may be a change or a command that does not repeat itself.
 * A second round would tell, at twice the cost; a quick run of each side often does.
 */
static struct pmukit_error *check_paths(struct rounds *rounds)
{
	AUTO(judgement_free) struct judgement judgement = { 0 };

	vector_for_each(side, &rounds->sides->list)
		if (!side->path && side_has_threads(side))
			return NULL;
	TRY(judge(rounds->sides, rounds->options, &judgement));
	vector_for_each(finding, &judgement.findings)
		if (finding->is_focus && !finding->is_exact &&
		    (finding->reason || finding->varies || !count_follows_path(finding->name)))
			return NULL;
	vector_for_each(side, &rounds->sides->list) {
		bool is_in_doubt = false;

		vector_for_each(finding, &judgement.findings)
			is_in_doubt |= finding->is_focus && !finding->is_exact &&
			               (finding->side == side || side == rounds->sides->list.items);
		if (!is_in_doubt || side->path)
			continue;
		rounds->quick_runs = 1;
		TRY(runner_check_path(&rounds->runner, side));
		if (!side->repeats_jumps)
			break;
	}
	return NULL;
}

static struct pmukit_error *look(struct rounds *rounds, bool *is_clear)
{
	AUTO(judgement_free) struct judgement judgement = { 0 };

	if (rounds->done < rounds->next_look)
		return NULL;
	rounds->next_look = rounds->done + rounds->done / LOOK_SPACING;
	TRY(judge(rounds->sides, rounds->options, &judgement));

	bool is_exact = judgement.is_exact || lone_side_repeats(rounds);

	*is_clear = (judgement.is_clear || lone_side_repeats(rounds)) &&
	            (double)rounds->done >= runs_at_least(rounds, is_exact ? 1 : RUNS_BEFORE_CLEAR);
	return NULL;
}

static struct pmukit_error *measure_round(struct rounds *rounds, enum stop_reason *reason)
{
	bool is_clear = false;

	TRY(run_round(rounds));
	/* A round that was cut short is dropped whole, which keeps the runs in pairs. */
	if (runner_is_interrupted(&rounds->runner)) {
		*reason = STOP_INTERRUPTED;
		return rounds->done
		               ? NULL
		               : error_new(PMUKIT_INVALID,
		                           "interrupted before each command was measured once");
	}
	vector_for_each(turn, &rounds->turns)
		TRY(runner_record(&rounds->runner, &turn->results, turn->side,
		                  &rounds->sides->arena));
	rounds->done++;
	/* Jumps are of the whole program, among which those of its regions could be lost. */
	if (rounds->options->simulates && !rounds->options->regions && rounds->done == 1 &&
	    rounds->options->min_runs <= 1 && rounds->options->max_runs > 2)
		TRY(check_paths(rounds));
	TRY(look(rounds, &is_clear));
	if (is_clear)
		*reason = STOP_CLEAR;
	else if (runner_is_interrupted(&rounds->runner))
		*reason = STOP_INTERRUPTED;
	else if (rounds->done + rounds->quick_runs == (size_t)rounds->options->max_runs)
		*reason = STOP_MAX_RUNS;
	else if (seconds_now() - rounds->start >= rounds->options->budget_seconds &&
	         (double)rounds->done >= runs_at_least(rounds, RUNS_DESPITE_BUDGET))
		*reason = STOP_BUDGET;
	return NULL;
}

struct pmukit_error *rounds_run(struct sides *sides, const struct compare_options *options,
                                struct rounds_outcome *outcome, struct notices *notices)
{
	AUTO(rounds_free)
	struct rounds rounds = { .sides = sides,
		                 .options = options,
		                 .runner = RUNNER_INIT,
		                 .random_state = { 0, (unsigned short)getpid(),
		                                   (unsigned short)time(NULL) },
		                 .start = seconds_now() };

	*outcome = (struct rounds_outcome){ .stop = STOP_NOTHING_TO_RUN };
	vector_for_each(side, &sides->list)
		if (!side->path)
			TRY(vector_push(&rounds.turns, (struct turn){ .side = side }));
	if (!rounds.turns.count)
		return NULL;
	TRY(runner_start(&rounds.runner, sides, options));
	if (!options->show_output)
		progress_start(&rounds.progress, "Comparing");
	/* A first run may write caches, such as Python's compiled modules. It needs no simulator.
	 */
	rounds.runner.job.simulator.mode = SIMULATE_NOTHING;
	for (int i = 0; i < options->warmup && !runner_is_interrupted(&rounds.runner); i++)
		TRY(run_round(&rounds));
	rounds.runner.job.simulator.mode = SIMULATE_COUNTS;

	double start = seconds_now();

	while (!outcome->stop)
		TRY(measure_round(&rounds, &outcome->stop));
	outcome->round_seconds = (seconds_now() - start) / (double)rounds.done;
	progress_finish(&rounds.progress);
	if (!options->wants_causes || options->simulates || outcome->stop == STOP_INTERRUPTED)
		return NULL;

	struct sampling_limits limits = { INFINITY, INFINITY };

	if (options->limits_sampled_runs)
		limits.runs = options->max_runs - (double)rounds.done;
	if (options->limits_sampled_time)
		limits.seconds = options->budget_seconds - (seconds_now() - rounds.start);
	return sides_sample(sides, &rounds.runner, options, limits, notices);
}
