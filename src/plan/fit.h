/* The solver: whether demands fit one PMU together, and how. Pure, and the same for every CPU. */
#pragma once

#include "model/rules.h"

#define MAX_GROUP_SIZE 1024

/* In the order of opening. The first `reserved` are not members: they hold counters all the time.
 */
struct members {
	size_t count;
	size_t reserved;
	const struct demand *demands[MAX_GROUP_SIZE];
};

struct fit {
	uint8_t alternatives[MAX_GROUP_SIZE];
	int8_t counters[MAX_GROUP_SIZE]; /* -1 for an alternative that competes for none. */
	/* After FIT_UNSERVED: a member, and what it lacks. */
	size_t unserved;
	const struct service *missing;
};

enum fit_verdict {
	FIT_OK,
	FIT_COLLIDES,
	FIT_UNSERVED,
};

/* Opens the members one by one, as the kernel does, and places them on counters. */
enum fit_verdict fit_group(const struct members *members, struct fit *fit);

/* Leaves one part of the rules out, to find which of them a collision depends on. */
struct relaxation {
	bool ignore_claims;
	const struct resource *kept; /* Checked although claims are ignored. */
	const struct resource *ignored;
	bool ignore_counters;
};

/*
 * Whether any choice of alternatives has room. It ignores services and order, so every subset of a
 * set that has room has room too. `relaxation` may be NULL.
 */
bool fit_has_room(const struct demand *const *demands, size_t count,
                  const struct relaxation *relaxation);
