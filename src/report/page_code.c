#include "report/page_code.h"

#include "annotate/annotation.h"

#define LINES_AROUND 2
#define MOST_SOURCE_LINES 20000
#define LONGEST_SOURCE_LINE 300
#define INSTRUCTIONS_AROUND 3
#define MOST_INSTRUCTIONS 2000
#define MOST_FUNCTIONS 10
#define LEAST_PERCENT 1.0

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

struct pmukit_error *page_put_source(struct page_stacks *stacks, struct symbol_store *store,
                                     struct json_writer *json)
{
	const struct place_table *table = &stacks->sides[0].named->places;
	AUTO(source_texts_free) struct source_texts texts = { 0 };
	AUTO(intern_table_free) struct intern_table written = { 0 };

	json_begin_array(json, "source");
	vector_for_each(spot, &stacks->spots) {
		struct source_frame source;

		if (!spot->file || !stacks->frames.items[spot->frame].is_heavy ||
		    written.keys.count >= MOST_SOURCE_LINES)
			continue;
		TRY(page_source_of_site(stacks, spot->site, &source));

		const struct frame *frame =
			&table->frames.items[table->sites.items[spot->site].frame];

		source.line -= LINES_AROUND;
		for (int i = 0; i <= 2 * LINES_AROUND; i++, source.line++) {
			uint32_t key[] = { spot->file, source.line }, id;
			size_t count = written.keys.count;
			const char *text;

			TRY(source_texts_line(&texts, store, frame->binary, &source, &text));
			if (!text)
				continue;
			TRY(intern_add(&written, key, sizeof(key), &id));
			if (id == count)
				put_line(json, spot->file, source.line, text);
		}
	}
	json_end_array(json);
	return NULL;
}

static bool is_near_samples(const struct annotation *annotation, size_t index)
{
	size_t end = MIN(index + INSTRUCTIONS_AROUND + 1, annotation->instructions.count);

	for (size_t i = index - MIN(index, INSTRUCTIONS_AROUND); i < end; i++)
		if (annotation->instructions.items[i].weight.samples)
			return true;
	return false;
}

static struct pmukit_error *put_annotation(const struct annotation *annotation, uint32_t frame,
                                           struct json_writer *json)
{
	AUTO_TEXT struct text remarks = { 0 };
	size_t count = 0;

	json_begin_object(json, NULL);
	json_put_uint(json, "frame", frame);
	json_put_uint(json, "period", annotation->weight.period);
	json_put_bool(json, "skids", annotation->skids);
	json_begin_array(json, "instructions");
	for (size_t i = 0; i < annotation->instructions.count && count < MOST_INSTRUCTIONS; i++) {
		const struct annotated_instruction *instruction =
			&annotation->instructions.items[i];

		if (!is_near_samples(annotation, i))
			continue;
		count++;
		text_truncate(&remarks, 0);
		add_instruction_remarks(&remarks, instruction);
		json_begin_array(json, NULL);
		json_put_uint(json, NULL, i);
		json_put_hex(json, NULL, instruction->address);
		json_put_string(json, NULL, instruction->text);
		json_put_uint(json, NULL, instruction->line);
		json_put_uint(json, NULL, instruction->weight.period);
		json_put_string(json, NULL, text_string(&remarks));
		json_end_array(json);
	}
	json_end_array(json);
	json_end_object(json);
	return text_check(&remarks);
}

/* The place with most of the event that is not yet taken, if it has enough. */
static const struct site *take_heaviest(const struct named_stacks *named, uint64_t *periods,
                                        uint64_t total)
{
	const struct site *heaviest = NULL;
	uint64_t most = (uint64_t)((double)total * LEAST_PERCENT / 100);

	for (uint32_t place = 0; place < named->places.places.count; place++)
		most = MAX(most, periods[place]);
	vector_for_each(site, &named->places.sites) {
		if (most && periods[site->place] == most) {
			heaviest = site;
			periods[site->place] = 0;
			break;
		}
	}
	return heaviest;
}

struct pmukit_error *page_put_instructions(struct page_stacks *stacks, const struct report *report,
                                           uint32_t event, struct json_writer *json)
{
	const struct named_stacks *named = &report->named;
	const struct event_total *total = &named->events.items[event];
	struct stack_span span = stacks_of_event(named, total);
	AUTO_NOTICES struct notices skid = { 0 };
	AUTO(annotator_free)
	struct annotator annotator = { .analysis = report->analysis,
		                       .profile = report->profile,
		                       .notices = &skid };
	AUTO_FREE uint64_t *periods = calloc(named->places.places.count + 1, sizeof(*periods));
	const struct site *site;
	uint32_t frame;

	TRY_ALLOC(periods);
	vector_for_each(stack, &span)
		periods[named->places.sites.items[stack->own_site].place] += stack->period;
	json_begin_array(json, "code");
	for (int i = 0;
	     i < MOST_FUNCTIONS && (site = take_heaviest(named, periods, total->kept.period));
	     i++) {
		AUTO(annotation_free) struct annotation annotation = { 0 };
		/* Much code cannot be read, such as the kernel's: the page says that it has none.
		 */
		AUTO_POINTER(pmukit_error_free)
		struct pmukit_error *error =
			annotate(&annotator, &named->places.places.items[site->place], event,
		                 (struct thread_choice){ 0 }, &annotation);

		if (error)
			continue;
		TRY(page_frame_of_place(stacks, stacks->sides, site->place, site->dso, &frame));
		TRY(put_annotation(&annotation, frame, json));
	}
	json_end_array(json);
	return NULL;
}
