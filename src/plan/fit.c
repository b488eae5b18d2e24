#include "plan/fit.h"

#include <string.h>

#define MAX_HELD_CLAIMS 64

/* Backtracking over alternatives, with the counters kept as a bipartite matching. */
struct search {
	const struct demand *const *demands;
	size_t count;
	/* The alternative to try first, for each demand; NULL means the first. */
	const uint8_t *preferred;
	bool try_alternatives;
	struct relaxation relaxation;

	uint8_t alternatives[MAX_GROUP_SIZE];
	int8_t counters[MAX_GROUP_SIZE];
	uint64_t taken;
	uint16_t owners[MAX_COUNTERS];
	size_t held_count;
	struct claim held[MAX_HELD_CLAIMS];
};

static const struct alternative *chosen_alternative(const struct search *search, size_t member)
{
	// NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): a search sets it first.
	return &search->demands[member]->alternatives[search->alternatives[member]];
}

/* Gives the member a counter, moving others to counters not yet `visited` if need be. */
static bool take_counter(struct search *search, size_t member, uint64_t *visited)
{
	uint64_t allowed = chosen_alternative(search, member)->counters;
	uint64_t untaken = allowed & ~search->taken;
	int counter = untaken ? __builtin_ctzll(untaken) : -1;

	while (counter < 0 && allowed & ~*visited) {
		int candidate = __builtin_ctzll(allowed & ~*visited);

		*visited |= BIT(candidate);
		if (take_counter(search, search->owners[candidate], visited))
			counter = candidate;
	}
	if (counter < 0)
		return false;
	search->taken |= BIT(counter);
	search->owners[counter] = member;
	search->counters[member] = (int8_t)counter;
	return true;
}

static bool is_checked(const struct search *search, const struct resource *resource)
{
	const struct relaxation *relaxation = &search->relaxation;

	return (search->try_alternatives || !resource->only_in_search) &&
	       resource != relaxation->ignored &&
	       (!relaxation->ignore_claims || resource == relaxation->kept);
}

static bool hold_claim(struct search *search, const struct claim *claim)
{
	unsigned values = 0;

	for (size_t i = 0; i < search->held_count; i++) {
		if (search->held[i].resource != claim->resource)
			continue;
		if (search->held[i].value == claim->value)
			return true;
		values++;
	}
	if (values >= claim->resource->capacity || search->held_count == MAX_HELD_CLAIMS)
		return false;
	search->held[search->held_count++] = *claim;
	return true;
}

static bool take_alternative(struct search *search, size_t member)
{
	const struct alternative *alternative = chosen_alternative(search, member);
	uint64_t visited = 0;

	search->counters[member] = -1;
	for (size_t i = 0; i < alternative->claim_count; i++)
		if (is_checked(search, alternative->claims[i].resource) &&
		    !hold_claim(search, &alternative->claims[i]))
			return false;
	return !alternative->counters || search->relaxation.ignore_counters ||
	       take_counter(search, member, &visited);
}

static bool place_from(struct search *search, size_t member)
{
	if (member == search->count)
		return true;

	size_t alternative_count = search->demands[member]->alternative_count;
	size_t preferred = search->preferred ? search->preferred[member] : 0;
	size_t held_count = search->held_count;

	for (size_t i = 0;
	     i < (search->try_alternatives ? alternative_count : MIN(alternative_count, 1)); i++) {
		search->alternatives[member] = i == 0 ? preferred : i <= preferred ? i - 1 : i;
		if (take_alternative(search, member) && place_from(search, member + 1))
			return true;
		if (search->counters[member] >= 0)
			search->taken &= ~BIT(search->counters[member]);
		search->held_count = held_count;
	}
	return false;
}

/* Only these are set, since clearing a whole search would cost more than most searches do. */
static void search_start(struct search *search, const struct demand *const *demands,
                         const uint8_t *preferred, const struct relaxation *relaxation)
{
	search->demands = demands;
	search->preferred = preferred;
	search->relaxation = relaxation ? *relaxation : (struct relaxation){ 0 };
}

