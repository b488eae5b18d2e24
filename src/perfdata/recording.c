/* A recording's life, and what it tells the user. */
#include "perfdata/state.h"

static const char *const type_names[RECORD_TYPE_LIMIT] = {
	[PERF_RECORD_MMAP] = "MMAP",
	"LOST",
	"COMM",
	"EXIT",
	"THROTTLE",
	"UNTHROTTLE",
	"FORK",
	"READ",
	"SAMPLE",
	"MMAP2",
	"AUX",
	"ITRACE_START",
	"LOST_SAMPLES",
	"SWITCH",
	"SWITCH_CPU_WIDE",
	"NAMESPACES",
	"KSYMBOL",
	"BPF_EVENT",
	"CGROUP",
	"TEXT_POKE",
	"AUX_OUTPUT_HW_ID",
	"CALLCHAIN_DEFERRED",
	[RECORD_HEADER_ATTR] = "ATTR",
	"EVENT_TYPE",
	"TRACING_DATA",
	"BUILD_ID",
	"FINISHED_ROUND",
	"ID_INDEX",
	"AUXTRACE_INFO",
	"AUXTRACE",
	"AUXTRACE_ERROR",
	"THREAD_MAP",
	"CPU_MAP",
	"STAT_CONFIG",
	"STAT",
	"STAT_ROUND",
	"EVENT_UPDATE",
	"TIME_CONV",
	"FEATURE",
	"COMPRESSED",
	"FINISHED_INIT",
	"COMPRESSED2",
	"BPF_METADATA",
};

const char *record_type_name(uint32_t type)
{
	return type < RECORD_TYPE_LIMIT ? type_names[type] : NULL;
}

struct pmukit_error *error_at(const struct recording *recording, enum pmukit_cause cause,
                              uint64_t offset, const char *format, ...)
{
	AUTO_TEXT struct text message = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&message, format, arguments);
	va_end(arguments);
	return error_new(cause, "%s: at offset %" PRIu64 ": %s", recording->input.name, offset,
	                 text_string(&message));
}

struct pmukit_error *error_in_record(const struct window *window, const uint8_t *record,
                                     const char *fault)
{
	return error_new(PMUKIT_INVALID, "%s: at offset %" PRIu64 ": a %s%s record %s",
	                 window->source, window_offset(window, record - window->bytes),
	                 window->was_compressed ? "compressed " : "",
	                 record_type_name(record_header(record).type) ?: "damaged", fault);
}

struct pmukit_error *error_wrap_at(const struct recording *recording, uint64_t offset,
                                   struct pmukit_error *inner)
{
	return error_wrap(inner, "%s: at offset %" PRIu64, recording->input.name, offset);
}

struct pmukit_error *check_name_length(const char *name)
{
	if (strnlen(name, MAX_NAME_LENGTH + 1) > MAX_NAME_LENGTH)
		return error_new(PMUKIT_LIMIT, "a name is past the limit of %d bytes",
		                 MAX_NAME_LENGTH);
	return NULL;
}

static struct pmukit_error *warn_of_unread_data(struct recording *recording)
{
	const struct recording_totals *totals = &recording->totals;
	bool samples_hold_aux = false;

	vector_for_each(event, &recording->header.events)
		samples_hold_aux |= ((*event)->attr.sample_type & PERF_SAMPLE_AUX) != 0;
	if (totals->aux_bytes)
		TRY(notices_add(&recording->totals.notices, NOTICE_SKIPPED_DATA,
		                "'perf inject --itrace' turns it into samples",
		                "skipped %" PRIu64 " bytes of AUX data (a hardware trace)",
		                totals->aux_bytes));
	if (samples_hold_aux)
		TRY(notices_add(&recording->totals.notices, NOTICE_SKIPPED_DATA, NULL,
		                "skipped the AUX data inside samples"));
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
		if (totals->records[type] && !type_names[type])
			TRY(notices_add(&recording->totals.notices, NOTICE_SKIPPED_DATA, NULL,
			                "skipped records of unknown type %u: %" PRIu64, type,
			                totals->records[type]));
	}
	return NULL;
}

/* Only LOST records tell of full buffers. A larger one does nothing for the other losses. */
static const char *fix_for_losses(const struct recording *recording)
{
	uint64_t to_buffers = recording->lost_records;

	if (to_buffers >= recording->totals.lost_samples)
		return "sample less often, or use a larger buffer (-m)";
	return to_buffers ? "sample less often; a larger buffer (-m) would save only part of them"
	                  : "sample less often";
}

