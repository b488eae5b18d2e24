/* Says how a POWER8 would count some events, and why they do not fit as one group. */
#include <pmukit/pmukit.h>
#include <stdio.h>

static void print_plan(const struct pmukit_plan *plan)
{
	const struct pmukit_plan_event *event;
	const char *conflict;

	for (size_t i = 0; (conflict = pmukit_plan_conflict(plan, i)); i++)
		printf("conflict: %s\n", conflict);
	for (size_t group = 0; pmukit_plan_group_at(plan, group); group++)
		for (size_t i = 0; (event = pmukit_plan_event_at(plan, group, i)); i++)
			printf("group %zu: %s on %s\n", group + 1, event->name, event->counter);
}

int main(void)
{
	struct pmukit_machine_options options = { .size = sizeof(options), .cpu = "power8" };
	struct pmukit_machine *machine = NULL;
	struct pmukit_plan *plan = NULL;
	struct pmukit_error *error = pmukit_machine_open(&options, &machine);

	if (!error)
		error = pmukit_plan_create(machine, "{cycles,branches,PM_GCT_NOSLOT_CYC}", NULL,
		                           &plan);
	if (error) {
		fprintf(stderr, "%s\n", pmukit_error_message(error));
		return 2;
	}
	print_plan(plan);
	pmukit_plan_free(plan);
	pmukit_machine_free(machine);
	return 0;
}
