/* What the writer is given, the reader gives back. PMUKIT_ROUND_TRIPS sets how many are tried. */
#include "base/arena.h"
#include "check.h"
#include "perfdata/records.h"
#include "perfdata/writer.h"
#include <sys/mman.h>

#define USUAL_TRIPS 60
#define MOST_EVENTS 4
#define IDS_OF_EVENT 3
/* Reads are left out: the reader turns them into differences. */
#define CHOSEN_FIELDS (BITS(0, 19) & ~(uint64_t)PERF_SAMPLE_READ)

struct trip {
	unsigned seed;
	struct written_events events;
	struct recorded_file file;
	const char *hostname;
	struct text records;
	VECTOR(struct sample) samples; /* With no pointers; `event` is in `sample_events`. */
	VECTOR(uint32_t) sample_events;
	struct arena arena;
};

static uint64_t below(struct trip *trip, uint64_t limit)
{
	uint64_t bits = 0;

	for (int i = 0; i < 3; i++)
		bits = bits << 30 ^ rand_r(&trip->seed);
	return bits % limit;
}

static const char *any_name(struct trip *trip)
{
	size_t length = 1 + below(trip, 130);
	char *name = arena_alloc(&trip->arena, length + 1, 1);

	assert_non_null(name);
	while (length--)
		name[length] = (char)(1 + below(trip, 255));
	return name;
}

static void choose_events(struct trip *trip)
{
	size_t count = 1 + below(trip, MOST_EVENTS);

	for (size_t i = 0; i < count; i++) {
		struct written_event event = {
			.name = any_name(trip),
			.group_size = i ? 0 : count,
			.attr = { .size = sizeof(event.attr),
			          .type = below(trip, 9),
			          .config = below(trip, UINT64_MAX),
			          .sample_period = 1 + below(trip, 9999),
			          .precise_ip = below(trip, 4),
			          .sample_type = (below(trip, UINT64_MAX) & CHOSEN_FIELDS) |
			                         (count > 1 ? PERF_SAMPLE_IDENTIFIER : 0),
			          .sample_regs_user = below(trip, 4096),
			          .sample_regs_intr = below(trip, 4096) },
		};

		for (size_t id = 0; id < IDS_OF_EVENT; id++)
			assert_ok(vector_push(&event.ids, below(trip, UINT32_MAX) << 8 | (i + 1)));
		assert_ok(vector_push(&trip->events, event));
	}
}

/* Adds a word if the event has the field, and returns it; otherwise 0. */
static uint64_t put_field(struct trip *trip, uint64_t is_present, uint64_t value)
{
	if (is_present)
		put_u64(&trip->records, value);
	return is_present ? value : 0;
}

static uint64_t put_any(struct trip *trip, uint64_t is_present)
{
	return put_field(trip, is_present, below(trip, UINT64_MAX));
}

static void put_words(struct trip *trip, size_t count)
{
	while (count--)
		put_any(trip, true);
}

static int32_t put_pair(struct trip *trip, uint64_t is_present)
{
	int32_t value = (int32_t)below(trip, INT32_MAX);

	for (int i = 0; is_present && i < 2; i++)
		put_u32(&trip->records, value - i);
	return is_present ? value : NO_ID;
}

/* In the order of perf_event_open(2). */
static void put_sample(struct trip *trip, const struct written_event *event)
{
	uint64_t type = event->attr.sample_type, id = event->ids.items[below(trip, IDS_OF_EVENT)];
	size_t start = put_record_start(&trip->records, PERF_RECORD_SAMPLE, 0);
	struct sample sample = { 0 };

	put_field(trip, type & PERF_SAMPLE_IDENTIFIER, id);
	sample.ip = put_any(trip, type & PERF_SAMPLE_IP);
	sample.pid = put_pair(trip, type & PERF_SAMPLE_TID);
	sample.time = put_any(trip, type & PERF_SAMPLE_TIME);
	sample.address = put_any(trip, type & PERF_SAMPLE_ADDR);
	put_field(trip, type & PERF_SAMPLE_ID, id);
	put_any(trip, type & PERF_SAMPLE_STREAM_ID);
	sample.cpu = put_pair(trip, type & PERF_SAMPLE_CPU);
	sample.period = put_any(trip, type & PERF_SAMPLE_PERIOD) ?: event->attr.sample_period;
	sample.callchain_size = put_field(trip, type & PERF_SAMPLE_CALLCHAIN,
	                                  below(trip, below(trip, 50) ? 9 : 7000));
	put_words(trip, sample.callchain_size);
	if (type & PERF_SAMPLE_RAW) {
		sample.raw_size = 4 + 8 * below(trip, 5);
		put_u32(&trip->records, sample.raw_size);
		put_zeros(&trip->records, sample.raw_size);
	}
	sample.branch_count = put_field(trip, type & PERF_SAMPLE_BRANCH_STACK, below(trip, 4));
	/* A big-endian host would reorder their flags. */
	put_zeros(&trip->records, sizeof(struct perf_branch_entry) * sample.branch_count);
	sample.register_abi = put_field(trip, type & PERF_SAMPLE_REGS_USER, below(trip, 3));
	put_words(trip,
	          sample.register_abi ? __builtin_popcountll(event->attr.sample_regs_user) : 0);

	size_t room = put_field(trip, type & PERF_SAMPLE_STACK_USER, 8 * below(trip, 9));

	put_words(trip, room / 8);
	sample.stack_size = put_field(trip, room, below(trip, room + 1));
	sample.weight = put_any(trip, type & PERF_SAMPLE_WEIGHT);
	sample.data_source = put_any(trip, type & PERF_SAMPLE_DATA_SRC);
	put_any(trip, type & PERF_SAMPLE_TRANSACTION);
	if (put_field(trip, type & PERF_SAMPLE_REGS_INTR, below(trip, 3)))
		put_words(trip, __builtin_popcountll(event->attr.sample_regs_intr));
	sample.physical_address = put_any(trip, type & PERF_SAMPLE_PHYS_ADDR);
	put_record_end(&trip->records, start);
	assert_ok(vector_push(&trip->samples, sample));
	assert_ok(vector_push(&trip->sample_events, event - trip->events.items));
}

