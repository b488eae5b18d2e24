/* The solver, the conflict finder and the packer against brute force, on seeded random demands. */
#include "check.h"
#include "plan/conflict.h"
#include "plan/pack.h"

#define COUNTERS 5
#define MOST_EVENTS 8

static const struct resource resources[] = {
	{ .name = "mode", .capacity = 1 },
	{ .name = "registers", .capacity = 2 },
};

struct problem {
	size_t count;
	struct demand demands[MOST_EVENTS];
	bool subset_fits[1 << MOST_EVENTS];
};

static unsigned draw(uint64_t *seed, unsigned below)
{
	*seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (*seed >> 33) % below;
}

/* Tries every alternative and every counter for each event of the subset. */
static bool brute_force(const struct problem *problem, unsigned subset, uint64_t taken,
                        uint64_t modes, uint64_t registers)
{
	if (__builtin_popcountll(modes) > 1 || __builtin_popcountll(registers) > 2)
		return false;
	if (!subset)
		return true;

	const struct demand *demand = &problem->demands[__builtin_ctz(subset)];

	for (const struct alternative *alternative = demand->alternatives;
	     alternative < demand->alternatives + demand->alternative_count; alternative++) {
		uint64_t values[] = { modes, registers };

		for (size_t i = 0; i < alternative->claim_count; i++)
			values[alternative->claims[i].resource - resources] |=
				BIT(alternative->claims[i].value);
		for (int counter = 0; counter < COUNTERS; counter++)
			if (alternative->counters & ~taken & BIT(counter) &&
			    brute_force(problem, subset & (subset - 1), taken | BIT(counter),
			                values[0], values[1]))
				return true;
	}
	return false;
}

static void invent(uint64_t seed, struct problem *problem)
{
	problem->count = 2 + draw(&seed, MOST_EVENTS - 1);
	for (struct demand *demand = problem->demands; demand < problem->demands + problem->count;
	     demand++) {
		demand->alternative_count = 0;
		for (unsigned alternatives = 1 + draw(&seed, 5) / 3; alternatives; alternatives--) {
			uint64_t counters = draw(&seed, 2) ? BIT(draw(&seed, COUNTERS))
			                                   : 1 + draw(&seed, BITS(0, COUNTERS - 1));
			struct alternative *alternative =
				demand_add_alternative(demand, alternatives, counters);

			array_for_each(resource, resources)
				if (!draw(&seed, 3))
					alternative_claim(alternative, resource, draw(&seed, 4));
		}
	}
	for (unsigned subset = 0; subset < BIT(problem->count); subset++)
		problem->subset_fits[subset] = brute_force(problem, subset, 0, 0, 0);
}

static void gather_all(const struct problem *problem, struct members *members)
{
	members->reserved = 0;
	for (members->count = 0; members->count < problem->count; members->count++)
		members->demands[members->count] = &problem->demands[members->count];
}

TEST(a_group_fits_exactly_when_brute_force_places_it)
{
	static struct problem problem;
	size_t fitting = 0;

	for (uint64_t seed = 0; seed < 3000; seed++) {
		struct members members;
		struct fit fit;
		uint64_t taken = 0;

		invent(seed, &problem);
		gather_all(&problem, &members);

		bool fits = problem.subset_fits[BIT(problem.count) - 1];

		assert_int_equal(fit_group(&members, &fit) == FIT_OK, fits);
		for (size_t i = 0; fits && i < problem.count; i++) {
			assert_true(problem.demands[i].alternatives[fit.alternatives[i]].counters &
			            ~taken & BIT(fit.counters[i]));
			taken |= BIT(fit.counters[i]);
		}
		fitting += fits;
	}
	assert_in_range(fitting, 500, 2500);
}

TEST(a_collision_is_a_smallest_set_that_does_not_fit)
{
	static struct problem problem;

	for (uint64_t seed = 0; seed < 3000; seed++) {
		struct collision collision;
		struct members members;
		unsigned named = 0;

		invent(seed, &problem);
		gather_all(&problem, &members);
		if (problem.subset_fits[BIT(problem.count) - 1])
			continue;
		collision_find(&members, &collision);
		for (size_t i = 0; i < collision.count; i++)
			named |= BIT(collision.members[i]);
		assert_false(problem.subset_fits[named]);
		for (unsigned subset = 0; subset < BIT(problem.count); subset++)
			assert_true(problem.subset_fits[subset] ||
			            (size_t)__builtin_popcount(subset) >= collision.count);
	}
}

/* Over all partitions of the bundles, each given as a set of events. */
static size_t fewest_groups(const struct problem *problem, const unsigned *bundles, size_t count)
{
	size_t fewest[1 << MOST_EVENTS] = { 0 };

	for (unsigned set = 1; set < BIT(count); set++) {
		fewest[set] = MOST_EVENTS;
		for (unsigned group = set; group; group = (group - 1) & set) {
			unsigned events = 0;

			for (size_t i = 0; i < count; i++)
				events |= group & BIT(i) ? bundles[i] : 0;
			if (problem->subset_fits[events])
				fewest[set] = MIN(fewest[set], 1 + fewest[set & ~group]);
		}
	}
	return fewest[BIT(count) - 1];
}

static void check_packing(uint64_t seed, const struct problem *problem)
{
	struct bundle bundles[MOST_EVENTS] = { 0 };
	unsigned sets[MOST_EVENTS] = { 0 };
	struct packing packing = { .demands = problem->demands,
		                   .demand_count = problem->count,
		                   .reserved = &(struct index_vector){ 0 },
		                   .bundles = bundles,
		                   .bundle_count = problem->count };

	for (size_t i = 0; i < problem->count; i++) {
		unsigned pair = BIT(i) | BIT(draw(&seed, problem->count));

		sets[i] = draw(&seed, 2) && problem->subset_fits[pair] ? pair : BIT(i);
		for (unsigned left = sets[i]; left; left &= left - 1)
			assert_ok(vector_push(&bundles[i].items, __builtin_ctz(left)));
	}
	assert_ok(pack(&packing));
	assert_int_equal(packing.groups.count, fewest_groups(problem, sets, problem->count));
	assert_int_equal(packing.lower_bound, packing.groups.count);
	for (size_t i = 0; i < problem->count; i++) {
		unsigned group = 0;

		vector_for_each(item, &packing.groups.items[bundles[i].group])
			group |= BIT(*item);
		assert_true(problem->subset_fits[group]);
		assert_int_equal(sets[i] & ~group, 0);
		vector_free(&bundles[i].items);
	}
	packing_free(&packing);
}

TEST(packing_finds_and_proves_the_fewest_groups)
{
	static struct problem problem;

	for (uint64_t seed = 0; seed < 3000; seed++) {
		invent(seed, &problem);
		check_packing(seed, &problem);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_group_fits_exactly_when_brute_force_places_it),
		cmocka_unit_test(a_collision_is_a_smallest_set_that_does_not_fit),
		cmocka_unit_test(packing_finds_and_proves_the_fewest_groups),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