struct pmukit_error *warn_of_gaps(struct recording *recording)
{
	struct recording_totals *totals = &recording->totals;
	uint64_t throttles = totals->records[PERF_RECORD_THROTTLE];

	/* A recorder that can ask the kernel for the losses ends by reporting them all again. */
	if (recording->header.events.items[0]->attr.read_format & READ_FORMAT_LOST)
		totals->lost_samples =
			MAX(recording->lost_records, recording->reported_lost_samples);
	else
		totals->lost_samples = recording->lost_records + recording->reported_lost_samples;
	if (totals->lost_samples)
		TRY(notices_add(&recording->totals.notices, NOTICE_LOST_DATA,
		                fix_for_losses(recording),
		                "%" PRIu64 " %s lost while recording, and %" PRIu64 " kept",
		                totals->lost_samples,
		                totals->lost_samples == 1 ? "sample was" : "samples were",
		                totals->records[PERF_RECORD_SAMPLE]));
	if (throttles)
		TRY(notices_add(&recording->totals.notices, NOTICE_LOST_DATA, "sample less often",
		                "the kernel throttled sampling %" PRIu64
		                " time%s, so busy stretches have too few samples",
		                throttles, throttles == 1 ? "" : "s"));
	if (recording->text_bytes)
		TRY(notices_add(&recording->totals.notices, NOTICE_SKIPPED_DATA,
		                "keep the recorder's standard error out of the recording",
		                "skipped %" PRIu64
		                " bytes of text among the records, the first at offset %" PRIu64,
		                recording->text_bytes, recording->first_text_offset));
	if (recording->backward_reads)
		TRY(notices_add(&recording->totals.notices, NOTICE_SKIPPED_DATA, NULL,
		                "left out counter values that were below an earlier one: %" PRIu64,
		                recording->backward_reads));
	return warn_of_unread_data(recording);
}

static struct pmukit_error *open_as(const char *path, bool is_verbatim, struct recording **result)
{
	AUTO_POINTER(recording_free) struct recording *recording = calloc(1, sizeof(*recording));

	TRY_ALLOC(recording);

	struct recording_header *header = &recording->header;

	recording->input.fd = -1;
	recording->is_verbatim = is_verbatim;
	header->machine = header->hostname = header->os_release = header->recorder_version = "";
	header->cpu_description = header->cpu_id = "";
	TRY(find_files(recording, path));
	TRY(input_open(&recording->input, header->path));
	TRY(read_trailer(recording));
	header->file_size += recording->input.size;
	TRY(read_file_header(recording));
	if (header->is_pipe_format)
		TRY(read_pipe_header(recording));
	recording->has_counts |= recording->features[FEATURE_STAT].bytes != NULL;
	TRY(index_events(recording));
	TRY(apply_features(recording));
	recording->rewrites_samples &= !is_verbatim;
	recording->is_open = true;
	*result = TAKE(recording);
	return NULL;
}

struct pmukit_error *recording_open(const char *path, struct recording **recording)
{
	return open_as(path, false, recording);
}

struct pmukit_error *recording_open_verbatim(const char *path, struct recording **recording)
{
	return open_as(path, true, recording);
}

void recording_free(struct recording *recording)
{
	if (!recording)
		return;
	input_close(&recording->input);
	inflater_free(&recording->inflater);
	vector_free(&recording->header.command_line);
	vector_free(&recording->header.events);
	vector_free(&recording->header.files);
	vector_free(&recording->header.pmus);
	vector_free(&recording->header.parts);
	notices_free(&recording->totals.notices);
	vector_free(&recording->ids);
	vector_free(&recording->event_types);
	vector_free(&recording->event_updates);
	vector_free(&recording->last_values);
	vector_free(&recording->thread_counts);
	text_free(&recording->piped_tracing_data);
	text_free(&recording->leading_records);
	intern_table_free(&recording->counters);
	arena_free(&recording->arena);
	free(recording);
}

const struct recording_header *recording_header(const struct recording *recording)
{
	return &recording->header;
}

const struct recording_totals *recording_totals(const struct recording *recording)
{
	return &recording->totals;
}

struct notices *recording_notices(struct recording *recording)
{
	return &recording->totals.notices;
}
