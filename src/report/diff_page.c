#include "report/diff_page.h"

#include "output/page.h"
#include "output/table.h"
#include "report/page_stacks.h"

struct pmukit_error *difference_write_page(const struct difference *difference,
                                           const struct named_stacks sides[2],
                                           const struct diff_page *page, FILE *out)
{
	AUTO(page_stacks_free) struct page_stacks stacks = { 0 };
	AUTO(page_close) FILE *data = NULL;

	TRY(page_stacks_start(&stacks, sides, 2));
	TRY(page_open(out, &web_diff_script, &data));

	struct json_writer json = { .out = data, .one_line = true };

	json_begin_object(&json, NULL);
	json_put_string(&json, "before", page->names[BEFORE]);
	json_put_string(&json, "after", page->names[AFTER]);
	notices_put(page->notices, &json);
	if (page->put_comparison) {
		json_begin_object(&json, "comparison");
		TRY(page->put_comparison(page->context, &json));
		json_end_object(&json);
	}
	json_begin_array(&json, "events");
	vector_for_each(event, &difference->events) {
		json_begin_object(&json, NULL);
		json_put_string(&json, "name", event->name);
		TRY(page_stacks_put_event(&stacks, event->sides, &json));
		json_end_object(&json);
	}
	json_end_array(&json);
	TRY(page_stacks_put_names(&stacks, &json));
	json_end_object(&json);
	return NULL;
}
