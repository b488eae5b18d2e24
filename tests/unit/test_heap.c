#include "base/file.h"
#include "check.h"
#include "heap/blocks.h"
#include "heap/session.h"
#include "heap/small_blocks.h"
#include <libgen.h>
#include <stdio.h>
#include <sys/wait.h>

static char folder[] = "/tmp/pmukit-heap-XXXXXX";
static struct arena arena;
static const char *output, *log_path;

struct expectation {
	uint64_t pid, time, start, size;
};

struct expectations VECTOR_OF(struct expectation);

static int compare_times(const void *left, const void *right)
{
	return COMPARE(((const struct expectation *)left)->time,
	               ((const struct expectation *)right)->time);
}

static void run_scenario(const char *name, struct string_vector *environment,
                         struct expectations *expected)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	const char *program = arena_printf(&arena, "%s/heap_user", dirname(self));
	char line[100];
	int ends[2];

	assert_ok(vector_push(environment, NULL));
	assert_int_equal(pipe(ends), 0);
	if (fork() == 0) {
		dup2(ends[1], STDOUT_FILENO);
		execle(program, program, name, NULL, environment->items);
		_exit(1);
	}
	close(ends[1]);

	FILE *lines = fdopen(ends[0], "r");

	while (fgets(line, sizeof(line), lines)) {
		uint64_t n[4];
		char *at = line;

		array_for_each(number, n)
			*number = strtoull(at, &at, 10);
		assert_ok(vector_push(expected, (struct expectation){ n[0], n[1], n[2], n[3] }));
	}
	fclose(lines);
	wait(NULL);
	vector_sort(expected, compare_times);
}

static struct heap_log *open_log(const char *path, const char *word)
{
	struct recording_header header = { .path = path, .command_line = { &word, 1, 1 } };
	struct heap_log *log;

	assert_ok(heap_log_open(&header, &log));
	return log;
}

static uint64_t size_at(struct heap_log *log, uint32_t pid, uint64_t time, uint64_t address)
{
	const struct heap_allocation *found;

	assert_ok(heap_log_find(log, pid, time, address, &found));
	return found ? found->size : 0;
}

static void check_lines(const struct notices *notices, const char *part)
{
	assert_int_equal(notices->count, part != NULL);
	vector_for_each(notice, notices)
		check_contains(notice->line, part ?: "");
}

/* Returns the word that names the log. */
static const char *check_scenario(const char *name, size_t steps, const char *warning)
{
	AUTO(record_settings_free) struct record_settings settings = { .output = output };
	AUTO(heap_session_free) struct heap_session session = { 0 };
	AUTO(notices_free) struct notices notices = { 0 };
	AUTO_VECTOR struct expectations expected = { 0 };

	assert_ok(heap_session_start(&session, &settings));
	/* Nothing empties the spool while the scenario runs. */
	session.spool.file->patience_ms = 1;
	run_scenario(name, &session.environment, &expected);
	vector_for_each(step, &expected)
		assert_ok(vector_push(
			&session.samples,
			(struct heap_sample){ step->time, step->pid, 1, { step->start } }));
	assert_ok(heap_session_stop(&session));
	assert_ok(heap_session_finish(&session, &notices));
	assert_int_equal(expected.count, steps);
	check_lines(&notices, warning);

	const char *word = arena_string(&arena, *vector_last(&settings.command_line));
	AUTO_POINTER(heap_log_free) struct heap_log *log = open_log(output, word);

	vector_for_each(step, &expected)
		assert_int_equal(size_at(log, step->pid, step->time, step->start), step->size);
	check_lines(heap_log_notices(log), warning);
	return word;
}

TEST(every_allocator_is_logged)
{
	check_scenario("allocators", 20, NULL);
}

TEST(blocks_pass_between_threads)
{
	check_scenario("threads", 2000, NULL);
}

TEST(fork_inherits_and_exec_forgets)
{
	check_scenario("forks", 10, NULL);
}

TEST(closed_descriptors_and_sigkill_lose_nothing)
{
	check_scenario("killed", 1, NULL);
}

TEST(a_full_spool_stops_the_log_and_not_the_program)
{
	check_scenario("full", 2, "stopped early");
}

TEST(an_empty_log_is_reported)
{
	AUTO(record_settings_free) struct record_settings settings = { .output = output };
	AUTO(heap_session_free) struct heap_session session = { 0 };
	AUTO(notices_free) struct notices notices = { 0 };

	assert_ok(heap_session_start(&session, &settings));
	assert_ok(heap_session_finish(&session, &notices));
	check_lines(&notices, "static or setuid");
}

static void check_opening(const char *path, const char *word, const char *warning)
{
	AUTO_POINTER(heap_log_free) struct heap_log *log = open_log(path, word);

	check_lines(heap_log_notices(log), warning);
	assert_int_equal(heap_log_is_empty(log), warning != NULL);
}

