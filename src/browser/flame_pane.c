#include "browser/flame_pane.h"

#include "output/number.h"
#include "profile/sort_keys.h"

#define DEEPEST_LEVEL 256

struct flame_box {
	struct branch branch;
	uint64_t start; /* In periods, from the left. */
	size_t level, parent;
};

struct flame_pane {
	struct pane pane;
	struct branches *branches;
	struct branch root;
	const char *root_name;
	uint64_t base;
	VECTOR(struct flame_box) boxes; /* Level by level, from the left. */
	size_t laid_out_width, chosen, first_level;
};

static struct pmukit_error *lay_out(struct flame_pane *flame, size_t width)
{
	AUTO_VECTOR struct branch_vector children = { 0 };

	flame->laid_out_width = width;
	flame->boxes.count = flame->chosen = 0;
	TRY(vector_push(&flame->boxes, (struct flame_box){ .branch = flame->root }));
	for (size_t i = 0; i < flame->boxes.count && flame->boxes.items[i].level < DEEPEST_LEVEL;
	     i++) {
		struct flame_box box = flame->boxes.items[i];

		TRY(branch_open(flame->branches, box.branch, false,
		                flame->root.period / MAX(width, 1) + 1, &children));
		vector_for_each(child, &children) {
			TRY(vector_push(&flame->boxes,
			                (struct flame_box){ *child, box.start, box.level + 1, i }));
			box.start += child->period;
		}
	}
	return NULL;
}

static const char *name_of(const struct flame_pane *flame, size_t box, char buffer[KEY_TEXT_SIZE])
{
	return box ? key_value_text(KEY_SYMBOL, &flame->branches->named->places,
	                            flame->boxes.items[box].branch.place, buffer)
	           : flame->root_name;
}

static size_t column_of(const struct flame_pane *flame, uint64_t period)
{
	return (size_t)(percent_of(period, flame->root.period) / 100 *
	                        (double)flame->laid_out_width +
	                0.5);
}

static struct pmukit_error *draw(struct pane *pane, size_t top, size_t height)
{
	struct flame_pane *flame = (struct flame_pane *)pane;
	const struct screen *screen = &pane->browser->screen;
	AUTO_TEXT struct text label = { 0 };
	char buffer[KEY_TEXT_SIZE];

	if (flame->laid_out_width != screen->width || !flame->boxes.count)
		TRY(lay_out(flame, screen->width));

	const struct flame_box *chosen = &flame->boxes.items[flame->chosen];
	size_t levels = MAX(height, 2) - 1;

	flame->first_level = MAX(MIN(flame->first_level, chosen->level),
	                         chosen->level + 1 - MIN(chosen->level + 1, levels));
	text_printf(&label, "%.2f%%  ", percent_of(chosen->branch.period, flame->base));
	text_add_short_name(&label, name_of(flame, flame->chosen, buffer),
	                    screen->width - MIN(screen->width, label.length));
	screen_put(screen, top, 0, screen->width, STYLE_HEADING, text_string(&label));
	vector_for_each(box, &flame->boxes) {
		size_t left = column_of(flame, box->start),
		       width = column_of(flame, box->start + box->branch.period) - left;

		if (!width || box->level - flame->first_level >= levels)
			continue;
		text_truncate(&label, 0);
		text_add_char(&label, '|');
		text_add_short_name(&label, name_of(flame, box - flame->boxes.items, buffer),
		                    width - 1);
		/* The line shows how far it reaches, without colour. */
		text_add_char(&label, ' ');
		for (size_t i = 0; i < width; i++)
			text_add_char(&label, '-');
		screen_put(screen, top + 1 + box->level - flame->first_level, left, width,
		           box == chosen ? STYLE_CHOSEN
		                         : style_of_share(percent_of(box->branch.period,
		                                                     flame->root.period) /
		                                          5),
		           text_string(&label));
	}
	return text_check(&label);
}

static struct pmukit_error *press(struct pane *pane, int *key)
{
	struct flame_pane *flame = (struct flame_pane *)pane;
	const struct flame_box *boxes = flame->boxes.items, *chosen = &boxes[flame->chosen];
	size_t next = flame->chosen + (*key == RIGHT_KEY) - (*key == LEFT_KEY && flame->chosen);
	char buffer[KEY_TEXT_SIZE];

	if (*key == ENTER_KEY && flame->chosen)
		return browse_flame(pane->browser, flame->branches, chosen->branch,
		                    name_of(flame, flame->chosen, buffer), flame->base);
	if (next < flame->boxes.count && boxes[next].level == chosen->level)
		flame->chosen = next;
	if (*key == UP_KEY || *key == 'k')
		flame->chosen = chosen->parent;
	for (size_t i = flame->chosen + 1;
	     (*key == DOWN_KEY || *key == 'j') && i < flame->boxes.count; i++) {
		if (&boxes[boxes[i].parent] == chosen) {
			flame->chosen = i;
			break;
		}
	}
	*key = *key == LEFT_KEY ? NO_KEY : *key;
	return NULL;
}

struct pmukit_error *browse_flame(struct browser *browser, struct branches *branches,
                                  struct branch root, const char *name, uint64_t base)
{
	struct flame_pane flame = { { browser, .keys = "Arrows move  Enter zoom  q back  ? keys",
		                      .help = "Arrows     Choose a frame\nEnter      Zoom into it",
		                      .draw = draw, .press = press },
		                    branches,
		                    root,
		                    name,
		                    base,
		                    .chosen = 0 };
	size_t steps = branches->steps.count;

	text_add(&flame.pane.title, "Flame graph: callers are above what they call");

	struct pmukit_error *error = pane_run(&flame.pane);

	branches->steps.count = steps;
	vector_free(&flame.boxes);
	pane_free(&flame.pane);
	return error;
}
