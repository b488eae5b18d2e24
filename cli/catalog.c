#include "base/suggest.h"
#include "catalog/imports.h"
#include "listing/catalogs.h"
#include "options.h"
#include <string.h>

static struct pmukit_error *catalog_run_remove(struct catalog_request *request)
{
	return import_remove(request->folder);
}

static const struct action {
	const char *name;
	bool takes_folder;
	struct pmukit_error *(*run)(struct catalog_request *request);
} actions[] = {
	{ "import", true, catalog_run_import },
	{ "check", true, catalog_run_check },
	{ "list", false, catalog_run_list },
	{ "remove", true, catalog_run_remove },
};

static struct pmukit_error *run_catalog(int argc, char **argv, int *status)
{
	struct catalog_request request = { .remarks = stderr };
	struct output_options format = { 0 };
	const struct option_spec specs[] = {
		OPTIONS_FORMAT(&format, "table, csv or json"),
		{ .kind = OPTION_END },
	};
	struct operands operands;

	TRY(options_parse(&catalog_command, specs, argc, argv, &operands));
	TRY(options_choose_output(&format, &request.output));

	struct suggestions nearest = { .typed = operands.count ? operands.words[0] : "" };

	array_for_each(action, actions) {
		suggestions_offer(&nearest, action->name);
		if (strcmp(action->name, nearest.typed) != 0)
			continue;
		if (operands.count != 1 + action->takes_folder)
			return error_new(PMUKIT_INVALID, "catalog %s takes %s folder", action->name,
			                 action->takes_folder ? "one" : "no");
		request.folder = operands.words[1];
		TRY(action->run(&request));
		*status = request.has_faults ? EXIT_NEGATIVE : EXIT_DONE;
		return NULL;
	}
	if (!operands.count)
		return error_new(PMUKIT_INVALID, "catalog needs import, check, list or remove");
	return suggestions_append(&nearest, error_new(PMUKIT_INVALID,
	                                              "'%s' is not import, check, list or remove",
	                                              nearest.typed));
}

const struct command catalog_command = {
	.name = "catalog",
	.summary = "Import and check vendors' event files",
	.usage = "catalog import [--json] DIR\n"
		 "catalog check [--json] DIR\n"
		 "catalog list [--json]\n"
		 "catalog remove DIR",
	.examples = "  pmukit catalog import ~/src/linux      # the kernel's pmu-events tree\n"
		    "  pmukit catalog import ~/src/perfmon    # Intel's own files\n"
		    "  pmukit catalog check my-events/x86     # exits with 1 if it finds faults\n",
	.run = run_catalog,
};
