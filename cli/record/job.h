/* One recording, from its settings to its closing line. */
#pragma once

#include "options.h"
#include "record/settings.h"

struct heap_session;

struct record_job {
	struct record_settings settings;
	char **command; /* NULL if there is no workload. */
	bool quiet;
	struct arena arena;
	struct heap_session *heap; /* Already started; NULL unless allocations are logged. */
};

void record_job_free(struct record_job *job);

/* Reads the command's `own` options, and those that every recording command has. */
MUST_CHECK struct pmukit_error *record_job_parse(struct record_job *job,
                                                 const struct command *command,
                                                 const struct option_spec *own, int argc,
                                                 char **argv);
/* Refuses a job with nothing to sample. */
MUST_CHECK struct pmukit_error *record_job_check_target(const struct record_job *job);
/* `*status` becomes the workload's. */
MUST_CHECK struct pmukit_error *record_job_run(const struct record_job *job,
                                               struct platform *platform, int *status);

struct spec_vector VECTOR_OF(struct option_spec);

struct perf_spellings {
	bool raw, physical, data_page, code_page, transaction, identifier;
	const char *unused;
};

MUST_CHECK struct pmukit_error *record_add_perf_options(struct record_settings *settings,
                                                        struct perf_spellings *given,
                                                        struct spec_vector *specs);
uint64_t perf_spellings_sample_bits(const struct perf_spellings *given);
