/* Numbers the functions and lines that a page's stacks are made of. */
#include "report/page_stacks.h"

/* From this share of an event on, a function has its source in the page, and an address with no
 * symbol is a frame of its own. */
#define HEAVY_SHARE 0.0005

void page_stacks_free(struct page_stacks *stacks)
{
	vector_free(&stacks->frames);
	vector_free(&stacks->spots);
	intern_table_free(&stacks->frame_keys);
	intern_table_free(&stacks->spot_keys);
	intern_table_free(&stacks->files);
	vector_free(&stacks->source);
	text_free(&stacks->key);
	arena_free(&stacks->arena);
}

static struct pmukit_error *start_side(struct page_side *side, struct arena *arena)
{
	const struct named_stacks *named = side->named;
	const struct place_table *table = &named->places;
	size_t names = table->names.keys.count;

	TRY_ALLOC(side->frame_of_place = ARENA_NEW(arena, uint32_t, table->places.count));
	TRY_ALLOC(side->frame_of_command = ARENA_NEW(arena, uint32_t, names));
	TRY_ALLOC(side->frame_of_state = ARENA_NEW(arena, uint32_t, names));
	TRY_ALLOC(side->frame_of_binary = ARENA_NEW(arena, uint32_t, names));
	TRY_ALLOC(side->spot_of_site = ARENA_NEW(arena, uint32_t, table->sites.count));
	TRY_ALLOC(side->share_of_place = ARENA_NEW(arena, float, table->places.count));
	TRY_ALLOC(side->is_binary = ARENA_NEW(arena, bool, names));
	TRY_ALLOC(side->is_command = ARENA_NEW(arena, bool, names));
	vector_for_each(site, &table->sites)
		side->is_binary[site->dso] = true;
	vector_for_each(stack, &named->stacks) {
		side->is_command[stack->comm] = true;
		side->share_of_place[table->sites.items[stack->own_site].place] +=
			(float)stack->period /
			(float)MAX(named->events.items[stack->event].kept.period, 1);
	}
	return NULL;
}

struct pmukit_error *page_stacks_start(struct page_stacks *stacks, const struct named_stacks *sides,
                                       size_t count)
{
	stacks->side_count = count;
	for (size_t i = 0; i < count; i++) {
		stacks->sides[i].named = &sides[i];
		TRY(start_side(&stacks->sides[i], &stacks->arena));
	}
	return NULL;
}

static bool is_on_every_side(const struct page_stacks *stacks, const char *name, bool is_command)
{
	for (size_t i = 0; i < stacks->side_count; i++) {
		const struct page_side *side = &stacks->sides[i];
		uint32_t id;

		if (!intern_find(&side->named->places.names, name, strlen(name), &id) ||
		    !(is_command ? side->is_command : side->is_binary)[id])
			return false;
	}
	return true;
}

/* Frames that differ only in their binaries are one, unless `is_by_binary`. */
static struct pmukit_error *add_frame(struct page_stacks *stacks, struct page_frame frame,
                                      bool is_by_binary, uint32_t *id_plus_one)
{
	struct text *key = &stacks->key;
	uint32_t id;

	text_truncate(key, 0);
	text_printf(key, "%s%c%s%c%s", frame.name, 0, is_by_binary ? frame.binary : "", 0,
	            frame.kind);
	TRY(text_check(key));
	TRY(intern_add(&stacks->frame_keys, key->data, key->length, &id));
	frame.name = stacks->frame_keys.keys.items[id].bytes;
	if (id == stacks->frames.count)
		TRY(vector_push(&stacks->frames, frame));
	stacks->frames.items[id].binary = frame.binary;
	stacks->frames.items[id].is_heavy |= frame.is_heavy;
	*id_plus_one = id + 1;
	return NULL;
}

