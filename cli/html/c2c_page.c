#include "html/pages.h"

#include "c2c/render.h"
#include "output/json.h"
#include "output/page.h"
#include <string.h>

struct pmukit_error *c2c_print_html(const struct sharing *sharing, const char *recording_path)
{
	AUTO(page_close) FILE *data = NULL;

	TRY(page_open(stdout, &web_c2c_script, &data));

	struct json_writer json = { .out = data, .one_line = true };

	json_begin_object(&json, NULL);
	json_put_string(&json, "recording", basename(recording_path));
	c2c_put_members(&json, sharing);
	json_end_object(&json);
	return NULL;
}
