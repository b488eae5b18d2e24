#include "browser/branches.h"

void branches_free(struct branches *branches)
{
	vector_free(&branches->steps);
	free(TAKE(branches->child_of_place));
}

struct pmukit_error *branch_add_step(struct branches *branches, struct branch *root, uint32_t stack,
                                     int32_t position)
{
	if (!root->count++)
		root->first = branches->steps.count;
	root->period += branches->named->stacks.items[stack].period;
	return vector_push(&branches->steps, (struct stack_step){ stack, position });
}

/* False at the end of the stack. */
static bool take_step(const struct named_stacks *named, struct stack_step *step, bool to_callers,
                      uint32_t *site)
{
	const struct named_stack *stack = &named->stacks.items[step->stack];

	step->position += to_callers ? 1 : -1;
	if (step->position < 0 || (uint32_t)step->position >= stack->depth)
		return false;
	*site = named->sites.items[stack->first + step->position];
	return true;
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return COMPARE(b->period, a->period) ?: COMPARE(a->place, b->place);
}

static struct pmukit_error *weigh_children(struct branches *branches, struct branch branch,
                                           bool to_callers, struct branch_vector *children)
{
	const struct named_stacks *named = branches->named;
	uint32_t site;

	for (uint32_t i = 0; i < branch.count; i++) {
		struct stack_step step = branches->steps.items[branch.first + i];

		if (!take_step(named, &step, to_callers, &site))
			continue;

		uint32_t place = named->places.sites.items[site].place,
			 *child = &branches->child_of_place[place];

		if (!*child) {
			TRY(vector_push(children, (struct branch){ .place = place, .site = site }));
			*child = children->count;
		}
		children->items[*child - 1].period += named->stacks.items[step.stack].period;
		children->items[*child - 1].count++;
	}
	return NULL;
}

struct pmukit_error *branch_open(struct branches *branches, struct branch branch, bool to_callers,
                                 uint64_t least_period, struct branch_vector *children)
{
	const struct named_stacks *named = branches->named;
	size_t kept = 0;
	uint32_t site;

	if (!branches->child_of_place)
		TRY_ALLOC(branches->child_of_place =
		                  calloc(named->places.places.count + 1, sizeof(uint32_t)));
	children->count = 0;
	TRY(weigh_children(branches, branch, to_callers, children));
	TRY(vector_reserve(&branches->steps, branches->steps.count + branch.count));
	vector_for_each(child, children) {
		branches->child_of_place[child->place] =
			child->period >= least_period ? kept + 1 : 0;
		if (child->period < least_period)
			continue;
		child->first = branches->steps.count;
		branches->steps.count += child->count;
		child->count = 0;
		children->items[kept++] = *child;
	}
	children->count = kept;
	for (uint32_t i = 0; kept && i < branch.count; i++) {
		struct stack_step step = branches->steps.items[branch.first + i];
		uint32_t number =
			take_step(named, &step, to_callers, &site)
				? branches->child_of_place[named->places.sites.items[site].place]
				: 0;

		if (number)
			branches->steps.items[children->items[number - 1].first +
			                      children->items[number - 1].count++] = step;
	}
	vector_for_each(child, children)
		branches->child_of_place[child->place] = 0;
	vector_sort(children, compare_branches);
	return NULL;
}
