#include "event/branches.h"

#include "base/scan.h"
#include "base/suggest.h"
#include <string.h>

/* By bit, from PERF_SAMPLE_BRANCH_USER_SHIFT up. */
static const char *const filter_names[] = {
	"u",        "k",         "hv",        "any",      "any_call", "any_ret", "ind_call",
	"abort_tx", "in_tx",     "no_tx",     "cond",     "stack",    "ind_jmp", "call",
	"no_flags", "no_cycles", "save_type", "hw_index", "priv",     "counter",
};

#define KINDS_OF_BRANCH BITS(PERF_SAMPLE_BRANCH_ANY_SHIFT, PERF_SAMPLE_BRANCH_CALL_SHIFT)

static struct pmukit_error *add_word(const char *word, uint64_t *filter)
{
	struct suggestions nearest = { .typed = word };

	array_for_each(name, filter_names) {
		if (name_equal(*name, word)) {
			*filter |= BIT(name - filter_names);
			return NULL;
		}
		suggestions_offer(&nearest, *name);
	}
	return suggestions_append(&nearest,
	                          error_new(PMUKIT_INVALID, "unknown branch filter '%s'", word));
}

struct pmukit_error *branch_filter_parse(const char *words, uint64_t *filter)
{
	AUTO_FREE char *copy = strdup(words);

	TRY_ALLOC(copy);
	*filter = 0;
	for (char *rest = copy; rest;)
		TRY(add_word(trim(strsep(&rest, ",")), filter));
	if (!(*filter & KINDS_OF_BRANCH))
		*filter |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

struct pmukit_error *event_apply_branch_terms(struct event *event)
{
	if (!*event->sampling_terms)
		return NULL;

	AUTO_FREE char *copy = strdup(event->sampling_terms);
	uint64_t filter = 0;

	TRY_ALLOC(copy);
	for (char *rest = copy; rest;) {
		char *value = strsep(&rest, ",");
		const char *key = strsep(&value, "=");

		if (value && name_equal(key, "call-graph") && name_equal(value, "lbr"))
			filter = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
			         PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
		else if (value && name_equal(key, "branch_type") && !name_equal(value, "no"))
			TRY(branch_filter_parse(value, &filter));
	}
	if (filter) {
		event->attr.branch_sample_type = filter;
		event->attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	}
	return NULL;
}
