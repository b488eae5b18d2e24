/* Numbers the functions and lines that a page's stacks are made of. */
#include "report/page_stacks.h"

/* From this share of an event on, an address with no symbol is a frame of its own. */
#define HEAVY_SHARE 0.0005

void page_stacks_free(struct page_stacks *stacks)
{
	vector_free(&stacks->frames);
	vector_free(&stacks->spots);
	intern_table_free(&stacks->frame_keys);
	word_table_free(&stacks->spot_ids);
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
	TRY_ALLOC(side->spot_of_sample = ARENA_NEW(arena, uint32_t, table->sites.count));
	TRY_ALLOC(side->spot_of_call = ARENA_NEW(arena, uint32_t, table->sites.count));
	TRY_ALLOC(side->instruction_of_site = ARENA_NEW(arena, uint32_t, table->sites.count));
	TRY_ALLOC(side->share_of_site = ARENA_NEW(arena, float, table->sites.count));
	TRY_ALLOC(side->share_of_place = ARENA_NEW(arena, float, table->places.count));
	TRY_ALLOC(side->is_binary = ARENA_NEW(arena, bool, names));
	TRY_ALLOC(side->is_command = ARENA_NEW(arena, bool, names));
	vector_for_each(stack, &named->stacks) {
		side->is_command[stack->comm] = true;
		side->share_of_site[stack->own_site] +=
			(float)stack->period /
			(float)MAX(named->events.items[stack->event].kept.period, 1);
	}
	vector_for_each(site, &table->sites) {
		side->is_binary[site->dso] = true;
		side->share_of_place[site->place] += side->share_of_site[site - table->sites.items];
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
	if (id == stacks->frames.count) {
		frame.spot = stacks->spots.count;
		TRY(vector_push(&stacks->frames, frame));
		TRY(vector_push(&stacks->spots, (struct page_spot){ .frame = id }));
	}
	stacks->frames.items[id].binary = frame.binary;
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
		                                                : "user" };

	/* An address means nothing in another recording. */
	if (place->raw_name ||
	    (side->share_of_place[id] >= HEAVY_SHARE && stacks->side_count == 1)) {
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

struct pmukit_error *page_file_of_path(struct page_stacks *stacks, const char *path, uint32_t *file)
{
	*file = 0;
	if (!path)
		return NULL;
	/* By its whole path: a function may have lines of two files that are called mod.rs. */
	TRY(intern_add(&stacks->files, path, strlen(path), file));
	++*file;
	return NULL;
}

/* A frame's own site comes first, and then one for each level of inlining, from the innermost. */
static size_t inlining_level(const struct place_table *table, const struct site *site)
{
	const struct site *own = site;

	while (own > table->sites.items && own[-1].frame == site->frame)
		own--;
	return site == own ? 0 : site - own - 1;
}

static struct pmukit_error *find_line(struct page_stacks *stacks, const struct place_table *table,
                                      const struct site *site, struct page_spot *spot)
{
	const struct frame *frame = &table->frames.items[site->frame];
	size_t level = inlining_level(table, site);

	stacks->source.count = 0;
	TRY((level ? debug_source_frames : debug_source_line)(
		stacks->debug, frame->binary, frame->location.address, &stacks->source));
	if (level >= stacks->source.count)
		return NULL;
	spot->line = site->line_number;
	return page_file_of_path(stacks, stacks->source.items[level].file, &spot->file);
}

static struct pmukit_error *add_spot(struct page_stacks *stacks, struct page_side *side,
                                     struct page_spot spot, uint32_t *id_plus_one)
{
	const struct place_table *table = &side->named->places;
	const struct site *site = &table->sites.items[spot.site];
	uint64_t *known;

	TRY(page_frame_of_place(stacks, side, site->place, site->dso, &spot.frame));
	if (stacks->debug && site->line_number)
		TRY(find_line(stacks, table, site, &spot));
	if (!spot.file && !spot.instruction) {
		*id_plus_one = stacks->frames.items[spot.frame].spot + 1;
		return NULL;
	}

	uint64_t key[] = { (uint64_t)spot.frame << 32 | spot.file,
		           (uint64_t)spot.line << 32 | spot.instruction };

	TRY(word_table_value(&stacks->spot_ids, key, ARRAY_SIZE(key), 1, &known));
	if (!*known) {
		TRY(vector_push(&stacks->spots, spot));
		*known = stacks->spots.count;
	}
	*id_plus_one = *known;
	return NULL;
}

struct pmukit_error *page_spot_of_sample(struct page_stacks *stacks, struct page_side *side,
                                         uint32_t site, uint32_t *spot)
{
	if (!side->spot_of_sample[site])
		TRY(add_spot(stacks, side,
		             (struct page_spot){ .instruction = side->instruction_of_site[site],
		                                 .site = site },
		             &side->spot_of_sample[site]));
	*spot = side->spot_of_sample[site] - 1;
	return NULL;
}

struct pmukit_error *page_spot_of_call(struct page_stacks *stacks, struct page_side *side,
                                       uint32_t site, uint32_t *spot)
{
	if (!side->spot_of_call[site])
		TRY(add_spot(stacks, side, (struct page_spot){ .site = site },
		             &side->spot_of_call[site]));
	*spot = side->spot_of_call[site] - 1;
	return NULL;
}
