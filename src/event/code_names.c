#include "base/scan.h"
#include "event/describe.h"
#include "event/terms.h"

struct source_codes {
	const struct event_source *source;
	struct coded_name_vector names; /* By code, and then the best label first. */
};

void code_names_free(struct code_names *names)
{
	vector_for_each(codes, &names->sources)
		vector_free(&codes->names);
	vector_free(&names->sources);
}

static int compare_codes(const void *a, const void *b)
{
	const struct coded_name *left = a, *right = b;

	return COMPARE(left->code, right->code) ?: COMPARE(left->extra, right->extra);
}

static int compare_labels(const void *a, const void *b)
{
	const struct coded_name *left = a, *right = b;

	return compare_codes(a, b) ?: COMPARE(left->rank, right->rank) ?: name_compare(left->name, right->name);
}

static struct pmukit_error *encode_all(struct platform *platform, const struct event_source *source,
                                       struct coded_name_vector *names)
{
	AUTO_VECTOR struct named_event_vector events = { 0 };
	AUTO_ARENA struct arena arena = { 0 };

	TRY(pmu_load(source->pmu));
	TRY(platform_list_events(platform, source, &events));
	vector_for_each(named, &events) {
		struct event event = { .source = source, .pmu_name = "", .unencoded_terms = "" };
		AUTO_POINTER(pmukit_error_free)
		struct pmukit_error *error = terms_apply_named(named, NULL, &arena, &event);
		int rank = named->has_vendor ? 2 * named->vendor.deprecated : 1;

		/* One with a parameter or a field that this PMU lacks has no code. */
		if (error || *event.unencoded_terms || *named->approximation)
			continue;
		TRY(vector_push(names,
		                (struct coded_name){ event.attr.config, event.attr.config1,
		                                     named->name, named->description, rank }));
	}
	vector_sort(names, compare_labels);
	return NULL;
}

static struct pmukit_error *names_of_source(struct code_names *names,
                                            const struct event_source *source,
                                            const struct coded_name_vector **sorted)
{
	AUTO_VECTOR struct coded_name_vector encoded = { 0 };

	vector_for_each(codes, &names->sources) {
		*sorted = &codes->names;
		if (codes->source == source)
			return NULL;
	}
	TRY(encode_all(names->platform, source, &encoded));
	TRY(vector_push(&names->sources, (struct source_codes){ source, encoded }));
	encoded = (struct coded_name_vector){ 0 };
	*sorted = &vector_last(&names->sources)->names;
	return NULL;
}

struct pmukit_error *code_names_find(struct code_names *names, const struct event_source *source,
                                     uint64_t code, uint64_t extra, struct coded_name_vector *found)
{
	const struct coded_name key = { .code = code, .extra = extra }, *name = NULL;
	const struct coded_name_vector *all;

	TRY(names_of_source(names, source, &all));
	if (all->count)
		name = bsearch(&key, all->items, all->count, sizeof(key), compare_codes);
	while (name && name > all->items && !compare_codes(name - 1, &key))
		name--;
	for (; name && name <= vector_last(all) && !compare_codes(name, &key); name++)
		TRY(vector_push(found, *name));
	return NULL;
}
