/* A recording, through the reader alone: many times as fast as perf_data, whose seeds it shares. */
#include "fuzz.h"
#include "perfdata/records.h"
#include "statdata/count_replay.h"

static void require_within(const uint8_t *record, const void *start, size_t size)
{
	REQUIRE(!size || ((const uint8_t *)start > record &&
	                  (const uint8_t *)start + size <= record + record_header(record).size));
}

static void check_sample(const struct recording *recording, const struct window *window,
                         const uint8_t *record)
{
	const struct recorded_event *event;
	struct sample sample;
	uint64_t value;

	if (!succeeded(sample_decode(recording, window, record, &sample)))
		return;
	require_within(record, sample.callchain, sample.callchain_size * sizeof(value));
	require_within(record, sample.branches,
	               sample.branch_count * sizeof(value) * WORDS_PER_BRANCH);
	require_within(record, sample.raw, sample.raw_size);
	require_within(record, sample.stack, sample.stack_size);
	if (sample.registers)
		require_within(record, sample.registers,
		               __builtin_popcountll(sample.event->attr.sample_regs_user) *
		                       sizeof(value));
	for (uint32_t i = 0; i < sample.read_count; i++) {
		sample_read_value(recording, &sample, i, &event, &value);
		REQUIRE(event);
	}
}

static void check_window(const struct recording *recording, const struct window *window)
{
	size_t at = 0, samples = 0, marks = 0;
	struct task_record task;

	for (; at < window->size; at += record_header(window->bytes + at).size) {
		const uint8_t *record = window->bytes + at;

		if (record_header(record).type == PERF_RECORD_SAMPLE) {
			check_sample(recording, window, record);
			samples++;
			continue;
		}
		REQUIRE(marks < window->marks.count && window->marks.items[marks].position == at);
		if (succeeded(task_record_decode(recording, window, &window->marks.items[marks++],
		                                 &task)) &&
		    task.name)
			require_within(record, task.name, strlen(task.name) + 1);
	}
	REQUIRE(at == window->size && samples == window->sample_count &&
	        marks == window->marks.count);
	if (!window->can_reload)
		return;

	AUTO_FREE uint8_t *again = malloc(window->size);

	REQUIRE(again && succeeded(recording_reload(recording, window, again)) &&
	        !memcmp(again, window->bytes, window->size));
}

static void replay_counts(const char *path, enum aggregation aggregation)
{
	struct measure_options options = { .aggregation = aggregation };
	AUTO(count_replay_free) struct count_replay replay = { 0 };

	for (bool goes_on = succeeded(count_replay_open(&replay, path, &options)); goes_on;) {
		AUTO(results_free) struct results results = { 0 };

		goes_on = succeeded(count_replay_next(&replay, &results)) &&
		          results.elapsed.count &&
		          succeeded(results_finish(&results, &replay.measurement));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_POINTER(recording_free) struct recording *recording = NULL;
	AUTO(window_free) struct window window = { 0 };

	if (!succeeded(recording_open(fuzz_file("perf.data", data, size), &recording)))
		return 0;
	if (recording_has_counts(recording))
		replay_counts(fuzz_file("perf.data", data, size), size % AGGREGATION_COUNT);
	while (succeeded(recording_read(recording, &window)) && window.size)
		check_window(recording, &window);
	return 0;
}
