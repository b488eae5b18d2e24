/*
 * Encoding and then decoding gives the same event, for random names, terms and modifiers.
 * PMUKIT_SEED and PMUKIT_ROUNDS choose another or a longer run.
 */
#include "../fuzz/round_trip.h"
#include "base/scan.h"
#include "check.h"
#include "event/builtin.h"
#include <inttypes.h>

struct trial {
	struct platform *platform;
	uint64_t random;
	struct text selector;
};

static uint64_t setting(const char *name, uint64_t usual)
{
	uint64_t value;

	return parse_u64(getenv(name) ?: "", &value) ? value : usual;
}

static uint64_t random_bits(struct trial *trial)
{
	uint64_t bits = trial->random += HASH_MULTIPLIER;

	bits = (bits ^ bits >> 30) * HASH_MULTIPLIER;
	return bits ^ bits >> 31;
}

static size_t pick(struct trial *trial, size_t count)
{
	return random_bits(trial) % count;
}

static void add_portable_name(struct trial *trial)
{
	size_t count = 1;

	while (builtin_events[count].name)
		count++;

	unsigned cache = pick(trial, PERF_COUNT_HW_CACHE_MAX), operation = pick(trial, 3);

	if (!cache_event_name(cache_event_config(cache, operation, pick(trial, 4)),
	                      &trial->selector))
		text_add(&trial->selector, builtin_events[pick(trial, count)].name);
}

static void add_fields(struct trial *trial, const struct pmu *pmu, struct text *terms)
{
	vector_for_each(format, &pmu->formats) {
		uint64_t value = random_bits(trial) >> (64 - __builtin_popcountll(format->mask));

		if (pick(trial, pmu->formats.count) > 1)
			continue;
		text_separate(terms, ",");
		text_printf(terms, pick(trial, 2) ? "%s=%" PRIu64 : "%s=0x%" PRIx64, format->name,
		            value);
	}
}

static void add_general_terms(struct trial *trial, struct text *terms)
{
	static const char *const general[] = { "name=mine", "period=100003", "freq=99",
		                               "percore",   "call-graph=fp", "config2=0x10" };

	array_for_each(term, general) {
		if (pick(trial, 12))
			continue;
		text_separate(terms, ",");
		text_add(terms, *term);
	}
}

static void make_selector(struct trial *trial, const struct event_source *source)
{
	AUTO_TEXT struct text terms = { 0 };
	const struct string_vector *names;
	size_t form = pick(trial, 6);

	assert_ok(platform_event_names(trial->platform, source, &names));
	text_truncate(&trial->selector, 0);
	if (form == 0)
		add_portable_name(trial);
	else if (form == 1)
		text_printf(&trial->selector, "r%zx", pick(trial, 1 << 20));
	else if (form == 2 && names->count)
		text_add(&trial->selector, names->items[pick(trial, names->count)]);
	else
		text_add(&trial->selector, source->pmu->name);
	if (form == 3 && names->count)
		text_add(&terms, names->items[pick(trial, names->count)]);
	if (form >= 3 || !pick(trial, 4))
		add_fields(trial, source->pmu, &terms);
	add_general_terms(trial, &terms);
	text_printf(&trial->selector, "/%s/", text_string(&terms));
	for (const char *letter = "ukhIGHppPSDe"; *letter; letter++)
		if (!pick(trial, 8))
			text_add_char(&trial->selector, *letter);
}

/* Returns how many names the event's code has. */
static size_t check_names(struct trial *trial, struct code_names *names, const struct event *event)
{
	AUTO_VECTOR struct coded_name_vector found = { 0 };

	assert_ok(code_names_find(names, event->source, event->attr.config, event->attr.config1,
	                          &found));
	vector_for_each(name, &found) {
		AUTO(event_list_free) struct event_list list = { 0 };
		const char *selector =
			arena_printf(&list.arena, "%s/%s/", event->pmu_name, name->name);
		bool is_same = false;

		assert_ok(event_list_parse(&list, trial->platform, selector));
		vector_for_each(named, &list.events)
			is_same |= named->source == event->source &&
			           named->attr.config == event->attr.config &&
			           named->attr.config1 == event->attr.config1;
		if (!is_same)
			fail_msg("%s is not %s", trial->selector.data, selector);
	}
	return found.count;
}

static void check_cpu(const char *cpu)
{
	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	uint64_t rounds = setting("PMUKIT_ROUNDS", 1500), parsed = 0, named = 0;
	const struct source_vector *sources;
	const struct string_vector *known;

	assert_ok(platform_open(&(struct platform_options){ .cpu = cpu }, &platform));
	assert_ok(platform_sources(platform, &sources));

	AUTO(code_names_free) struct code_names names = { .platform = platform };
	struct trial trial = { .platform = platform, .random = setting("PMUKIT_SEED", 1) };

	for (uint64_t round = 0; round < rounds; round++) {
		AUTO(event_list_free) struct event_list list = { .omits_suggestions = true };

		make_selector(&trial,
		              &sources->items[round % 2 ? 0 : pick(&trial, sources->count)]);
		/* Some are wrong, such as a software event with a PMU's fields. */
		pmukit_error_free(event_list_parse(&list, platform, trial.selector.data));
		parsed += list.events.count > 0;
		vector_for_each(event, &list.events) {
			AUTO_TEXT struct text description = { 0 };

			event_perf_string(event, &description);
			if (!description_gives(platform, description.data, event))
				fail_msg("on %s, %s is not %s", cpu, trial.selector.data,
				         description.data);
			if (event->kind == EVENT_PMU && event->source && !*event->unencoded_terms)
				named += check_names(&trial, &names, event) > 0;
		}
	}
	text_free(&trial.selector);
	assert_true(parsed > rounds * 3 / 4);
	/* With no kernel tree, some CPUs have no named event. */
	assert_ok(platform_event_names(platform, sources->items, &known));
	assert_true(named > 0 || !known->count);
}

TEST(power_events_survive_decoding)
{
	check_cpu("power7");
	check_cpu("power8");
	check_cpu("power10");
}

TEST(x86_events_survive_decoding)
{
	check_cpu("broadwell");
	check_cpu("alderlake");
	check_cpu("knightslanding");
	check_cpu("amdzen4");
}

TEST(ibm_z_and_arm_events_survive_decoding)
{
	check_cpu("zec12");
	check_cpu("0x410fd0c0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(power_events_survive_decoding),
		cmocka_unit_test(x86_events_survive_decoding),
		cmocka_unit_test(ibm_z_and_arm_events_survive_decoding),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
