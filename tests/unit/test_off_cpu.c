#include "check.h"

#include "record/off_cpu.h"
#include <time.h>

#define EVENT_ID 7
#define UNUSED_TID 5000000 /* Beyond the kernel's limit. */

static void end_thread(struct text *records, int32_t tid)
{
	struct {
		struct perf_event_header header;
		int32_t pid, parent, tid, parent_tid;
	} exit = { { PERF_RECORD_EXIT, 0, sizeof(exit) }, tid, 1, tid, 1 };
	struct {
		struct perf_event_header header;
		int32_t pid, tid;
		uint64_t time, id;
	} last_switch = { { PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, sizeof(last_switch) },
		          tid,
		          tid,
		          1,
		          EVENT_ID };

	text_add_bytes(records, &exit, sizeof(exit));
	text_add_bytes(records, &last_switch, sizeof(last_switch));
}

TEST(threads_that_switch_after_their_exit_are_forgotten)
{
	uint64_t id = EVENT_ID;
	struct written_event event = { .attr = { .sample_type = PERF_SAMPLE_IDENTIFIER,
		                                 .clockid = CLOCK_MONOTONIC },
		                       .ids = { .items = &id, .count = 1 } };
	struct written_events events = { .items = &event, .count = 1 };
	AUTO(off_cpu_free) struct off_cpu off_cpu = { .events = &events };
	AUTO_TEXT struct text records = { 0 };

	for (int32_t i = 0; i < 1000; i++)
		end_thread(&records, UNUSED_TID + i);
	assert_ok(off_cpu_see_records(&off_cpu, &records));
	assert_int_equal(off_cpu.threads.count, 1000);
	assert_ok(off_cpu_look(&off_cpu, &(struct samplers){ 0 }));
	assert_int_equal(off_cpu.threads.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_that_switch_after_their_exit_are_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
