/* The recorder's side of --heap: from the spool and the samples, it makes the log. */
#pragma once

#include "base/notice.h"
#include "heap/probes.h"
#include "heap/samples.h"
#include "record/settings.h"

/* Zero-initialise it. */
struct heap_session {
	/* "NAME=value" entries, to be set for the workload before it is forked. */
	struct string_vector environment;
	const struct written_events *events; /* Set it before any record arrives. */

	const char *running_path; /* NULL once the log has its final name. */
	int fd;                   /* Of the log, while it has that path. */
	const char *output;
	bool follows_workload;
	struct spool spool;
	struct heap_probes probes; /* The caller opens them, if it knows the command. */
	struct heap_tracker tracker;
	VECTOR(struct heap_sample) samples; /* That the tracker has not had yet. */
	uint32_t *announced_pids;           /* By the spool's page. */
	uint64_t reap_time;
	uint64_t stop_time; /* If logging stopped early, with the cause. */
	int stop_error;
	struct arena arena;
};

/*
 * Call it once the settings are complete. It gives them the log's clock, and adds the word that
 * names this log to their command line, so the session must last as long as they are used.
 */
MUST_CHECK struct pmukit_error *heap_session_start(struct heap_session *session,
                                                   struct record_settings *settings);
/* Takes the kernel's records, which are whole and aligned. */
MUST_CHECK struct pmukit_error *heap_session_observe(void *session, const char *records,
                                                     size_t size);
/* Call it each time that the ring buffers have been emptied, and at least this often. */
MUST_CHECK struct pmukit_error *heap_session_step(struct heap_session *session);
int heap_session_step_ms(const struct heap_session *session);
/* After the last samples, even if the recording failed. The workload then runs on unlogged. */
MUST_CHECK struct pmukit_error *heap_session_stop(struct heap_session *session);
/* Once the recording is written: puts the log beside it, with notices of what is missing. */
MUST_CHECK struct pmukit_error *heap_session_finish(struct heap_session *session,
                                                    struct notices *notices);
/* A log that was not finished keeps its running name, or goes if it is empty. */
void heap_session_free(struct heap_session *session);
