#include "record/flight.h"

#include "base/clock.h"
#include <inttypes.h>

#define USUAL_KEPT_BYTES ((uint64_t)64 << 20)
#define LONGEST_HOLD (600 * SECOND)
#define FEW_LISTED_BYTES 4096
#define MOST_KEPT_BYTES ((uint64_t)1 << 30) /* When only a time is given. */

/* What one pass over the buffers gave. */
struct kept_round {
	struct kept_round *next;
	uint64_t arrival, size;
	char records[];
};

struct pmukit_error *flight_check(const struct record_settings *settings)
{
	if (settings->most_files && !is_flight_recording(settings))
		return error_new(PMUKIT_INVALID, "--switch-max-files needs --switch-output");
	if (settings->embeds && is_flight_recording(settings))
		return error_new(PMUKIT_INVALID,
		                 "--embed would stall a recording that goes on; run "
		                 "pmukit embed on the files that you want");
	return NULL;
}

static bool overwrites(const struct flight *flight)
{
	return flight->recorder->settings->overwrite.is_set;
}

static struct pmukit_error *remember(struct flight *flight, const char *records, size_t size,
                                     uint64_t arrival)
{
	return baseline_add(&flight->baseline, flight->recorder->intake.tracker, records, size,
	                    arrival);
}

static bool carries_spans(const struct flight *flight)
{
	return overwrites(flight) && flight->recorder->settings->off_cpu;
}

/* For a round that is overwritten, or has been written. */
static struct pmukit_error *leave_behind(struct flight *flight, const struct kept_round *round)
{
	flight->kept_since = round->arrival;
	TRY(remember(flight, round->records, round->size, round->arrival));
	return carries_spans(flight) ? open_spans_add(&flight->open_spans, round->records,
	                                              round->size, round->arrival)
	                             : NULL;
}

static struct pmukit_error *see_records(void *context, const char *records, size_t size)
{
	struct flight *flight = context;

	if (!overwrites(flight))
		return remember(flight, records, size, monotonic_time());
	text_add_bytes(&flight->round, records, size);
	return text_check(&flight->round);
}

struct pmukit_error *flight_start(struct flight *flight)
{
	struct recorder *recorder = flight->recorder;
	const struct record_settings *settings = recorder->settings;

	if (flight->destination->is_stream)
		return error_new(PMUKIT_INVALID, "--overwrite and --switch-output write files, so "
		                                 "-o cannot be a stream");
	vector_for_each(event, &recorder->samplers.events)
		if (event->attr.sample_type & PERF_SAMPLE_READ)
			return error_new(PMUKIT_INVALID,
			                 "with :S a sample holds counts since the start, so a file "
			                 "that starts later would be wrong; drop :S");
	flight->most_bytes = settings->overwrite.time ? MOST_KEPT_BYTES : USUAL_KEPT_BYTES;
	/* As in perf, where the buffers are all that is kept. */
	if (settings->buffer_pages && !settings->overwrite.time)
		flight->most_bytes = (uint64_t)settings->buffer_pages * getpagesize() *
		                     recorder->samplers.buffers.count;
	flight->most_bytes = settings->overwrite.bytes ?: flight->most_bytes;
	flight->file_start = flight->fresh_time = monotonic_time();
	flight->open_spans =
		(struct open_spans){ &recorder->off_cpu, .baseline = &flight->baseline };
	recorder->intake.see_records = see_records;
	recorder->intake.context = flight;
	/* The draft has shown that a file can be made. */
	if (overwrites(flight)) {
		destination_free(flight->destination);
		recorder->writer.fd = -1;
	}
	return NULL;
}

static struct kept_round *take_oldest(struct flight *flight)
{
	struct kept_round *round = flight->oldest;

	flight->oldest = round->next;
	flight->newest = round->next ? flight->newest : NULL;
	flight->kept_bytes -= sizeof(*round) + round->size;
	return round;
}

void flight_free(struct flight *flight)
{
	while (flight->oldest)
		free(take_oldest(flight));
	vector_for_each(file, &flight->files)
		free(*file);
	vector_free(&flight->files);
	text_free(&flight->round);
	open_spans_free(&flight->open_spans);
	baseline_free(&flight->baseline);
}

static struct pmukit_error *keep_round(struct flight *flight)
{
	size_t size = flight->round.length;
	struct kept_round *round = malloc(sizeof(*round) + size);