static bool search_run(struct search *search, size_t count, bool try_alternatives)
{
	search->count = count;
	search->try_alternatives = try_alternatives;
	search->taken = 0;
	search->held_count = 0;
	return place_from(search, 0);
}

static bool has_alternatives(const struct demand *const *demands, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (demands[i]->alternative_count > 1)
			return true;
	return false;
}

bool fit_has_room(const struct demand *const *demands, size_t count,
                  const struct relaxation *relaxation)
{
	struct search search;

	search_start(&search, demands, NULL, relaxation);
	return search_run(&search, count, false) ||
	       (has_alternatives(demands, count) && search_run(&search, count, true));
}

static const struct service *find_missing(const struct search *search, size_t leader, size_t member)
{
	const struct alternative *alternative = chosen_alternative(search, member);

	if (alternative->leader_must_give &&
	    alternative->leader_must_give != chosen_alternative(search, leader)->gives_as_leader)
		return alternative->leader_must_give;
	for (size_t i = leader; alternative->needs &&
	                        i < (alternative->needs->from_leader ? leader + 1 : search->count);
	     i++)
		if (chosen_alternative(search, i)->gives == alternative->needs)
			return NULL;
	return alternative->needs;
}

/* The kernel serves the events with the fewest choices first, each with its first free counter. */
static bool assign_like_the_kernel(const struct search *search, int8_t *counters)
{
	uint64_t choice_counts = 0;
	uint64_t taken = 0;

	for (size_t i = 0; i < search->count; i++) {
		counters[i] = -1;
		if (chosen_alternative(search, i)->counters)
			choice_counts |= BIT(
				__builtin_popcountll(chosen_alternative(search, i)->counters) - 1);
	}
	for (; choice_counts; choice_counts &= choice_counts - 1) {
		for (size_t i = 0; i < search->count; i++) {
			uint64_t allowed = chosen_alternative(search, i)->counters;

			if (__builtin_popcountll(allowed) != __builtin_ctzll(choice_counts) + 1)
				continue;
			if (!(allowed & ~taken))
				return false;
			counters[i] = (int8_t)__builtin_ctzll(allowed & ~taken);
			taken |= BIT(counters[i]);
		}
	}
	return true;
}

/*
 * The driver checks the group anew as each member joins, and that member keeps the alternative it
 * got. It checks services only when it has no need to search.
 */
static enum fit_verdict open_in_order(struct search *search, const struct members *members,
                                      uint8_t *kept, struct fit *fit)
{
	for (size_t count = members->reserved + 1; count <= members->count; count++) {
		if (search_run(search, count, false)) {
			for (fit->unserved = members->reserved; fit->unserved < count;
			     fit->unserved++)
				if ((fit->missing = find_missing(search, members->reserved,
				                                 fit->unserved)))
					return FIT_UNSERVED;
		} else if (search_run(search, count, true)) {
			kept[count - 1] = search->alternatives[count - 1];
		} else {
			return FIT_COLLIDES;
		}
	}
	return FIT_OK;
}

enum fit_verdict fit_group(const struct members *members, struct fit *fit)
{
	uint8_t kept[MAX_GROUP_SIZE];
	bool needs_service = false;
	struct search search;

	for (size_t i = 0; i < members->count; i++) {
		const struct alternative *given = members->demands[i]->alternatives;

		kept[i] = 0;
		needs_service |= members->demands[i]->alternative_count &&
		                 (given->needs || given->leader_must_give);
	}
	search_start(&search, members->demands, kept, NULL);
	if (!search_run(&search, members->count, false) || needs_service) {
		if (members->count == members->reserved)
			return FIT_COLLIDES;

		enum fit_verdict verdict = open_in_order(&search, members, kept, fit);

		if (verdict != FIT_OK)
			return verdict;
	}
	memcpy(fit->alternatives, search.alternatives, members->count);
	if (!assign_like_the_kernel(&search, fit->counters))
		memcpy(fit->counters, search.counters, members->count);
	return FIT_OK;
}
