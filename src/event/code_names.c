#include "base/scan.h"
#include "event/describe.h"
#include "event/terms.h"

void code_names_free(struct code_names *names)
{
	vector_free(&names->indexed);
	vector_free(&names->entries);
}

static struct pmukit_error *index_source(struct code_names *names,
                                         const struct event_source *source)
{
	AUTO_VECTOR struct named_event_vector events = { 0 };
	AUTO_ARENA struct arena arena = { 0 };

	vector_for_each(indexed, &names->indexed)
		if (*indexed == source)
			return NULL;
	TRY(pmu_load(source->pmu));
	TRY(platform_list_events(names->platform, source, &events));
	vector_for_each(named, &events) {
		struct event event = { .source = source, .pmu_name = "", .unencoded_terms = "" };
		AUTO_POINTER(pmukit_error_free)
		struct pmukit_error *error = terms_apply_named(named, NULL, &arena, &event);
		int rank = named->has_vendor ? 2 * named->vendor.deprecated : 1;

		/* One with a parameter or a field that this PMU lacks has no code. */
		if (error || *event.unencoded_terms || *named->approximation)
			continue;
		TRY(vector_push(&names->entries,
		                (struct coded_name){ source, event.attr.config, event.attr.config1,
		                                     named->name, named->description, rank }));
	}
	return vector_push(&names->indexed, source);
}

static int compare_by_rank(const void *a, const void *b)
{
	const struct coded_name *left = a, *right = b;

	return COMPARE(left->rank, right->rank) ?: name_compare(left->name, right->name);
}

struct pmukit_error *code_names_find(struct code_names *names, const struct event_source *source,
                                     uint64_t code, uint64_t extra, struct coded_name_vector *found)
{
	TRY(index_source(names, source));
	vector_for_each(entry, &names->entries)
		if (entry->source == source && entry->code == code && entry->extra == extra)
			TRY(vector_push(found, *entry));
	vector_sort(found, compare_by_rank);
	return NULL;
}
