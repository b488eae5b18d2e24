/* `annotate`: choosing the functions, and writing them. */
#pragma once

#include "annotate/annotation.h"
#include "output/table.h"

struct annotate_settings {
	const char *symbol;   /* Mangled or not, with or without its parameters. NULL takes the
	                         heaviest. */
	double percent_limit; /* For those. */
	bool shows_samples, no_source;
};

/* Zero it, and set the annotator's analysis and notices. */
struct annotated_functions {
	struct annotate_settings settings;
	struct annotator annotator;
	struct named_stacks named;
	struct annotations annotations; /* By event, and then the heaviest first. */
};

MUST_CHECK struct pmukit_error *annotated_functions_read(struct annotated_functions *functions,
                                                         const struct symbol_options *options,
                                                         const struct filter *filter);
MUST_CHECK struct pmukit_error *
annotated_functions_write(const struct annotated_functions *functions, const struct output *output);
void annotated_functions_free(struct annotated_functions *functions);
