/* Stacks as FlameGraph takes them: "comm;outer;inner period". */
#include "report/parts.h"

#include "output/escape.h"
#include <ctype.h>

#define UNNAMED "[unknown]"

void folded_free(struct folded *folded)
{
	intern_table_free(&folded->stacks);
	intern_table_free(&folded->other_events);
	vector_free(&folded->lines);
	free(TAKE(folded->event));
}

/* Readers take spaces at the end for padding, and a number after a space for a count. */
static void add_name(struct text *line, const char *name)
{
	size_t start = line->length;

	text_add_visible(line, *name ? name : UNNAMED);
	if (line->failed)
		return;

	char *first = line->data + start;

	for (char *at = first; (at = strchr(at, ';'));)
		*at = ':';
	for (char *at = line->data + line->length; at > first;) {
		if (*--at == ' ')
			*at = '_';
		else if (!isdigit((unsigned char)*at) && *at != '.')
			break;
	}
}

/* Addresses would split a binary with no symbols into thousands of slivers. */
static void add_place(struct text *line, const struct place *place)
{
	bool needs_brackets = !place->raw_name && *place->dso != '[';

	text_add(line, needs_brackets ? ";[" : ";");
	add_name(line, place_name(place) ?: place->dso);
	text_add(line, needs_brackets ? "]" : "");
}

/* A name is made fit for a line once, however many stacks it is in. */
struct folding {
	const struct named_stacks *named;
	struct text line, pieces;
	struct piece {
		size_t start, length;
	} * place_pieces;
};

static void folding_free(struct folding *folding)
{
	text_free(&folding->line);
	text_free(&folding->pieces);
	free(folding->place_pieces);
}

static struct pmukit_error *add_stack(struct folded *folded, struct folding *folding,
                                      const struct named_stack *stack)
{
	const struct named_stacks *named = folding->named;
	const struct place_table *places = &named->places;
	struct text *line = &folding->line, *pieces = &folding->pieces;
	uint32_t id;

	text_truncate(line, 0);
	add_name(line, name_of_id(places, stack->comm));
	for (uint32_t i = stack->depth; i--;) {
		uint32_t place = places->sites.items[named->sites.items[stack->first + i]].place;
		struct piece *piece = &folding->place_pieces[place];

		if (!piece->length) {
			piece->start = pieces->length;
			add_place(pieces, &places->places.items[place]);
			TRY(text_check(pieces));
			piece->length = pieces->length - piece->start;
		}
		text_add_bytes(line, pieces->data + piece->start, piece->length);
	}
	if (off_cpu_state(named, stack))
		text_printf(line, ";[%s]", off_cpu_state(named, stack));
	TRY(text_check(line));
	TRY(intern_add(&folded->stacks, line->data, line->length, &id));
	if (id == folded->lines.count)
		TRY(vector_push(&folded->lines,
		                (struct folded_line){ folded->stacks.keys.items[id].bytes, 0 }));
	folded->lines.items[id].period += stack->period;
	return NULL;
}

static const struct event_total *find_event(const struct named_stacks *named, const char *name)
{
	vector_for_each(event, &named->events)
		if (name ? !strcmp(event->name, name) && event->whole.samples : event->kept.samples)
			return event;
	vector_for_each(event, &named->events)
		if (name && event_names_match(event->name, name))
			return event;
	return NULL;
}

struct pmukit_error *folded_add(struct folded *folded, const struct named_stacks *named,
                                const char *wanted)
{
	const struct event_total *chosen = find_event(named, wanted ?: folded->event);
	AUTO(folding_free) struct folding folding = { .named = named };
	uint32_t id;

	vector_for_each(event, &named->events)
		if (event != chosen && event->whole.samples)
			TRY(intern_add(&folded->other_events, event->name, strlen(event->name),
			               &id));
	if (!chosen)
		return NULL;
	folded->recordings++;
	if (!folded->event)
		TRY_ALLOC(folded->event = strdup(chosen->name));

	struct stack_span stacks = stacks_of_event(named, chosen);

	TRY_ALLOC(folding.place_pieces =
	                  calloc(named->places.places.count + 1, sizeof(struct piece)));
	vector_for_each(stack, &stacks)
		TRY(add_stack(folded, &folding, stack));
	return NULL;
}

struct pmukit_error *folded_check_event(const struct folded *folded, const char *wanted,
                                        struct notices *notices)
{
	AUTO_TEXT struct text others = { 0 };
	AUTO_TEXT struct text fix = { 0 };

	vector_for_each(name, &folded->other_events.keys) {
		text_separate(&others, ", ");
		text_add(&others, name->bytes);
	}
	TRY(text_check(&others));
	if (wanted && !folded->event)
		return error_new(PMUKIT_INVALID,
		                 "--event %s was not recorded; the events with samples are: %s",
		                 wanted, others.length ? others.data : "none");
	if (wanted && !folded->lines.count)
		return notices_add(notices, NOTICE_NO_SAMPLES, NULL,
		                   "there is no sample of %s to show", folded->event);
	if (wanted || !folded->event || !others.length)
		return NULL;
	text_printf(&fix, "--event chooses another: %s", others.data);
	TRY(text_check(&fix));
	return notices_add(notices, NOTICE_HINT, fix.data, "these stacks are of %s alone",
	                   folded->event);
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(((const struct folded_line *)a)->stack,
	              ((const struct folded_line *)b)->stack);
}

void folded_print(struct folded *folded, FILE *out)
{
	vector_sort(&folded->lines, compare_lines);
	vector_for_each(line, &folded->lines) {
		fputs_unlocked(line->stack, out);
		putc_unlocked(' ', out);
		print_whole(out, line->period);
		putc_unlocked('\n', out);
	}
}
