#include "record/filters.h"

struct pmukit_error *record_apply_filters(const struct record_settings *settings,
                                          struct platform *platform,
                                          const struct samplers *samplers)
{
	/* Parsed again, to learn which selectors each -e gave. */
	AUTO(event_list_free) struct event_list so_far = { 0 };

	for (size_t i = 0; settings->filters.count && i < settings->event_lists.count; i++) {
		AUTO_TEXT struct text condition = { 0 };
		size_t first = so_far.selector_count;

		TRY(event_list_parse(&so_far, platform, settings->event_lists.items[i]));
		TRY(trace_filters_join(&settings->filters, i, &so_far, first, so_far.selector_count,
		                       &condition));
		vector_for_each(sampler, &samplers->all)
			if (condition.length && sampler->source->selector >= first &&
			    sampler->source->selector < so_far.selector_count)
				TRY(trace_filter_set(sampler->fd, sampler->source, condition.data));
	}
	return NULL;
}
