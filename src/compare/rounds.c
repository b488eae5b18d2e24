#include "compare/rounds.h"

#include "base/clock.h"
#include "compare/judge.h"
#include "compare/runner.h"
#include "output/progress.h"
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

	return rounds->sides->list.count == 1 && side->simulator && side->runs > 1 &&
	       measure_repeats(side->measures.items, &spread);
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
	TRY(look(rounds, &is_clear));
	if (is_clear)
		*reason = STOP_CLEAR;
	else if (rounds->done == (size_t)rounds->options->max_runs)
		*reason = STOP_MAX_RUNS;
	else if (seconds_now() - rounds->start >= rounds->options->budget_seconds &&
	         (double)rounds->done >= runs_at_least(rounds, RUNS_DESPITE_BUDGET))
		*reason = STOP_BUDGET;
	return NULL;
}

struct pmukit_error *rounds_run(struct sides *sides, const struct compare_options *options,
                                enum stop_reason *reason)
{
	AUTO(rounds_free)
	struct rounds rounds = { .sides = sides,
		                 .options = options,
		                 .runner = RUNNER_INIT,
		                 .random_state = { 0, (unsigned short)getpid(),
		                                   (unsigned short)time(NULL) },
		                 .start = seconds_now() };

	*reason = STOP_NOTHING_TO_RUN;
	vector_for_each(side, &sides->list)
		if (!side->path)
			TRY(vector_push(&rounds.turns, (struct turn){ .side = side }));
	if (!rounds.turns.count)
		return NULL;
	TRY(runner_start(&rounds.runner, sides, options));
	if (!options->show_output)
		progress_start(&rounds.progress, "Comparing");
	for (int i = 0; i < options->warmup && !runner_is_interrupted(&rounds.runner); i++)
		TRY(run_round(&rounds));
	while (!*reason)
		TRY(measure_round(&rounds, reason));
	return NULL;
}
