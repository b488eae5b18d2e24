#include "plan/conflict.h"

#include <inttypes.h>
#include <string.h>

/* Enough to try every subset of 16 events. */
#define MAX_SUBSETS_TRIED 65536

static bool has_room(const struct members *members, const struct collision *subset,
                     const struct relaxation *relaxation)
{
	const struct demand *demands[MAX_GROUP_SIZE];

	for (size_t i = 0; i < subset->count; i++)
		demands[i] = members->demands[subset->members[i]];
	return fit_has_room(demands, subset->count, relaxation);
}

/* From the last member back, so that the earliest events are the ones named. */
static void drop_bystanders(const struct members *members, struct collision *collision)
{
	for (size_t i = collision->count; i--;) {
		uint16_t *at = &collision->members[i];
		size_t bytes_after = (--collision->count - i) * sizeof(*at);
		uint16_t dropped = *at;

		memmove(at, at + 1, bytes_after);
		if (!has_room(members, collision, NULL))
			continue;
		memmove(at + 1, at, bytes_after);
		*at = dropped;
		collision->count++;
	}
}

static bool next_subset(struct collision *subset, size_t universe)
{
	size_t i = subset->count;

	while (i && subset->members[i - 1] == universe - (subset->count - i) - 1)
		i--;
	if (!i)
		return false;
	for (subset->members[i - 1]++; i < subset->count; i++)
		subset->members[i] = subset->members[i - 1] + 1;
	return true;
}

static void first_subset(struct collision *subset, size_t count)
{
	subset->count = count;
	for (size_t i = 0; i < count; i++)
		subset->members[i] = i;
}

/* Any smaller collision is inside one that is just one smaller, so only that size is tried. */
static bool find_smaller(const struct members *members, struct collision *collision, size_t *tried)
{
	struct collision subset;

	/* The whole group was just found to have no bystander. */
	if (collision->count < 3 || collision->count == members->count)
		return false;
	first_subset(&subset, collision->count - 1);
	do {
		if (has_room(members, &subset, NULL))
			continue;
		collision->count = subset.count;
		memcpy(collision->members, subset.members, subset.count * sizeof(*subset.members));
		return true;
	} while (++*tried < MAX_SUBSETS_TRIED && next_subset(&subset, members->count));
	return false;
}

void collision_find(const struct members *members, struct collision *collision)
{
	size_t tried = 0;

	first_subset(collision, members->count);
	do
		drop_bystanders(members, collision);
	while (find_smaller(members, collision, &tried));
}

static void add_separator(struct text *text, size_t index, size_t count)
{
	if (index)
		text_add(text, index + 1 == count ? " and " : ", ");
}

static void add_counters(const struct pmu_rules *rules, uint64_t counters, struct text *text)
{
	size_t count = __builtin_popcountll(counters);

	for (size_t i = 0; counters; i++, counters &= counters - 1) {
		add_separator(text, i, count);
		text_add(text, rules->counters[__builtin_ctzll(counters)]);
	}
}

static void explain_counters(const struct pmu_rules *rules, const struct members *members,
                             const struct collision *collision, struct text *reason)
{
	uint64_t counters = 0;

	for (size_t i = 0; i < collision->count; i++) {
		const struct demand *demand = members->demands[collision->members[i]];

		for (size_t alternative = 0; alternative < demand->alternative_count; alternative++)
			counters |= demand->alternatives[alternative].counters;
	}
	if (__builtin_popcountll(counters) == 1)
		text_add(reason, " both need ");
	else
		text_printf(reason, " need %zu counters, and can use only ", collision->count);
	add_counters(rules, counters, reason);
}

static void explain_resource(const struct members *members, const struct collision *collision,
                             const struct resource *resource, struct text *reason)
{
	const char *separator = " (";

	if (resource->capacity == 1)
		text_printf(reason, " need different values of the %s", resource->name);
	else
		text_printf(reason, " need %zu values of the %s, which hold %u", collision->count,
		            resource->name, resource->capacity);
	for (size_t i = 0; i < collision->count; i++) {
		const struct alternative *alternative =
			members->demands[collision->members[i]]->alternatives;

		for (size_t j = 0; j < alternative->claim_count; j++) {
			if (alternative->claims[j].resource != resource)
				continue;
			text_printf(reason, "%s0x%" PRIx64, separator,
			            alternative->claims[j].value);
			separator = ", ";
		}
	}
	if (*separator == ',')
		text_add_char(reason, ')');
}

/* The first claimed resource whose relaxation gives the wanted answer, or NULL. */
static const struct resource *find_resource(const struct members *members,
                                            const struct collision *collision, bool alone)
{
	for (size_t i = 0; i < collision->count; i++) {
		const struct demand *demand = members->demands[collision->members[i]];

		for (const struct alternative *alternative = demand->alternatives;
		     alternative < demand->alternatives + demand->alternative_count;
		     alternative++) {
			for (size_t j = 0; j < alternative->claim_count; j++) {
				const struct resource *resource = alternative->claims[j].resource;
				struct relaxation only = { true, resource, NULL, true };
				struct relaxation without = { .ignored = resource };

				if (alone ? !has_room(members, collision, &only)
				          : has_room(members, collision, &without))
					return resource;
			}
		}
	}
	return NULL;
}

void collision_explain(const struct pmu_rules *rules, const struct members *members,
                       const char *const *names, const struct collision *collision,
                       struct text *reason)
{
	const struct resource *resource;

	for (size_t i = 0; i < collision->count; i++) {
		add_separator(reason, i, collision->count);
		text_add(reason, names[collision->members[i]]);
	}
	if (!has_room(members, collision, &(struct relaxation){ .ignore_claims = true })) {
		explain_counters(rules, members, collision, reason);
	} else if ((resource = find_resource(members, collision, true))) {
		explain_resource(members, collision, resource, reason);
	} else {
		resource = find_resource(members, collision, false);
		text_printf(reason, " collide on a counter or on the %s, however they are placed",
		            resource ? resource->name : "PMU's shared settings");
	}
}
