#include "report/page_code.h"

#include "base/radix_sort.h"

#define LEAST_SHARE_FOR_SOURCE 0.0005
#define LINES_AROUND 3
#define MOST_SOURCE_LINES 20000
#define LONGEST_SOURCE_LINE 300

#define LEAST_SHARE_FOR_CODE 0.001
#define MOST_FUNCTIONS 50
#define SHORT_FUNCTION 100 /* In instructions. It is listed whole. */
#define INSTRUCTIONS_AROUND 3
#define MOST_INSTRUCTIONS 2000

struct ranked {
	uint64_t key;
	uint32_t id;
};

struct ranking VECTOR_OF(struct ranked);

/* The heaviest sorts first. */
static struct pmukit_error *add_ranked(struct ranking *ranking, uint32_t id, float share)
{
	return vector_push(ranking,
	                   (struct ranked){ UINT32_MAX - (uint32_t)(MIN(share, 1) * 1e9), id });
}

static void put_line(struct json_writer *json, uint32_t file, unsigned line, const char *text)
{
	char start[LONGEST_SOURCE_LINE + 1];

	snprintf(start, sizeof(start), "%s", text);
	json_begin_array(json, NULL);
	json_put_uint(json, NULL, file);
	json_put_uint(json, NULL, line);
	json_put_string(json, NULL, start);
	json_end_array(json);
}

static struct pmukit_error *put_lines_around(const struct page_stacks *stacks,
                                             struct annotator *annotator,
                                             const struct page_spot *spot,
                                             struct intern_table *written, struct json_writer *json)
{
	const struct place_table *table = &stacks->sides[0].named->places;
	const struct frame *frame = &table->frames.items[table->sites.items[spot->site].frame];
	struct source_frame source = { .file = stacks->files.keys.items[spot->file - 1].bytes,
		                       .line = spot->line - LINES_AROUND };

	for (int i = 0; i <= 2 * LINES_AROUND; i++, source.line++) {
		uint32_t key[] = { spot->file, source.line }, id;
		size_t count = written->keys.count;
		const char *text;

		TRY(source_texts_line(&annotator->sources, annotator->analysis->symbols,
		                      frame->binary, &source, &text));
		if (!text)
			continue;
		TRY(intern_add(written, key, sizeof(key), &id));
		if (id == count)
			put_line(json, spot->file, source.line, text);
	}
	return NULL;
}

struct pmukit_error *page_put_source(struct page_stacks *stacks, struct annotator *annotator,
                                     struct json_writer *json)
{
	AUTO(intern_table_free) struct intern_table written = { 0 };
	AUTO_VECTOR struct ranking spots = { 0 };

	vector_for_each(spot, &stacks->spots) {
		float share = stacks->frames.items[spot->frame].share;

		if (spot->file && share >= LEAST_SHARE_FOR_SOURCE)
			TRY(add_ranked(&spots, spot - stacks->spots.items, share));
	}
	TRY(vector_radix_sort(&spots));
	json_begin_array(json, "source");
	vector_for_each(spot, &spots)
		if (written.keys.count < MOST_SOURCE_LINES)
			TRY(put_lines_around(stacks, annotator, &stacks->spots.items[spot->id],
			                     &written, json));
	json_end_array(json);
	return NULL;
}

static bool is_listed(const struct annotation *annotation, size_t index)
{
	size_t count = annotation->instructions.count;
	size_t end = MIN(index + INSTRUCTIONS_AROUND + 1, count);

	for (size_t i = index - MIN(index, INSTRUCTIONS_AROUND); i < end; i++)
		if (annotation->instructions.items[i].weight.samples)
			return true;
	return count <= SHORT_FUNCTION;
}

static struct pmukit_error *put_listing(struct page_stacks *stacks,
                                        const struct annotation *annotation,
                                        struct json_writer *json)
{
	size_t count = 0;
	uint32_t file;

