#include "compare/line_pairs.h"

#include <math.h>

/* Past this, the lines of a function pair up by their numbers. */
#define MOST_COMBINATIONS ((size_t)16 << 20)
/* Of equally good pairings, the one that renumbers the fewest lines wins. */
#define RENUMBERING_COST 1e-3

struct line_vector VECTOR_OF(const struct line_cost *);

enum move {
	TAKE_BEFORE = 1,
	TAKE_AFTER = 2,
	TAKE_BOTH = TAKE_BEFORE | TAKE_AFTER,
};

static int compare_places(const void *first, const void *second)
{
	const struct line_cost *const *a = first, *const *b = second;

	return strcmp((*a)->file, (*b)->file) ?: COMPARE((*a)->line, (*b)->line);
}

static struct pmukit_error *list_lines(const struct function_pairing *pairing, enum side side,
                                       uint32_t pair, struct line_vector *lines)
{
	vector_for_each(line, &pairing->sides[side]->lines)
		if (pairing->pair_of[side].items[line->function] == pair)
			TRY(vector_push(lines, line));
	// NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers.
	vector_sort(lines, compare_places);
	return NULL;
}

static double cost_of_pairing(const struct line_cost *before, const struct line_cost *after)
{
	if (strcmp(before->file, after->file) != 0)
		return INFINITY;
	return fabs(after->cost.mean - before->cost.mean) +
	       (before->line != after->line) * RENUMBERING_COST;
}

/* An edit distance. moves[i][j] is the best first move when i and j lines have been taken. */
static struct pmukit_error *plan_moves(const struct line_vector *before,
                                       const struct line_vector *after, uint8_t **moves)
{
	size_t width = after->count + 1;
	AUTO_FREE double *rows = calloc(2 * width, sizeof(*rows));

	TRY_ALLOC(rows);
	TRY_ALLOC(*moves = calloc(before->count + 1, width));
	for (size_t i = before->count + 1; i--;) {
		double *row = rows + i % 2 * width, *next = rows + (i + 1) % 2 * width;

		for (size_t j = width; j--;) {
			const struct line_cost *old = i < before->count ? before->items[i] : NULL;
			const struct line_cost *new = j < after->count ? after->items[j] : NULL;
			double both =
				old && new ? next[j + 1] + cost_of_pairing(old, new) : INFINITY;
			double removed = old ? next[j] + old->cost.mean : INFINITY;
			double added = new ? row[j + 1] + new->cost.mean : INFINITY;

			row[j] = old || new ? fmin(both, fmin(removed, added)) : 0;
			(*moves)[i * width + j] = row[j] == both      ? TAKE_BOTH
			                          : row[j] == removed ? TAKE_BEFORE
			                                              : TAKE_AFTER;
		}
	}
	return NULL;
}

static enum move move_by_number(const struct line_vector *before, size_t i,
                                const struct line_vector *after, size_t j)
{
	int order = i == before->count  ? 1
	            : j == after->count ? -1
	                                : compare_places(&before->items[i], &after->items[j]);

	return order < 0 ? TAKE_BEFORE : order > 0 ? TAKE_AFTER : TAKE_BOTH;
}

struct pmukit_error *line_pairs_find(const struct function_pairing *pairing, uint32_t pair,
                                     struct line_pairs *pairs)
{
	const struct cost *costs = pairing->pairs.items[pair].costs;
	AUTO_VECTOR struct line_vector before = { 0 };
	AUTO_VECTOR struct line_vector after = { 0 };
	AUTO_FREE uint8_t *moves = NULL;

	TRY(list_lines(pairing, BEFORE, pair, &before));
	TRY(list_lines(pairing, AFTER, pair, &after));
	if ((costs[BEFORE].mean && !before.count) || (costs[AFTER].mean && !after.count))
		return NULL;
	if (before.count * after.count <= MOST_COMBINATIONS)
		TRY(plan_moves(&before, &after, &moves));
	for (size_t i = 0, j = 0; i < before.count || j < after.count;) {
		enum move move = moves ? moves[i * (after.count + 1) + j]
		                       : move_by_number(&before, i, &after, j);
		struct line_pair taken = { 0 };

		if (move & TAKE_BEFORE && i < before.count)
			taken.sides[BEFORE] = before.items[i++];
		if (j < after.count && (move & TAKE_AFTER || !taken.sides[BEFORE]))
			taken.sides[AFTER] = after.items[j++];
		TRY(vector_push(pairs, taken));
	}
	return NULL;
}
