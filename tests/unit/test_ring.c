#include "check.h"

#include "record/ring.h"

#define RING_BYTES 64

struct fake_ring {
	struct perf_event_mmap_page control;
	char data[RING_BYTES];
	struct ring ring;
};

static void start_at(struct fake_ring *fake, uint64_t position)
{
	*fake = (struct fake_ring){ .ring = { &fake->control, fake->data, .size = RING_BYTES } };
	fake->control.data_head = fake->control.data_tail = position;
}

/* As the kernel does. */
static void produce(struct fake_ring *fake, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		fake->data[fake->control.data_head++ % RING_BYTES] = bytes[i];
}

/* Each start splits another field, the header's among them, and the positions pass 2^64. */
TEST(any_amount_comes_out_whole_from_any_position)
{
	AUTO_TEXT struct text records = { 0 };
	char bytes[RING_BYTES];
	struct fake_ring fake;

	for (size_t i = 0; i < RING_BYTES; i++)
		bytes[i] = (char)(i + 1);
	for (uint64_t start = -(uint64_t)RING_BYTES; start != RING_BYTES; start++) {
		for (size_t size = 0; size <= RING_BYTES; size++) {
			start_at(&fake, start);
			produce(&fake, bytes, size);
			assert_ok(ring_take(&fake.ring, &records));
			assert_int_equal(fake.control.data_tail, start + size);
			/* The room is the kernel's again. */
			memset(fake.data, 0, RING_BYTES);
			assert_int_equal(records.length, size);
			assert_memory_equal(text_string(&records), bytes, size);
		}
	}
}

TEST(a_head_too_far_ahead_is_an_error)
{
	AUTO_TEXT struct text records = { 0 };
	struct fake_ring fake;

	start_at(&fake, 8);
	fake.control.data_head += RING_BYTES + 1;
	assert_fails(ring_take(&fake.ring, &records), "more than it can hold");
	assert_int_equal(fake.control.data_tail, 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_amount_comes_out_whole_from_any_position),
		cmocka_unit_test(a_head_too_far_ahead_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