	TRY_ALLOC(round);
	*round = (struct kept_round){ NULL, monotonic_time(), size };
	memcpy(round->records, flight->round.data, size);
	text_truncate(&flight->round, 0);
	*(flight->newest ? &flight->newest->next : &flight->oldest) = round;
	flight->newest = round;
	flight->kept_bytes += sizeof(*round) + size;
	return NULL;
}

static struct pmukit_error *overwrite_oldest(struct flight *flight)
{
	uint64_t most_time = flight->recorder->settings->overwrite.time ?: UINT64_MAX;

	if (flight->round.length)
		TRY(keep_round(flight));
	while (flight->oldest &&
	       ((flight->kept_bytes > flight->most_bytes && flight->oldest->next) ||
	        monotonic_time() - flight->oldest->arrival > most_time)) {
		AUTO_FREE struct kept_round *round = take_oldest(flight);

		TRY(leave_behind(flight, round));
	}
	return NULL;
}

static struct pmukit_error *describe_baseline(const struct flight *flight, struct text *records)
{
	struct synthesis made = { .attr = &flight->recorder->samplers.events.items[0].attr };
	struct pmukit_error *error = baseline_describe(&flight->baseline, &made);

	*records = made.records;
	return error;
}

static struct pmukit_error *describe_open_spans(const struct flight *flight, struct text *records)
{
	const struct kept_round *first = flight->oldest;
	/* While every thread waits there are no rounds, so the last to go may be much older. */
	uint64_t age = MIN(monotonic_time() - flight->kept_since,
	                   flight->recorder->settings->overwrite.time ?: UINT64_MAX);

	return open_spans_describe(&flight->open_spans,
	                           off_cpu_now(&flight->recorder->off_cpu) - age,
	                           first ? first->records : NULL, first ? first->size : 0, records);
}

static struct pmukit_error *open_file(struct flight *flight)
{
	struct recorder *recorder = flight->recorder;
	struct writer *writer = &recorder->writer;
	AUTO_TEXT struct text opening = { 0 };

	/* A thread's life would be counted from its fork, which is in an earlier file. */
	if (recorder->settings->off_cpu)
		TRY(baseline_fold_all(&flight->baseline));
	TRY(describe_baseline(flight, &opening));
	if (carries_spans(flight))
		TRY(describe_open_spans(flight, &opening));
	TRY(destination_create_draft(flight->destination, recorder->settings->output));
	writer->fd = flight->destination->fd;
	TRY(writer_start_again(writer, &recorder->samplers.events));
	TRY(writer_add_records(writer, text_string(&opening), opening.length));
	flight->opening_bytes = writer->size;
	return NULL;
}

/* Between files. Programs that have ended would stay open, and be listed in every file to come. */
static struct pmukit_error *let_go_of_old_files(struct flight *flight)
{
	struct recorder *recorder = flight->recorder;
	const struct text *listed = &recorder->writer.features[FEATURE_BUILD_ID];
	AUTO_TEXT struct text living = { 0 };

	if (monotonic_time() - flight->fresh_time < LONGEST_HOLD &&
	    listed->length < 2 * flight->fresh_listed_bytes + FEW_LISTED_BYTES)
		return NULL;
	TRY(describe_baseline(flight, &living));
	TRY(intake_start_afresh(&recorder->intake, &recorder->samplers.events, living.data,
	                        living.length));
	flight->fresh_time = monotonic_time();
	flight->fresh_listed_bytes = listed->length;
	return NULL;
}

static uint64_t samples_in(const struct kept_round *round)
{
	const struct perf_event_header *header;
	uint64_t count = 0;

	for (size_t at = 0; at < round->size; at += header->size) {
		header = (const void *)(round->records + at);
		count += header->type == PERF_RECORD_SAMPLE;
	}
	return count;
}

/* They go as they are written, so that no sample is in two files. */
static struct pmukit_error *write_kept_rounds(struct flight *flight, uint64_t *samples)
{
	struct writer *writer = &flight->recorder->writer;

	TRY(open_file(flight));
	for (*samples = 0; flight->oldest;) {
		AUTO_FREE struct kept_round *round = take_oldest(flight);

		*samples += samples_in(round);
		TRY(writer_add_records(writer, round->records, round->size));
		TRY(writer_end_round(writer));
		TRY(leave_behind(flight, round));
	}
	return NULL;
}

/* As perf names them: by the time of day, to a hundredth of a second. */
static struct pmukit_error *stamped_name(struct flight *flight, struct text *name)
{
	uint64_t now = clock_time(CLOCK_REALTIME) / (10 * MILLISECOND);

