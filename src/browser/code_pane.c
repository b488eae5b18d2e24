#include "browser/code_pane.h"

#include "output/escape.h"
#include "output/number.h"
#include <inttypes.h>

#define LEAST_CODE_WIDTH 24
#define WIDEST_CODE 44

struct code_pane {
	struct pane pane;
	const struct annotation *annotation;
	bool shows_samples, hides_source;
	int address_width;
	size_t lanes; /* Those that are in use, with the arrowheads. */
	struct text search;
};

static void add_source(struct text *line, const struct annotated_instruction *instruction,
                       bool names_file)
{
	const char *source = instruction->source_text;

	if (instruction->inlined_function) {
		text_add(line, "[inlined ");
		text_add_short_name(line, instruction->inlined_function, LEAST_CODE_WIDTH);
		text_add(line, "] ");
	}
	if (names_file || !source)
		text_printf(line, "%s:", basename(instruction->file));
	text_printf(line, "%u ", instruction->line);
	for (source = source ? source + strspn(source, " \t") : ""; *source; source++)
		text_add_char(line, (char)(*source == '\t' ? ' ' : *source));
}

static enum text_style describe(struct pane *pane, size_t index, struct text *line)
{
	const struct code_pane *code = (const struct code_pane *)pane;
	const struct annotated_instruction *all = code->annotation->instructions.items,
					   *instruction = &all[index];
	double percent = percent_of(instruction->weight.period, code->annotation->weight.period);
	AUTO_TEXT struct text remarks = { 0 };

	if (!instruction->weight.samples)
		text_printf(line, "%6s", instruction->is_likely_cause ? "v" : "");
	else if (code->shows_samples)
		text_printf(line, "%6" PRIu64, instruction->weight.samples);
	else
		text_printf(line, "%6.2f", percent);
	text_printf(line, " %*" PRIx64 " %s", code->address_width, instruction->address,
	            instruction->lanes + JUMP_LANES + 1 - code->lanes);

	size_t left = pane->browser->screen.width - MIN(pane->browser->screen.width, line->length);
	size_t width = code->hides_source || !instruction->file
	                       ? left
	                       : MIN(MAX(left / 2, LEAST_CODE_WIDTH), WIDEST_CODE);
	struct annotated_instruction quiet = *instruction;

	/* The margin shows that. */
	quiet.is_likely_cause = false;
	add_instruction_remarks(&remarks, &quiet);

	size_t used = text_add_within(line, instruction->text, width);

	text_printf(line, "%*s",
	            code->hides_source || !instruction->file ? 0 : (int)(width - MIN(width, used)),
	            "");
	text_add(line, instruction->file && !code->hides_source ? " |" : "");
	if (remarks.length)
		text_printf(line, " {%s}", remarks.data);
	if (!code->hides_source && instruction->file &&
	    (instruction->starts_line || index == pane->first || index == pane->cursor)) {
		text_add_char(line, ' ');
		add_source(line, instruction,
		           !all->file || strcmp(all->file, instruction->file) != 0);
	}
	return style_of_share(percent);
}

/* Ties go by address, so that every instruction with samples has a turn. */
static bool is_hotter(const struct annotated_instruction *a, const struct annotated_instruction *b)
{
	return a->weight.period > b->weight.period ||
	       (a->weight.period == b->weight.period && a < b);
}

static size_t next_hottest(const struct annotation *annotation, size_t from)
{
	const struct annotated_instruction *all = annotation->instructions.items, *best = NULL;

	vector_for_each(each, &annotation->instructions)
		if (each->weight.samples && is_hotter(&all[from], each) &&
		    (!best || is_hotter(each, best)))
			best = each;
	return best ? (size_t)(best - all) : annotation->hottest;
}

static void find_next(struct code_pane *code)
{
	const char *wanted = text_string(&code->search);
	struct pane *pane = &code->pane;

	for (size_t step = 1; step <= pane->count; step++) {
		const struct annotated_instruction *each =
			&code->annotation->instructions.items[(pane->cursor + step) % pane->count];

		if (strcasestr(each->text, wanted) || strcasestr(each->data ?: "", wanted) ||
		    (each->starts_line && strcasestr(each->source_text ?: "", wanted))) {
			pane->cursor = (pane->cursor + step) % pane->count;
			return;
		}
	}
	text_printf(&pane->browser->message, "'%s' is not in this function", wanted);
}

static struct pmukit_error *press(struct pane *pane, int *key)
{
	struct code_pane *code = (struct code_pane *)pane;
	const struct annotation *annotation = code->annotation;
	const struct annotated_instruction *target =
		annotation_find(annotation, annotation->instructions.items[pane->cursor].target);

	if (*key == 'H' || *key == '\t')
		pane->cursor =
			*key == 'H' ? annotation->hottest : next_hottest(annotation, pane->cursor);
	if ((*key == ENTER_KEY || *key == RIGHT_KEY) && target)
		pane->cursor = target - annotation->instructions.items;
	if (*key == '/')
		TRY(pane_ask(pane, "Find", &code->search));
	if ((*key == 'n' || *key == '/') && code->search.length)
		find_next(code);
	code->shows_samples ^= *key == 't';
	code->hides_source ^= *key == 's';
	return NULL;
}

struct pmukit_error *browse_code(struct browser *browser, const struct annotation *annotation)
{
	struct code_pane code = {
		{ browser,
		  .keys = "H hottest  Tab next  Enter follow jump  / find  s source  q back  ? "
		          "keys",
		  .help = "H          Go to the hottest instruction\nTab        Go to the next "
		          "hottest\nEnter      Follow a jump\n"
		          "/, n       Find text, and find it again\ns          Hide or show the "
		          "source\nt          Percentages or samples\n"
		          "A 'v' marks the likely cause of the samples that skidded onto the next "
		          "instruction, and {} the data touched.\n",
		  .count = annotation->instructions.count, .cursor = annotation->hottest,
		  .describe = describe, .press = press },
		annotation,
		.lanes = 1
	};

	code.address_width =
		snprintf(NULL, 0, "%" PRIx64, vector_last(&annotation->instructions)->address);
	vector_for_each(instruction, &annotation->instructions)
		code.lanes = MAX(code.lanes, JUMP_LANES + 1 - strspn(instruction->lanes, " "));
	text_add_short_name(&code.pane.title, annotation->name, browser->screen.width / 2);
	text_printf(&code.pane.title, "  %s  %" PRIu64 " samples of %s", annotation->binary->name,
	            annotation->weight.samples, annotation->event_name);

	struct pmukit_error *error = pane_run(&code.pane);

	text_free(&code.search);
	pane_free(&code.pane);
	return error;
}
