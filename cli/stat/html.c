#include "stat/printer.h"

#include "output/page.h"
#include <string.h>

struct pmukit_error *html_start(struct printer *printer)
{
	const struct stat_settings *settings = printer->settings;
	const struct target_options *target = &settings->target;
	AUTO_TEXT struct text subject = { 0 };

	if (target->pids)
		text_printf(&subject, "process %s", target->pids);
	else if (target->tids)
		text_printf(&subject, "thread %s", target->tids);
	else if (target->cpus)
		text_printf(&subject, "CPU %s", target->cpus);
	else
		text_add(&subject, target->all_cpus ? "all CPUs" : basename(settings->command[0]));
	TRY(text_check(&subject));
	TRY(page_open(printer->out, &web_stat_script, &printer->out));

	struct json_writer json = { .out = printer->out, .one_line = true };

	json_begin_object(&json, NULL);
	json_put_string(&json, "subject", text_string(&subject));
	json_put_int(&json, "interval_ms", settings->interval_ms);
	json_end_object(&json);
	return NULL;
}