	for (flight->last_stamp = MAX(flight->last_stamp + 1, now);; flight->last_stamp++) {
		time_t seconds = (time_t)(flight->last_stamp / 100);
		char stamp[32];

		strftime(stamp, sizeof(stamp), "%Y%m%d%H%M%S",
		         localtime_r(&seconds, &(struct tm){ 0 }));
		text_truncate(name, 0);
		text_printf(name, "%s.%s%02u", flight->recorder->settings->output, stamp,
		            (unsigned)(flight->last_stamp % 100));
		TRY(text_check(name));
		if (access(name->data, F_OK) < 0)
			return NULL;
	}
}

/* Only once the new file is whole, and only files of this run. */
static struct pmukit_error *drop_oldest_file(struct flight *flight, struct text *added)
{
	size_t most = flight->recorder->settings->most_files;

	if (!most)
		return NULL;
	TRY(vector_reserve(&flight->files, flight->files.count + 1));
	flight->files.items[flight->files.count++] = TAKE(added->data);
	if (flight->files.count > most) {
		unlink(flight->files.items[0]);
		free(flight->files.items[0]);
		vector_remove(&flight->files, flight->files.items);
	}
	return NULL;
}

static struct pmukit_error *close_file(struct flight *flight, bool is_last)
{
	struct recorder *recorder = flight->recorder;
	bool is_stamped = !is_last || recorder->settings->switch_output.is_set;
	uint64_t samples = recorder->intake.totals.samples - flight->samples_before;
	AUTO_TEXT struct text name = { 0 };

	flight->samples_before += samples;
	flight->file_start = monotonic_time();
	if (overwrites(flight))
		TRY(write_kept_rounds(flight, &samples));
	TRY(recorder_finish_file(recorder));
	recorder->writer.fd = -1;
	TRY(destination_close(flight->destination, recorder->writer.name));
	if (is_stamped)
		TRY(stamped_name(flight, &name)
		            ?: destination_rename(flight->destination, name.data));
	else
		TRY(destination_commit(flight->destination));
	destination_free(flight->destination);
	TRY(notices_add(&recorder->notices, NOTICE_HINT, NULL,
	                "wrote %" PRIu64 " sample%s to %s (%.3f MB)", samples,
	                samples == 1 ? "" : "s", is_stamped ? name.data : recorder->writer.name,
	                (double)recorder->writer.size / 1e6));
	return is_stamped ? drop_oldest_file(flight, &name) : NULL;
}

static bool is_due(const struct flight *flight)
{
	const struct amount *every = &flight->recorder->settings->switch_output;
	uint64_t size = overwrites(flight) ? flight->kept_bytes
	                                   : flight->recorder->writer.size - flight->opening_bytes;

	return (every->time && monotonic_time() - flight->file_start >= every->time) ||
	       (every->bytes && size >= every->bytes);
}

struct pmukit_error *flight_step(struct flight *flight, bool is_requested)
{
	struct recorder *recorder = flight->recorder;
	bool ends_file = is_requested || is_due(flight);

	/* What came before the request belongs in the file. */
	if (ends_file)
		TRY(recorder_mark_end(recorder));
	TRY(overwrite_oldest(flight));
	if (!ends_file)
		return NULL;
	TRY(close_file(flight, false));
	TRY(let_go_of_old_files(flight));
	if (overwrites(flight))
		return NULL;
	TRY(open_file(flight));
	TRY(destination_commit(flight->destination));
	return recorder_mark_start(recorder);
}

struct pmukit_error *flight_finish(struct flight *flight)
{
	TRY(recorder_stop(flight->recorder));
	TRY(overwrite_oldest(flight));
	return close_file(flight, true);
}

void flight_start_beside_stream(struct flight *flight)
{
	struct intake *intake = &flight->recorder->intake;

	flight->most_bytes = flight->recorder->settings->overwrite.bytes;
	intake->see_records = see_records;
	intake->context = flight;
}

struct pmukit_error *flight_save(struct flight *flight)
{
	struct recorder *recorder = flight->recorder;
	struct writer stream = recorder->writer;
	const struct text *build_ids = &stream.features[FEATURE_BUILD_ID];

	recorder->writer = (struct writer){ .fd = -1, .name = recorder->settings->output };
	text_add_bytes(writer_feature(&recorder->writer, FEATURE_BUILD_ID), text_string(build_ids),
	               build_ids->length);

	struct pmukit_error *error =
		recorder_describe_machine(recorder) ?: close_file(flight, false);

	destination_free(flight->destination);
	writer_free(&recorder->writer);
	recorder->writer = stream;
	return error;
}
