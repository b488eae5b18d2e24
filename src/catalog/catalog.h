/*
 * The compiled catalog: every CPU model's named events and metrics. The installed file and the
 * user's imports are read as layers; a later layer's entry replaces an earlier one of
 * the same name and PMU. Strings point into the layers, are never NULL ("" means absent), and
 * live as long as the catalog.
 */
#pragma once

#include "base/vector.h"
#include "machine/arch.h"

struct catalog;
/* One CPU model, through all layers. The catalog owns it. */
struct catalog_model;

/* In one tree, and so in one compiled file. */
#define CATALOG_MAX_MODELS 2000
#define CATALOG_MAX_ROWS 2000
#define CATALOG_MAX_TERMS 16
#define MAX_FORMULA_LENGTH 65536

struct catalog_term {
	const char *field; /* A name in the PMU's format, or config, config1 and so on. */
	uint64_t value;
};

struct catalog_event {
	const char *name;   /* As the vendor spells it. */
	const char *pmu;    /* "" for the core PMU, else "cpu_atom", "cpum_cf", "uncore_imc"... */
	const char *compat; /* System events only: a regex for the PMU's identifier. */
	const char *topic;
	const char *description;
	const char *long_description;
	const char *errata;
	struct catalog_term terms[CATALOG_MAX_TERMS];
	size_t term_count;
	uint64_t period; /* The suggested sampling period, or 0. */
	double scale;    /* 1 if none is given. */
	const char *unit;
	/* The counters that the vendor allows, as bits from 0; zero if the vendor does not say. */
	uint64_t general_counters, general_counters_smt_off, fixed_counters;
	unsigned precise; /* 1: may be precise; 2: must be. */
	bool taken_alone;
	bool has_data_address;
	bool per_package;
	bool deprecated;
};

struct catalog_metric {
	const char *name;
	const char *pmu;
	const char *compat;
	const char *formula;
	const char *threshold;
	const char *groups; /* Separated by semicolons. */
	const char *description;
	const char *long_description;
	double scale;
	const char *unit;
	const char *aggregation; /* "PerChip" or "PerCore": the range of '?'. */
};

struct catalog_event_vector VECTOR_OF(struct catalog_event);
struct catalog_metric_vector VECTOR_OF(struct catalog_metric);
struct catalog_model_vector VECTOR_OF(const struct catalog_model *);

/* Opens the installed catalog and the user's imports. */
MUST_CHECK struct pmukit_error *catalog_open(struct catalog **catalog);
void catalog_free(struct catalog *catalog);
DEFINE_AUTO_POINTER(catalog_free, struct catalog)

/* By the architecture's mapfile rule. `*model` is NULL for an unknown CPU. */
MUST_CHECK struct pmukit_error *catalog_model_for_cpu(struct catalog *catalog, enum arch arch,
                                                      const char *cpu_id,
                                                      const struct catalog_model **model);
/* By its name, in any letter case. `*model` is NULL if there is none. */
MUST_CHECK struct pmukit_error *catalog_model_named(struct catalog *catalog, enum arch arch,
                                                    const char *name,
                                                    const struct catalog_model **model);
/* Appends every CPU model, by architecture and name. */
MUST_CHECK struct pmukit_error *catalog_models(struct catalog *catalog,
                                               struct catalog_model_vector *models);
/* An architecture's system events, which belong to PMUs and not to a CPU. May be NULL. */
MUST_CHECK struct pmukit_error *catalog_system_model(struct catalog *catalog, enum arch arch,
                                                     const struct catalog_model **model);

/* The last part of its folder's path: "broadwell", "neoverse-n1", "cf_zec12". */
const char *catalog_model_name(const struct catalog_model *model);
enum arch catalog_model_arch(const struct catalog_model *model);
/* Appends its mapfile patterns. */
MUST_CHECK struct pmukit_error *catalog_model_patterns(const struct catalog_model *model,
                                                       struct string_vector *patterns);
/* Whether a CPU id is in a mapfile pattern's set, by the architecture's rule. */
bool cpu_id_matches(enum arch arch, const char *pattern, const char *cpu_id);

/*
 * Finds events by name, in any letter case: one for each PMU that has it. Start with `*position` at
 * 0 and call until it returns false. A hash look-up that allocates nothing.
 */
bool catalog_next_event_named(const struct catalog_model *model, const char *name, size_t *position,
                              struct catalog_event *event);
/* Both append everything, in name order. */
MUST_CHECK struct pmukit_error *catalog_events(const struct catalog_model *model,
                                               struct catalog_event_vector *events);
MUST_CHECK struct pmukit_error *catalog_metrics(const struct catalog_model *model,
                                                struct catalog_metric_vector *metrics);

/* Whether an event belongs on the non-core PMU `pmu_name`, by its `pmu` and `compat`. */
bool catalog_event_is_on(const struct catalog_event *event, const char *pmu_name,
                         const char *identifier);