	json_begin_array(json, "instructions");
	for (size_t i = 0; i < annotation->instructions.count && count < MOST_INSTRUCTIONS; i++) {
		const struct annotated_instruction *instruction =
			&annotation->instructions.items[i];

		if (!is_listed(annotation, i))
			continue;
		count++;
		TRY(page_file_of_path(stacks, instruction->file, &file));
		json_begin_array(json, NULL);
		json_put_uint(json, NULL, i);
		json_put_hex(json, NULL, instruction->address);
		json_put_string(json, NULL, instruction->lanes);
		json_put_string(json, NULL, instruction->text);
		json_put_uint(json, NULL, file);
		json_put_uint(json, NULL, instruction->line);
		json_put_string(json, NULL, instruction->data);
		json_put_bool(json, NULL,
		              i && !instruction->is_jump_target &&
		                      !instruction[-1].never_falls_through);
		json_end_array(json);
	}
	json_end_array(json);
	return NULL;
}

/* `sites` are those with samples of one place, heaviest first. Of several functions with the
 * place's name, it takes the first one's. */
static struct pmukit_error *put_function(struct page_stacks *stacks, struct annotator *annotator,
                                         const struct ranking *sites, struct json_writer *json)
{
	struct page_side *side = stacks->sides;
	const struct place_table *table = &side->named->places;
	const struct site *heaviest = &table->sites.items[sites->items[0].id];
	const struct frame *frame = &table->frames.items[heaviest->frame];
	AUTO(annotation_free) struct annotation annotation = { 0 };
	uint32_t id;

	if (!frame->location.symbol)
		return NULL;

	/* Much code cannot be read, such as the kernel's. */
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = annotate_code(annotator, frame, &annotation);

	for (size_t i = 0; !error && i < sites->count; i++) {
		uint32_t site = sites->items[i].id;
		struct location at = table->frames.items[table->sites.items[site].frame].location;
		struct annotated_instruction *instruction =
			at.symbol == annotation.symbol ? annotation_locate(&annotation, at.address)
						       : NULL;

		if (!instruction)
			continue;
		instruction->weight.samples = 1;
		side->instruction_of_site[site] = instruction - annotation.instructions.items + 1;
	}
	TRY(page_frame_of_place(stacks, side, heaviest->place, heaviest->dso, &id));
	json_begin_object(json, NULL);
	json_put_uint(json, "frame", id);
	if (error)
		json_put_string(json, "error", pmukit_error_message(error));
	else
		TRY(put_listing(stacks, &annotation, json));
	json_end_object(json);
	return NULL;
}

struct pmukit_error *page_put_instructions(struct page_stacks *stacks, struct annotator *annotator,
                                           struct json_writer *json)
{
	const struct page_side *side = stacks->sides;
	const struct place_table *table = &side->named->places;
	AUTO_VECTOR struct ranking places = { 0 };
	AUTO_VECTOR struct ranking sites = { 0 };
	AUTO_VECTOR struct ranking own = { 0 };

	for (uint32_t id = 0; id < table->places.count; id++)
		if (side->share_of_place[id] >= LEAST_SHARE_FOR_CODE)
			TRY(add_ranked(&places, id, side->share_of_place[id]));
	for (uint32_t id = 0; id < table->sites.count; id++)
		if (side->share_of_site[id] > 0 &&
		    side->share_of_place[table->sites.items[id].place] >= LEAST_SHARE_FOR_CODE)
			TRY(add_ranked(&sites, id, side->share_of_site[id]));
	TRY(vector_radix_sort(&places));
	TRY(vector_radix_sort(&sites));
	places.count = MIN(places.count, MOST_FUNCTIONS);
	json_begin_array(json, "code");
	vector_for_each(place, &places) {
		own.count = 0;
		vector_for_each(site, &sites)
			if (table->sites.items[site->id].place == place->id)
				TRY(vector_push(&own, *site));
		if (own.count)
			TRY(put_function(stacks, annotator, &own, json));
	}
	json_end_array(json);
	return NULL;
}