TEST(a_log_serves_only_its_own_recording)
{
	const char *old = arena_printf(&arena, "%s.old", output);
	const char *first = check_scenario("", 0, NULL), *second = check_scenario("", 0, NULL);

	check_opening(old, first, NULL);
	check_opening(old, second, NULL);
	check_opening(output, first, "another recording");
	unlink(log_path);
	check_opening(output, second, "No such file");
}

static void read_fixture(int version, struct text *bytes)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	const char *path =
		arena_printf(&arena, "%s/../preload/version%d.heap", dirname(self), version);

	assert_ok(file_read(path, 1 << 20, bytes));
}

static struct heap_log *open_bytes(const struct text *bytes, size_t size)
{
	FILE *file = fopen(log_path, "w");

	assert_int_equal(fwrite(bytes->data, 1, size, file), size);
	fclose(file);
	return open_log(output, "--heap-log=abc");
}

TEST(version_1_still_opens)
{
	AUTO_TEXT struct text bytes = { 0 };
	const struct heap_allocation *found;
	size_t count;

	read_fixture(1, &bytes);

	AUTO_POINTER(heap_log_free) struct heap_log *log = open_bytes(&bytes, bytes.length);

	assert_int_equal(size_at(log, 7, 19, 0x1000), 0);
	assert_int_equal(size_at(log, 7, 20, 0x103f), 64);
	assert_int_equal(size_at(log, 7, 20, 0x1040), 0);
	/* Another thread's free has the same time. */
	assert_int_equal(size_at(log, 7, 40, 0x1000), 32);
	assert_ok(heap_log_find(log, 8, 50, 0x1008, &found));
	assert_true(found && found->pid == 7 && found->time == 20 && found->generation == 1);
	assert_int_equal(*heap_log_stack(log, found ? found->stack : 0, &count), 0x400100);
	assert_int_equal(size_at(log, 8, 60, 0x1000), 0);
	check_lines(heap_log_notices(log), NULL);
}

TEST(version_2_still_opens)
{
	AUTO_TEXT struct text bytes = { 0 };
	const struct heap_allocation *found;
	size_t count;

	read_fixture(2, &bytes);

	AUTO_POINTER(heap_log_free) struct heap_log *log = open_bytes(&bytes, bytes.length);

	assert_int_equal(size_at(log, 7, 25, 0x103f), 64);
	assert_int_equal(size_at(log, 7, 30, 0x1000), 0);
	assert_ok(heap_log_find(log, 8, 50, 0x1008, &found));
	assert_true(found && found->pid == 7 && found->time == 20);
	assert_int_equal(heap_log_stack(log, found ? found->stack : 0, &count)[1], 0x400200);
	assert_int_equal(count, 2);
	assert_int_equal(size_at(log, 8, 60, 0x1000), 0);
	check_lines(heap_log_notices(log), NULL);
	for (size_t size = 4096; size < bytes.length; size++) {
		AUTO_POINTER(heap_log_free) struct heap_log *cut = open_bytes(&bytes, size);

		assert_int_equal(size_at(cut, 7, 25, 0x1000), size < 4096 + 88 ? 0 : 64);
		check_lines(heap_log_notices(cut), "cut short");
	}
}

TEST(a_cut_or_damaged_log_gives_what_is_whole)
{
	AUTO_TEXT struct text bytes = { 0 };

	read_fixture(1, &bytes);
	for (size_t i = 0; i < 100; i++) {
		AUTO_POINTER(heap_log_free) struct heap_log *cut = open_bytes(&bytes, 4096 + i);

		assert_int_equal(size_at(cut, 7, 25, 0x1000), i < 64 ? 0 : 64);
		check_lines(heap_log_notices(cut), "cut short");
		bytes.data[4096 + i] ^= -1;

		AUTO_POINTER(heap_log_free) struct heap_log *log = open_bytes(&bytes, bytes.length);

		assert_int_equal(size_at(log, 9, UINT64_MAX, 0x1000), 0);
		if (i < 4)
			check_lines(heap_log_notices(log), "damaged");
		bytes.data[4096 + i] ^= -1;
	}
}

TEST(a_log_that_shrinks_while_it_is_read_gives_a_warning)
{
	AUTO_TEXT struct text bytes = { 0 };

	read_fixture(1, &bytes);

	AUTO_POINTER(heap_log_free) struct heap_log *log = open_bytes(&bytes, bytes.length);

	assert_int_equal(truncate(log_path, 4096 + 64), 0);
	assert_int_equal(size_at(log, 7, 25, 0x1000), 64);
	assert_int_equal(size_at(log, 8, UINT64_MAX, 0x1000), 0);
	check_lines(heap_log_notices(log), "cut short");
}

TEST(a_huge_sparse_log_is_not_read_through)
{
	AUTO_TEXT struct text bytes = { 0 };

	read_fixture(1, &bytes);
	heap_log_free(open_bytes(&bytes, bytes.length));
	if (truncate(log_path, (off_t)1 << 40) != 0)
		skip();

	AUTO_POINTER(heap_log_free) struct heap_log *log = open_log(output, "--heap-log=abc");

	assert_int_equal(size_at(log, 7, 25, 0x1000), 64);
}

