#include "record/live.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>

#define PIPE_SIZE (1 << 20) /* The most that an ordinary user may ask for by default. */

static bool is_stopped(const struct live_recording *live)
{
	return poll(&(struct pollfd){ live->stop[0], POLLIN, 0 }, 1, 0) > 0;
}

static void save(struct live_recording *live)
{
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = flight_save(&live->flight);

	text_truncate(&live->saved, 0);
	text_add(&live->saved,
	         error ? pmukit_error_message(error) : vector_last(&live->recorder.notices)->cause);
	live->wants_save = false;
}

static struct pmukit_error *record_until_stopped(struct live_recording *live)
{
	bool keeps_records = live->recorder.settings->overwrite.is_set;

	if (keeps_records)
		flight_start_beside_stream(&live->flight);
	TRY(recorder_start(&live->recorder));
	TRY(recorder_enable(&live->recorder));
	while (!is_stopped(live)) {
		TRY(recorder_step(&live->recorder, live->stop[0], INT_MAX));
		/* A profile counts a sample only some rounds after it, even if nothing more
		 * happens. */
		if (!live->recorder.has_new_records)
			TRY(writer_end_round(&live->recorder.writer));
		if (keeps_records)
			TRY(flight_step(&live->flight, false));
		if (live->wants_save)
			save(live);
	}
	return recorder_finish(&live->recorder);
}

static void *record(void *argument)
{
	struct live_recording *live = argument;
	struct pmukit_error *error = record_until_stopped(live);

	close(live->records[1]);
	return error;
}

static void close_pipe(const int ends[2])
{
	close_at(&ends[0]);
	close_at(&ends[1]);
}

static struct pmukit_error *start_thread(struct live_recording *live, struct platform *platform,
                                         struct notices *notices)
{
	sigset_t all, original;

	if (pipe2(live->records, O_CLOEXEC) || pipe2(live->stop, O_CLOEXEC))
		return error_system(errno, "cannot make a pipe");
	/* A smaller one only makes the ring buffers take up more of a pause. */
	fcntl(live->records[1], F_SETPIPE_SZ, PIPE_SIZE);
	snprintf(live->path, sizeof(live->path), "/proc/self/fd/%d", live->records[0]);
	live->recorder.writer.fd = live->records[1];
	live->recorder.writer.name = "the live recording";
	live->recorder.writer.is_stream = true;
	TRY(recorder_open(&live->recorder, platform));
	TRY(notices_add_all(notices, &live->recorder.notices));
	/* Signals are for the caller's thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &original);

	int number = pthread_create(&live->thread, NULL, record, live);

	pthread_sigmask(SIG_SETMASK, &original, NULL);
	return number ? error_system(number, "cannot start a thread") : NULL;
}

struct pmukit_error *live_recording_start(struct live_recording *live, struct platform *platform,
                                          struct notices *notices)
{
	live->destination = (struct destination)DESTINATION_INIT;
	live->flight =
		(struct flight){ .recorder = &live->recorder, .destination = &live->destination };
	live->records[0] = live->records[1] = live->stop[0] = live->stop[1] = -1;

	struct pmukit_error *error = start_thread(live, platform, notices);

	live->has_thread = !error;
	if (error) {
		close_pipe(live->records);
		close_pipe(live->stop);
	}
	return error;
}

void live_recording_save(struct live_recording *live)
{
	live->wants_save = true;
}

bool live_recording_has_saved(struct live_recording *live)
{
	if (live->wants_save && !live->has_thread)
		save(live);
	return !live->wants_save;
}

void live_recording_stop(struct live_recording *live)
{
	if (!live->has_thread)
		return;
	close_at(&live->stop[1]);
	live->stop[1] = -1;
}

struct pmukit_error *live_recording_finish(struct live_recording *live)
{
	char unread[PIPE_BUF];
	void *error;

	if (!live->has_thread)
		return NULL;
	live_recording_stop(live);
	while (TEMP_FAILURE_RETRY(read(live->records[0], unread, sizeof(unread))) > 0)
		;
	pthread_join(live->thread, &error);
	live->has_thread = false;
	close(live->records[0]);
	close(live->stop[0]);
	return error;
}

void live_recording_free(struct live_recording *live)
{
	pmukit_error_free(live_recording_finish(live));
	flight_free(&live->flight);
	text_free(&live->saved);
	recorder_free(&live->recorder);
}
