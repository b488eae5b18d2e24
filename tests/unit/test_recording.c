/* Every decoded field of a big-endian pipe that is written out here number by number. */
#include "base/text.h"
#include "check.h"
#include "perfdata/records.h"
#include <stdio.h>
#include <sys/mman.h>

#define SAMPLE_TYPE \
	(PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT_STRUCT | \
	 PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR)
#define HEADER(type, size) ((uint64_t)(type) << 32 | (size))
#define ADD(file, ...) \
	add_words(file, (const uint64_t[]){ __VA_ARGS__ }, \
	          ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ })))

static void add_words(struct text *file, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (int shift = 56; shift >= 0; shift -= 8)
			text_add_char(file, (char)(words[i] >> shift));
	}
}

static void add_string_feature(struct text *file, enum feature feature, const char *string)
{
	char field[4 + 36] = { [3] = 36 };

	snprintf(field + 4, sizeof(field) - 4, "%s", string);
	ADD(file, HEADER(RECORD_HEADER_FEATURE, 16 + sizeof(field)), feature);
	text_add_bytes(file, field, sizeof(field));
}

static struct recording *open_pipe(const char *machine, const char *cpu_id)
{
	AUTO_TEXT struct text file = { 0 };
	AUTO_CLOSE int fd = memfd_create("recording", 0);
	struct recording *recording = NULL;
	char path[32];

	ADD(&file, FILE_MAGIC, PIPE_HEADER_SIZE);
	/* The flags are exclude_kernel and a precise_ip of 2. */
	ADD(&file, HEADER(RECORD_HEADER_ATTR, 104), HEADER(PERF_TYPE_RAW, 96), 0x1234, 500,
	    SAMPLE_TYPE, 0, BIT(63 - 5) | BIT(63 - 15), 0, 0, 0, PERF_SAMPLE_BRANCH_ANY, 0x82,
	    HEADER(8, 0));
	add_string_feature(&file, FEATURE_ARCH, machine);
	add_string_feature(&file, FEATURE_CPU_ID, cpu_id);
	ADD(&file, HEADER(PERF_RECORD_SAMPLE, 136), HEADER(10, 11), HEADER(3, 0),
	    HEADER(4, 0x61626364), 1, 0x100, 0x200, BIT(63) | UINT64_C(300) << 44,
	    PERF_SAMPLE_REGS_ABI_64, 21, 27, 8, 0x737461636b000000, 5, HEADER(9, 70), 0x142,
	    0x5000);
	assert_int_equal(write(fd, file.data, file.length), file.length);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_ok(recording_open(path, &recording));
	return recording;
}

TEST(fields_arrive_in_host_order)
{
	AUTO_POINTER(recording_free) struct recording *recording = open_pipe("s390x", "");
	AUTO(window_free) struct window window = { 0 };
	struct sample sample;
	uint64_t value = 0;

	assert_ok(recording_read(recording, &window));
	assert_int_equal(window.sample_count, 1);
	assert_ok(sample_decode(recording, &window, window.bytes, &sample));
	assert_int_equal(sample.event->attr.config, 0x1234);
	assert_true(sample.event->attr.exclude_kernel && !sample.event->attr.exclude_user);
	assert_int_equal(sample.event->attr.precise_ip, 2);
	assert_true(sample.pid == 10 && sample.tid == 11 && sample.cpu == 3);
	assert_int_equal(sample.period, 500);
	assert_true(sample.raw_size == 4 && sample.stack_size == 5 && sample.branch_count == 1);
	assert_memory_equal(sample.raw, "abcd", 4);
	assert_memory_equal(sample.stack, "stack", 5);
	assert_true(sample.branches[0] == 0x100 && sample.branches[1] == 0x200);
	assert_int_equal(sample.branches[2], 1 | 300 << 4);
	assert_true(sample_register(&sample, 7, &value) && value == 27);
	assert_false(sample_register(&sample, 2, &value));
	assert_true(sample.weight == 70 && sample.instruction_latency == 9);
	assert_true(sample.data_source == 0x142 && sample.physical_address == 0x5000);
}

TEST(cpu_ids_are_spelt_as_the_catalog_has_them)
{
	static const char *const rows[][3] = {
		{ "x86_64", "GenuineIntel,6,61,4", "GenuineIntel-6-3D-4" },
		{ "i686", "GenuineIntel-6-3D-4", "GenuineIntel-6-3D-4" },
		{ "ppc64le", "77,512", "0x004d0200" },
		{ "ppc64", "0x004d0200", "0x004d0200" },
		{ "s390x", "IBM,2827,743,H43,1.3,000f", "IBM,2827,743,H43,1.3,000f" },
		{ "s390x", "QEMU,8561,QEMU", "IBM,8561,QEMU" },
		{ "aarch64", "0x00000000410fd0c0", "0x00000000410fd0c0" },
	};

	array_for_each(row, rows) {
		AUTO_POINTER(recording_free)
		struct recording *recording = open_pipe((*row)[0], (*row)[1]);

		assert_string_equal(recording_header(recording)->cpu_id, (*row)[2]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_arrive_in_host_order),
		cmocka_unit_test(cpu_ids_are_spelt_as_the_catalog_has_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