static void put_comm(struct trip *trip)
{
	size_t start = put_record_start(&trip->records, PERF_RECORD_COMM, 0);

	put_pair(trip, true);
	put_padded(&trip->records, any_name(trip), sizeof(uint64_t));
	put_record_end(&trip->records, start);
}

static void write_recording(struct trip *trip, struct writer *writer)
{
	trip->hostname = any_name(trip);
	trip->file =
		(struct recorded_file){ any_name(trip),
		                        { 1 + below(trip, MAX_BUILD_ID), { below(trip, 256) } },
		                        PERF_RECORD_MISC_USER };
	choose_events(trip);
	put_string(writer_feature(writer, FEATURE_HOSTNAME), trip->hostname);
	writer_feature(writer, FEATURE_BUILD_ID);
	assert_ok(writer_start(writer, &trip->events));
	assert_ok(writer_add_build_id(writer, &trip->file));
	for (size_t rounds = below(trip, 6); rounds; rounds--) {
		size_t start = trip->records.length;

		for (size_t left = below(trip, 700); left; left--) {
			if (below(trip, 10))
				put_sample(trip,
				           &trip->events.items[below(trip, trip->events.count)]);
			else
				put_comm(trip);
		}
		assert_ok(writer_add_records(writer, text_string(&trip->records) + start,
		                             trip->records.length - start));
		assert_ok(writer_end_round(writer));
	}
	assert_ok(writer_finish(writer));
}

static void check_sample(const struct sample *read, const struct sample *written)
{
#define SAME(field) assert_int_equal(read->field, written->field)
	SAME(ip);
	SAME(pid);
	SAME(time);
	SAME(address);
	SAME(cpu);
	SAME(period);
	SAME(callchain_size);
	SAME(raw_size);
	SAME(branch_count);
	SAME(register_abi);
	SAME(stack_size);
	SAME(weight);
	SAME(data_source);
	SAME(physical_address);
}

static void check_records(const struct trip *trip, struct recording *recording)
{
	AUTO(window_free) struct window window = { 0 };
	struct perf_event_header header;
	size_t done = 0, samples = 0;
	struct sample sample;

	do {
		assert_ok(recording_read(recording, &window));
		for (size_t at = 0; at < window.size; at += header.size) {
			header = record_header(window.bytes + at);
			if (header.type >= RECORD_HEADER_ATTR)
				continue;
			assert_true(done + header.size <= trip->records.length);
			assert_memory_equal(window.bytes + at, trip->records.data + done,
			                    header.size);
			done += header.size;
			if (header.type != PERF_RECORD_SAMPLE)
				continue;
			assert_ok(sample_decode(recording, &window, window.bytes + at, &sample));
			assert_int_equal(sample.event->index, trip->sample_events.items[samples]);
			check_sample(&sample, &trip->samples.items[samples++]);
		}
	} while (window.size);
	assert_int_equal(done, trip->records.length);
	assert_int_equal(recording_totals(recording)->notices.count, 0);
}

static void check_header(const struct trip *trip, const struct recording_header *header)
{
	assert_string_equal(header->hostname, trip->hostname);
	assert_int_equal(header->files.count, 1);
	assert_string_equal(header->files.items->path, trip->file.path);
	assert_memory_equal(&header->files.items->build_id, &trip->file.build_id,
	                    sizeof(struct build_id));
	assert_int_equal(header->events.count, trip->events.count);
	for (size_t i = 0; i < trip->events.count; i++) {
		assert_string_equal(header->events.items[i]->name, trip->events.items[i].name);
		assert_memory_equal(&header->events.items[i]->attr, &trip->events.items[i].attr,
		                    sizeof(struct perf_event_attr));
		assert_int_equal(header->events.items[i]->leader, 0);
	}
}

static void trip_free(struct trip *trip)
{
	vector_for_each(event, &trip->events)
		vector_free(&event->ids);
	vector_free(&trip->events);
	text_free(&trip->records);
	vector_free(&trip->samples);
	vector_free(&trip->sample_events);
	arena_free(&trip->arena);
}

TEST(write_then_read_gives_the_same_recording)
{
	unsigned count = strtoul(getenv("PMUKIT_ROUND_TRIPS") ?: "0", NULL, 10) ?: USUAL_TRIPS;

	for (unsigned seed = 0; seed < count; seed++) {
		AUTO(trip_free) struct trip trip = { .seed = seed };
		AUTO_CLOSE int fd = memfd_create("recording", MFD_CLOEXEC);
		AUTO(writer_free)
		struct writer writer = { .fd = fd,
			                 .name = "memory",
			                 .is_stream = seed & 1,
			                 .compression_level = seed & 2 };
		AUTO_POINTER(recording_free) struct recording *recording = NULL;

		write_recording(&trip, &writer);
		assert_ok(recording_open(arena_printf(&trip.arena, "/proc/self/fd/%d", fd),
		                         &recording));
		check_records(&trip, recording);
		check_header(&trip, recording_header(recording));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(write_then_read_gives_the_same_recording),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
