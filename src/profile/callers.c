#include "profile/callers.h"

#include <inttypes.h>
#include <regex.h>

#define NO_MATCH UINT32_MAX

static struct pmukit_error *match_places(struct place_table *table, const regex_t *pattern,
                                         uint32_t *names)
{
	vector_for_each(place, &table->places) {
		const char *name = place_name(place);

		*names = NO_MATCH;
		if (name && !regexec(pattern, name, 0, NULL, 0))
			TRY(place_table_add_name(table, name, names));
		names++;
	}
	return NULL;
}

struct pmukit_error *find_parents(struct named_stacks *named, const char *pattern,
                                  bool from_outermost)
{
	AUTO_FREE uint32_t *names = calloc(named->places.places.count + 1, sizeof(*names));
	regex_t compiled;
	uint32_t other;

	TRY_ALLOC(names);
	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB))
		return error_new(PMUKIT_INVALID, "--parent takes a regular expression, not '%s'",
		                 pattern);

	struct pmukit_error *error = match_places(&named->places, &compiled, names);

	regfree(&compiled);
	TRY(error);
	TRY(place_table_add_name(&named->places, NO_PARENT, &other));
	vector_for_each(stack, &named->stacks) {
		const uint32_t *sites = &named->sites.items[stack->first];
		uint32_t parent = NO_MATCH;

		for (uint32_t i = 0; parent == NO_MATCH && i < stack->depth; i++) {
			uint32_t site = sites[from_outermost ? stack->depth - 1 - i : i];

			parent = names[named->places.sites.items[site].place];
		}
		TRY(vector_push(&named->parents, parent == NO_MATCH ? other : parent));
	}
	return NULL;
}

struct pmukit_error *split_places(struct place_table *table, bool by_address,
                                  uint32_t **site_places)
{
	AUTO_TEXT struct text name = { 0 };
	uint32_t *id = calloc(table->sites.count + 1, sizeof(*id));

	TRY_ALLOC(*site_places = id);
	vector_for_each(site, &table->sites) {
		struct place place = table->places.items[site->place];
		const struct location *location =
			by_address ? &table->frames.items[site->frame].location : NULL;

		*id++ = site->place;
		if (!place.raw_name)
			continue;
		text_truncate(&name, 0);
		text_add(&name, place_name(&place));
		if (location && location->symbol && !place.is_inlined)
			text_printf(&name, "+0x%" PRIx64,
			            location->address - location->symbol->start);
		if (site->line_number)
			text_printf(&name, " %s", name_of_id(table, site->source_line));
		TRY(text_check(&name));
		place.name = place.raw_name = name.data;
		place.symbol = NULL;
		TRY(place_table_copy_place(table, &place, id - 1));
	}
	return NULL;
}
