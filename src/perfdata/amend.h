/* Writing a recording again, as a file or as a stream, with more build ids and mappings. */
#pragma once

#include "perfdata/records.h"

struct recorded_files VECTOR_OF(struct recorded_file);
struct added_mappings VECTOR_OF(struct task_record);

struct amendments {
	const char *const *event_names; /* By index, for the events that the file does not name. */
	struct recorded_files files;    /* The whole list of build ids. */
	struct added_mappings mappings; /* Of user code, in time order. */
	/* If it is set, an MMAP2 record of code gets the build id that it gives, if any. */
	struct pmukit_error *(*identify)(void *context, const struct task_record *mapping,
	                                 struct build_id *id);
	void *context;
};

/* Refuses a recording, read to its end, that cannot be written again without loss. */
MUST_CHECK struct pmukit_error *amend_check(const struct recording *recording);
/* The records keep their bytes and their order, and are not compressed. `name` is for messages. */
MUST_CHECK struct pmukit_error *amend_recording(const char *path,
                                                const struct amendments *amendments, int fd,
                                                const char *name, bool as_stream);
