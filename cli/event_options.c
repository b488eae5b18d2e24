#include "event_options.h"

#include "as_perf.h"
#include "command.h"

void settle_target(struct target_options *target)
{
	if (!is_called_perf() || !target_names_tasks(target) || !(target->all_cpus || target->cpus))
		return;
	print_notice("warning: %s -a and -C", target->user ? "-u overrides" : "-p and -t override");
	target->all_cpus = false;
	target->cpus = NULL;
}

/* An option's value is a word of the command line, or the end of one. */
static int word_number(char **argv, const char *value)
{
	int number = 0;

	while (argv[number] && strchr(argv[number], 0) != strchr(value, 0))
		number++;
	return number;
}

size_t count_lists_before(const struct string_vector *event_lists, const char *value, char **argv)
{
	size_t count = 0;

	vector_for_each(list, event_lists)
		count += word_number(argv, *list) < word_number(argv, value);
	return count;
}

struct pmukit_error *place_filters(const struct string_vector *event_lists,
                                   const struct string_vector *conditions, char **argv,
                                   struct trace_filters *filters)
{
	vector_for_each(condition, conditions) {
		size_t before = count_lists_before(event_lists, *condition, argv);

		if (!before)
			return error_new(PMUKIT_INVALID,
			                 "--filter goes after the -e that it is for");
		TRY(vector_push(filters, (struct trace_filter){ before - 1, *condition }));
	}
	return NULL;
}
