/*
 * A machine joined with what pmukit knows of its CPU: for each PMU, the family's descriptor and the
 * catalog's events. Code above asks the platform, and never where the machine came from. A PMU that
 * the CPU has but sysfs does not show (in a virtual machine, a partial copy, or under --cpu) is
 * modelled, so its events still list and encode.
 *
 * Like the machine, it loads on first use and belongs to one thread at a time.
 */
#pragma once

#include "catalog/catalog.h"
#include "machine/machine.h"
#include <linux/perf_event.h>

struct platform;
struct cpu_family;

struct platform_options {
	const char *sysroot;
	const char *cpu; /* A model's name or a CPU id. With neither, this machine. */
};

struct event_source {
	struct pmu *pmu;
	const struct cpu_family *family;   /* NULL unless it is a core PMU of a known family. */
	const struct catalog_model *model; /* NULL for an unknown CPU. */
};

struct source_vector VECTOR_OF(struct event_source);

/* An event that a PMU knows by name. Strings are never NULL. */
struct named_event {
	const struct event_source *source;
	const char *name;
	/* Encoded by `terms`, as sysfs writes them, or if that is "" by `vendor.terms`. */
	const char *terms;
	bool has_vendor;
	struct catalog_event vendor;
	const char *description;
	const char *approximation; /* Why it counts something other than its name says. */
	double scale;
	const char *unit;
	bool per_package;
	bool snapshot;
};

struct named_event_vector VECTOR_OF(struct named_event);

MUST_CHECK struct pmukit_error *platform_open(const struct platform_options *options,
                                              struct platform **platform);
void platform_free(struct platform *platform);
DEFINE_AUTO_POINTER(platform_free, struct platform)

struct machine *platform_machine(struct platform *platform);
MUST_CHECK struct pmukit_error *platform_catalog(struct platform *platform,
                                                 struct catalog **catalog);
/* For messages: the model's name, else the CPU id, else "this machine". Never fails. */
const char *platform_name(struct platform *platform);

/* Core PMUs first. The vector never changes afterwards, so pointers into it stay valid. */
MUST_CHECK struct pmukit_error *platform_sources(struct platform *platform,
                                                 const struct source_vector **sources);

/*
 * Appends the events called `name`, in any letter case: one for each source that has it, or for
 * `only` if that is not NULL. This is the hot path of encoding by name.
 */
MUST_CHECK struct pmukit_error *platform_find_events(struct platform *platform,
                                                     const struct event_source *only,
                                                     const char *name,
                                                     struct named_event_vector *found);
/* The names of a source's events, in order. The platform keeps them. */
MUST_CHECK struct pmukit_error *platform_event_names(struct platform *platform,
                                                     const struct event_source *source,
                                                     const struct string_vector **names);
/* Appends all of a source's named events, in name order. */
MUST_CHECK struct pmukit_error *platform_list_events(struct platform *platform,
                                                     const struct event_source *source,
                                                     struct named_event_vector *events);

/* What a core PMU's driver makes of an attr. */
struct hardware_event {
	enum {
		HARDWARE_UNKNOWN, /* pmukit has no table for this CPU. */
		HARDWARE_MAPPED,
		HARDWARE_ABSENT,  /* The CPU has no such generic or cache event. */
		HARDWARE_REFUSED, /* The driver would refuse the code or its modifiers. */
	} status;
	uint64_t code;        /* After generic, cache and precise-cycles mapping. */
	uint64_t extra;       /* The extra register's value, or 0. */
	char reason[192];     /* For the last two statuses. */
	bool would_read_zero; /* It is refused here, since the driver would open it all the same. */
};

/* For any source. Off a core PMU, code and extra are simply config and config1. */
void source_map_event(struct platform *platform, const struct event_source *source,
                      const struct perf_event_attr *attr, struct hardware_event *hardware);
