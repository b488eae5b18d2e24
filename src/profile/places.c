#include "profile/places.h"

#include <inttypes.h>

void place_table_free(struct place_table *table)
{
	intern_table_free(&table->names);
	intern_table_free(&table->labels);
	word_table_free(&table->place_keys);
	vector_free(&table->places);
	vector_free(&table->sites);
	vector_free(&table->frames);
	vector_free(&table->source);
}

struct pmukit_error *place_table_add_name(struct place_table *table, const char *name, uint32_t *id)
{
	return intern_add(&table->names, name, strlen(name), id);
}

static char mode_letter(uint8_t cpumode)
{
	switch (cpumode) {
	case PERF_RECORD_MISC_KERNEL:
		return 'k';
	case PERF_RECORD_MISC_USER:
		return '.';
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return 'g';
	case PERF_RECORD_MISC_GUEST_USER:
		return 'u';
	default:
		return 'H';
	}
}

/* `site` has its dso already. */
static struct pmukit_error *set_place(struct place_table *table, struct place place,
                                      struct site *site)
{
	uint32_t name = UINT32_MAX;

	if (place.raw_name) {
		TRY(place_table_add_name(table, place.raw_name, &name));
		place.address = 0;
	}

	uint64_t key[] = { (uint64_t)site->dso << 32 | name, place.address,
		           place.mode * 2 + place.is_inlined };
	uint64_t *id_plus_one;

	TRY(word_table_value(&table->place_keys, key, ARRAY_SIZE(key), 1, &id_plus_one));
	if (!*id_plus_one) {
		TRY(vector_push(&table->places, place));
		*id_plus_one = table->places.count;
	}
	site->place = *id_plus_one - 1;
	return NULL;
}

static struct pmukit_error *copy_name(struct place_table *table, const char **name)
{
	uint32_t id;

	TRY(place_table_add_name(table, *name, &id));
	*name = name_of_id(table, id);
	return NULL;
}

struct pmukit_error *place_table_copy_place(struct place_table *table, const struct place *place,
                                            uint32_t *id)
{
	size_t count = table->places.count;
	struct site site;

	TRY(place_table_add_name(table, place->dso, &site.dso));
	TRY(set_place(table, *place, &site));
	*id = site.place;
	if (*id < count)
		return NULL;

	struct place *copy = vector_last(&table->places);

	copy->dso = name_of_id(table, site.dso);
	copy->name = place_name(place);
	copy->symbol = NULL;
	copy->store = NULL;
	return copy->raw_name ? copy_name(table, &copy->raw_name) ?: copy_name(table, &copy->name)
	                      : NULL;
}

static struct pmukit_error *set_source(struct place_table *table, const struct analysis *analysis,
                                       const struct naming_options *options,
                                       const struct frame *frame, const struct source_frame *source,
                                       struct site *site)
{
	AUTO_TEXT struct text line = { 0 };
	const struct location *location = &frame->location;
	const char *file = source ? source->file : NULL;

	if (!options->source_lines)
		return NULL;
	site->line_number = file ? source->line : 0;
	if (file && !options->full_source_paths)
		file = basename(file);
	if (file)
		text_printf(&line, "%s:%u", file, source->line);
	else if (location->symbol && !location->symbol->is_unnamed)
		text_printf(&line, "%s+0x%" PRIx64,
		            symbol_name(analysis->symbols, location->symbol),
		            location->address - location->symbol->start);
	else
		text_printf(&line, "%s[%" PRIx64 "]", name_of_id(table, site->dso),
		            location->address);
	TRY(text_check(&line));
	TRY(place_table_add_name(table, line.data, &site->source_line));
	return place_table_add_name(table, file ?: "[unknown]", &site->source_file);
}

struct pmukit_error *place_table_add_frame(struct place_table *table,
                                           const struct analysis *analysis,
                                           const struct naming_options *options,
                                           const struct frame *frame, struct frame_sites *sites)
{
	struct source_frame_vector *source = &table->source;
	struct symbol *symbol = frame->location.symbol;
	struct site own = { .frame = table->frames.count };

	if (options->keeps_frames)
		TRY(vector_push(&table->frames, *frame));
	TRY(place_table_add_name(table, frame->binary ? frame->binary->name : "[unknown]",
	                         &own.dso));

	struct place place = { .dso = name_of_id(table, own.dso),
		               .raw_name = symbol ? symbol->raw_name : NULL,
		               .address = frame->location.address,
		               .mode = mode_letter(frame->cpumode),
		               .symbol = symbol,
		               .store = analysis->symbols };

	/* A stripped function is one place, at the address where it starts. */
	if (symbol && symbol->is_unnamed)
		place = (struct place){ .dso = place.dso,
			                .address = symbol->start,
			                .mode = place.mode };
	source->count = 0;
	if (frame->binary && (options->source_lines || options->inlined_calls))
		TRY((options->inlined_calls ? debug_source_frames : debug_source_line)(
			analysis->debug, frame->binary, frame->location.address, source));
	TRY(set_place(table, place, &own));
	TRY(set_source(table, analysis, options, frame, source->count ? source->items : NULL,
	               &own));
	*sites = (struct frame_sites){ table->sites.count, table->sites.count, 1 };
	TRY(vector_push(&table->sites, own));
	if (!options->inlined_calls || source->count < 2)
		return NULL;

	sites->first++;
	sites->count = source->count;
	vector_for_each(call, source) {
		struct site site = own;
		struct place inlined = { .dso = place.dso,
			                 .raw_name = call->function ?: "[unknown]",
			                 .mode = place.mode,
			                 .is_inlined = true };

		if (call != vector_last(source))
			TRY(set_place(table, inlined, &site));
		TRY(set_source(table, analysis, options, frame, call, &site));
		TRY(vector_push(&table->sites, site));
	}
	return NULL;
}

struct pmukit_error *place_table_add_stray(struct place_table *table, uint64_t address,
                                           struct frame_sites *sites)
{
	struct site site = { .place = table->places.count, .dso = table->unknown_plus_one - 1 };

	if (!table->unknown_plus_one)
		TRY(place_table_add_name(table, "[unknown]", &site.dso));
	table->unknown_plus_one = site.dso + 1;
	*sites = (struct frame_sites){ table->sites.count, table->sites.count, 1 };
	TRY(vector_push(&table->sites, site));
	return vector_push(&table->places, (struct place){ .dso = name_of_id(table, site.dso),
	                                                   .address = address,
	                                                   .mode = '.' });
}

const char *place_name(const struct place *place)
{
	return place->symbol ? symbol_name(place->store, place->symbol) : place->name ?: place->raw_name;
}

int place_compare(const struct place *a, const struct place *b)
{
	int by_name = a->raw_name && b->raw_name ? strcmp(a->raw_name, b->raw_name)
	                                         : COMPARE(!a->raw_name, !b->raw_name);

	return by_name                                 ?: COMPARE(a->address, b->address)
	       ?: strcmp(a->dso, b->dso)               ?: COMPARE(a->mode, b->mode)
	       ?: COMPARE(a->is_inlined, b->is_inlined);
}