TEST(shared_trees_agree_with_plain_arrays)
{
	static uint64_t plain[4][2048];
	struct heap_node *roots[4] = { 0 };
	uint64_t random = 1;

	for (uint64_t step = 1; step < 400000; step++) {
		random = random * 6364136223846793005 + 1442695040888963407;

		uint64_t tree = random >> 62, slot = random >> 51 & 2047,
			 action = random >> 41 & 1023;
		const struct heap_allocation *found = heap_blocks_find(roots[tree], slot * 16 + 5);
		struct heap_allocation block = { .start = slot * 16,
			                         .size = 16,
			                         .generation = step };

		assert_int_equal(found ? found->generation : 0, plain[tree][slot]);
		if (action == 0) {
			heap_blocks_assign(&roots[tree], roots[slot % 4]);
			memmove(plain[tree], plain[slot % 4], sizeof(plain[0]));
		} else if (action < (step / 50000 % 2 ? 10 : 900)) {
			/* The trees fill and empty in turn. */
			assert_ok(heap_blocks_add(&roots[tree], &block));
			plain[tree][slot] = step;
		} else {
			assert_ok(heap_blocks_remove(&roots[tree], slot * 16));
			plain[tree][slot] = 0;
		}
	}
	array_for_each(root, roots)
		heap_blocks_assign(root, NULL);
}

static void assert_same_block(const struct heap_allocation *found,
                              const struct heap_allocation *wanted)
{
	assert_int_equal(!found, !wanted);
	if (found && wanted)
		assert_memory_equal(found, wanted, offsetof(struct heap_allocation, pid));
}

/* The heap wanders upwards, so that the table is rebuilt. Some blocks replace others unfreed. */
static void small_blocks_agree_with_a_tree(void **state)
{
	AUTO(small_blocks_free) struct small_blocks blocks = { 0 };
	struct heap_node *tree = NULL, *moved = NULL;
	unsigned seed = 1;
	uint64_t time;

	(void)state;
	for (time = 2; time < 200000; time++) {
		uint64_t address = time * 8 + rand_r(&seed) % 50000;
		const struct heap_allocation *held = heap_blocks_find(tree, address);
		struct heap_allocation found;
		struct heap_allocation added = { address & -UINT64_C(8),
			                         1 + rand_r(&seed) % (time % 9 ? 100
			                                                       : SMALL_BLOCK_LIMIT),
			                         .time = time, .stack = address };

		assert_same_block(small_blocks_touch(&blocks, address, &found) ? &found : NULL,
		                  held);
		if (held) {
			assert_int_equal(small_blocks_remove(&blocks, found.start, found.time - 1),
			                 SMALL_SPARED);
			assert_int_equal(small_blocks_remove(&blocks, found.start, time),
			                 SMALL_REMOVED_TOUCHED);
			assert_int_equal(small_blocks_remove(&blocks, found.start, time),
			                 SMALL_ABSENT);
			assert_ok(heap_blocks_remove(&tree, found.start));
		} else if (!heap_blocks_find(tree, added.start)) {
			assert_ok(small_blocks_add(&blocks, &added)
			                  ?: heap_blocks_add(&tree, &added));
		}
	}
	assert_ok(small_blocks_move(&blocks, 0, &moved));
	for (uint64_t address = 0; address < time * 9; address += 7)
		assert_same_block(heap_blocks_find(moved, address),
		                  heap_blocks_find(tree, address));
	heap_blocks_assign(&tree, NULL);
	heap_blocks_assign(&moved, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_allocator_is_logged),
		cmocka_unit_test(blocks_pass_between_threads),
		cmocka_unit_test(fork_inherits_and_exec_forgets),
		cmocka_unit_test(closed_descriptors_and_sigkill_lose_nothing),
		cmocka_unit_test(a_full_spool_stops_the_log_and_not_the_program),
		cmocka_unit_test(an_empty_log_is_reported),
		cmocka_unit_test(a_log_serves_only_its_own_recording),
		cmocka_unit_test(version_1_still_opens),
		cmocka_unit_test(version_2_still_opens),
		cmocka_unit_test(a_cut_or_damaged_log_gives_what_is_whole),
		cmocka_unit_test(a_log_that_shrinks_while_it_is_read_gives_a_warning),
		cmocka_unit_test(a_huge_sparse_log_is_not_read_through),
		cmocka_unit_test(small_blocks_agree_with_a_tree),
		cmocka_unit_test(shared_trees_agree_with_plain_arrays),
	};

	if (!mkdtemp(folder))
		return 1;
	output = arena_printf(&arena, "%s/perf.data", folder);
	log_path = arena_printf(&arena, "%s.heap", output);

	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	unlink(log_path);
	unlink(arena_printf(&arena, "%s.old.heap", output));
	rmdir(folder);
	arena_free(&arena);
	return failures;
}
