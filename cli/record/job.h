/* One recording, from its settings to its closing line. */
#pragma once

#include "record/settings.h"

struct record_job {
	struct record_settings settings;
	char **command; /* NULL if there is no workload. */
	bool quiet;
	struct arena arena;
};

void record_job_free(struct record_job *job);

/* Reads the options of `record`. */
MUST_CHECK struct pmukit_error *record_job_parse(struct record_job *job, int argc, char **argv);
/* `*status` becomes the workload's. */
MUST_CHECK struct pmukit_error *record_job_run(const struct record_job *job,
                                               struct platform *platform, int *status);
