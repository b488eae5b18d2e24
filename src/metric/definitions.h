/*
 * The metrics that a platform has: the vendor's from the catalog, the portable ones, and the
 * user's. A plain name means the last of those that has it; "vendor:NAME" always means the
 * vendor's.
 */
#pragma once

#include "base/arena.h"
#include "metric/direction.h"
#include "model/platform.h"

#define VENDOR_PREFIX "vendor:"

enum metric_origin {
	ORIGIN_VENDOR,
	ORIGIN_PORTABLE,
	ORIGIN_USER,
};

struct metric_definition {
	struct catalog_metric entry;
	enum metric_origin origin;
	const char *selector; /* What selects it: its name, with the prefix if that is taken. */
	const char *place;    /* "FILE:LINE" for the user's, else NULL. */
	const char *
		unavailable; /* Why this CPU has no such metric, or NULL. It has no formula then. */
	/* On a machine with several kinds of core, the one whose events it means. Else NULL. */
	const struct event_source *core;
	size_t core_number; /* From 1 in the platform's order; 0 with no `core`. */
	enum direction better;
	size_t order; /* Among those loaded. */
};

struct definition_vector VECTOR_OF(struct metric_definition);

/* Zero-initialise it. The platform must outlive it. */
struct metric_definitions {
	struct definition_vector all; /* By name, then core. */
	struct arena arena;
};

MUST_CHECK struct pmukit_error *metric_definitions_load(struct metric_definitions *definitions,
                                                        struct platform *platform);
void metric_definitions_free(struct metric_definitions *definitions);

bool definition_is_named(const struct metric_definition *definition, const char *name);
/* The metric that `name` means in the formula of `user`, or NULL. */
const struct metric_definition *definition_referred_to(const struct metric_definitions *definitions,
                                                       const struct metric_definition *user,
                                                       const char *name);

/* Steps through "a;b": each call gives the next group's start and length, until it returns false.
 */
bool next_group(const char **groups, const char **group, size_t *length);
bool definition_is_in_group(const struct metric_definition *definition, const char *name);
