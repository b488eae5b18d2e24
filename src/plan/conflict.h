/* Why a group does not fit: a smallest set of its events that collide, and what they collide on. */
#pragma once

#include "plan/fit.h"

struct collision {
	size_t count;
	uint16_t members[MAX_GROUP_SIZE]; /* Ascending. */
};

/*
 * The members must have no room. No member of the result can be left out; it is also a smallest
 * such set unless the group is too large to try every smaller one.
 */
void collision_find(const struct members *members, struct collision *collision);

/* `names` has one for each of the group's members. */
void collision_explain(const struct pmu_rules *rules, const struct members *members,
                       const char *const *names, const struct collision *collision,
                       struct text *reason);
