/* The recorder's side of --heap: it makes the log that the preloaded library fills. */
#pragma once

#include "base/notice.h"
#include "record/settings.h"

/* Zero-initialise it. */
struct heap_session {
	/* "NAME=value" entries, to be set for the workload before it is forked. */
	struct string_vector environment;

	const char *running_path; /* NULL once the log has its final name. */
	int fd;                   /* Of the log, while it has that path. */
	const char *output;
	struct arena arena;
};

/*
 * Call it once the settings are complete. It gives them the log's clock, and adds the word that
 * names this log to their command line, so the session must last as long as they are used.
 */
MUST_CHECK struct pmukit_error *heap_session_start(struct heap_session *session,
                                                   struct record_settings *settings);
/* Once the recording is written: puts the log beside it, with notices of what is missing. */
MUST_CHECK struct pmukit_error *heap_session_finish(struct heap_session *session,
                                                    struct notices *notices);
/* A log that was not finished keeps its running name, or goes if it is empty. */
void heap_session_free(struct heap_session *session);
