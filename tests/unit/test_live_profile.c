/* A profile of this process, from the kernel's ring buffers, read while it grows. */
#include "base/clock.h"
#include "check.h"
#include "profile/profile.h"
#include "record/live.h"
#include <stdio.h>

#define ENOUGH_SAMPLES 10
#define PATIENCE (60 * SECOND)

/* They differ, so that no compiler makes them one. */
static __attribute__((noinline)) void first_phase(void)
{
	for (volatile int i = 0; i < 2000000; i++)
		;
}

static __attribute__((noinline)) void second_phase(void)
{
	for (volatile int i = 2000000; i > 0; i--)
		;
}

static uint64_t samples_in(struct profile *profile, const char *function)
{
	AUTO(named_stacks_free) struct named_stacks named = { 0 };
	uint64_t samples = 0;

	assert_ok(profile_snapshot(profile, &named));
	vector_for_each(stack, &named.stacks) {
		const struct site *site = &named.places.sites.items[stack->own_site];
		const char *name = place_name(&named.places.places.items[site->place]);

		samples += name && !strcmp(name, function) ? stack->samples : 0;
	}
	return samples;
}

static void run_until_seen(struct profile *profile, void (*phase)(void), const char *function)
{
	uint64_t start = monotonic_time();

	while (samples_in(profile, function) < ENOUGH_SAMPLES) {
		assert_true(monotonic_time() - start < PATIENCE);
		assert_false(profile_is_complete(profile));
		phase();
		assert_ok(profile_step(profile, 0));
	}
}

TEST(snapshots_follow_a_running_process)
{
	AUTO(record_settings_free)
	struct record_settings settings = { .no_cache = true, .output = "-" };
	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	AUTO(target_free) struct target target = { 0 };
	AUTO(live_recording_free)
	struct live_recording live = { .recorder = { .settings = &settings, .target = &target } };
	AUTO(analysis_free) struct analysis analysis = { 0 };
	const struct filter everything = { 0 };
	AUTO_POINTER(profile_free) struct profile *profile = NULL;
	AUTO(notices_free) struct notices notices = { 0 };
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", getpid());
	settings.target.pids = pid;
	assert_ok(vector_push(&settings.event_lists, "cpu-clock:u"));
	assert_ok(platform_open(&(struct platform_options){ 0 }, &platform));
	assert_ok(target_resolve(&target, &settings.target, platform_machine(platform)));

	struct pmukit_error *error = live_recording_start(&live, platform, &notices);

	if (error && pmukit_error_cause(error) == PMUKIT_DENIED)
		skip();
	assert_ok(error);
	assert_ok(analysis_open(&analysis, live.path, &(struct symbol_options){ 0 }));
	assert_ok(profile_create(&analysis, &everything, &(struct stack_options){ 0 }, &profile));
	run_until_seen(profile, first_phase, "first_phase");
	assert_int_equal(samples_in(profile, "second_phase"), 0);
	run_until_seen(profile, second_phase, "second_phase");
	assert_true(samples_in(profile, "first_phase") >= ENOUGH_SAMPLES);

	profile_reset(profile);
	assert_int_equal(samples_in(profile, "second_phase"), 0);
	run_until_seen(profile, second_phase, "second_phase");

	live_recording_stop(&live);
	while (!profile_is_complete(profile))
		assert_ok(profile_step(profile, -1));
	assert_ok(live_recording_finish(&live));
	assert_false(notices_have(&recording_totals(analysis.recording)->notices, NOTICE_CUT_FILE));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(snapshots_follow_a_running_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