static struct pmukit_error *name_place(struct page_stacks *stacks, struct page_side *side,
                                       uint32_t id, uint32_t binary)
{
	const struct place_table *table = &side->named->places;
	const struct place *place = &table->places.items[id];
	char buffer[KEY_TEXT_SIZE];
	struct page_frame frame = { .binary = place->dso,
		                    .kind = place->mode == 'k'  ? "kernel"
		                            : place->is_inlined ? "inlined"
		                                                : "user",
		                    .is_heavy = side->share_of_place[id] >= HEAVY_SHARE };

	/* An address means nothing in another recording. */
	if (place->raw_name || (frame.is_heavy && stacks->side_count == 1)) {
		frame.name = key_value_text(KEY_SYMBOL, table, id, buffer);
		return add_frame(stacks, frame, is_on_every_side(stacks, place->dso, false),
		                 &side->frame_of_place[id]);
	}
	frame.name = "[unknown]";
	if (place->mode != '.')
		return add_frame(stacks, frame, true, &side->frame_of_place[id]);
	/* With no frame pointers, there are millions of these. */
	if (!side->frame_of_binary[binary])
		TRY(add_frame(stacks, frame, true, &side->frame_of_binary[binary]));
	side->frame_of_place[id] = side->frame_of_binary[binary];
	return NULL;
}

struct pmukit_error *page_frame_of_place(struct page_stacks *stacks, struct page_side *side,
                                         uint32_t place, uint32_t binary, uint32_t *frame)
{
	if (!side->frame_of_place[place])
		TRY(name_place(stacks, side, place, binary));
	*frame = side->frame_of_place[place] - 1;
	return NULL;
}

struct pmukit_error *page_frame_of_command(struct page_stacks *stacks, struct page_side *side,
                                           uint32_t name, uint32_t *frame)
{
	if (!side->frame_of_command[name]) {
		const char *command = name_of_id(&side->named->places, name);

		if (!is_on_every_side(stacks, command, true))
			command = "[other commands]";
		TRY(add_frame(stacks, (struct page_frame){ command, "", .kind = "command" }, true,
		              &side->frame_of_command[name]));
	}
	*frame = side->frame_of_command[name] - 1;
	return NULL;
}

struct pmukit_error *page_frame_of_state(struct page_stacks *stacks, struct page_side *side,
                                         uint32_t name, uint32_t *frame)
{
	if (!side->frame_of_state[name]) {
		char label[KEY_TEXT_SIZE];

		snprintf(label, sizeof(label), "[%s]", name_of_id(&side->named->places, name));
		TRY(add_frame(stacks, (struct page_frame){ label, "", .kind = "wait" }, true,
		              &side->frame_of_state[name]));
	}
	*frame = side->frame_of_state[name] - 1;
	return NULL;
}

struct pmukit_error *page_source_of_site(struct page_stacks *stacks, uint32_t site,
                                         struct source_frame *source)
{
	const struct place_table *table = &stacks->sides[0].named->places;
	const struct frame *frame = &table->frames.items[table->sites.items[site].frame];

	stacks->source.count = 0;
	TRY(debug_source_frames(stacks->debug, frame->binary, frame->location.address,
	                        &stacks->source));
	*source = stacks->source.count ? stacks->source.items[0] : (struct source_frame){ 0 };
	return NULL;
}

static struct pmukit_error *add_spot(struct page_stacks *stacks, struct page_side *side,
                                     uint32_t site_id)
{
	const struct site *site = &side->named->places.sites.items[site_id];
	struct page_spot spot = { .site = site_id };
	struct source_frame source = { 0 };
	uint32_t id;

	TRY(page_frame_of_place(stacks, side, site->place, site->dso, &spot.frame));
	if (stacks->debug && site->line_number)
		TRY(page_source_of_site(stacks, site_id, &source));
	/* By its whole path: a function may have lines of two files that are called mod.rs. */
	if (source.file) {
		TRY(intern_add(&stacks->files, source.file, strlen(source.file), &spot.file));
		spot.file++;
	}

	uint32_t key[] = { spot.frame, spot.file, source.line };

	TRY(intern_add(&stacks->spot_keys, key, sizeof(key), &id));
	side->spot_of_site[site_id] = id + 1;
	return id < stacks->spots.count ? NULL : vector_push(&stacks->spots, spot);
}

struct pmukit_error *page_spot_of_site(struct page_stacks *stacks, struct page_side *side,
                                       uint32_t site, uint32_t *spot)
{
	if (!side->spot_of_site[site])
		TRY(add_spot(stacks, side, site));
	*spot = side->spot_of_site[site] - 1;
	return NULL;
}
